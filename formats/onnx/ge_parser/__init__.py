"""What GE's own ONNX parser, the front end of atc, makes of a node."""
