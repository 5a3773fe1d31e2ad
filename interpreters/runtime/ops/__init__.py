"""The ops that no NumPy kernel can run: they have state or subgraphs, or need a framework."""
