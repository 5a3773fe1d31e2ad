"""Compiled models (.om), and how they store their tensors."""
