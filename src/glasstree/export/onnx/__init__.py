"""A model as an ONNX graph. `graph.py` puts the parts together."""
