"""Writing a model in forms that other programs can run: SQL, Python, ONNX and PMML."""
