"""Rewrite what a chip, or GE's ONNX parser, cannot take into what it can."""
