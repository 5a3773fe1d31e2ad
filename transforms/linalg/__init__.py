"""Lower graphs to upstream MLIR."""
