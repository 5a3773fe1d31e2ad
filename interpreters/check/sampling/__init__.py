"""Compute terms on random values, for shapes that they can have. `trials` is the way in."""
