"""Narrow floats where that keeps the results: `convert-floats`, and the search behind it."""
