"""Turn a graph into ONNX nodes. docs/reference/onnx-export.md describes the result."""
