"""Turn a graph into ONNX nodes. docs/how-to/onnx-export.md describes the result."""
