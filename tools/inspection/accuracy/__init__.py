"""The runs and measures of `ge-inspect precision`."""
