"""Passes that infer shapes, and fold the code that computes them."""
