"""What the IR keeps of ONNX and TensorFlow."""
