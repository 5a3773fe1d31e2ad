"""What differs between two graphs, for `ge-inspect diff` and `draw --against`."""
