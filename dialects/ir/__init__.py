"""Nodes, graphs, types, attributes and the builder."""
