"""Saving and loading a model, and writing it in forms that other programs can run: SQL, Python, ONNX and PMML."""
