"""TensorFlow 1 graphs. Needs the `tf` extra."""
