"""Pair the events of two traces, and show that terms are equal. `comparison` is the way in."""
