"""Run a graph on symbols, and record what it does. `tracer` is the way in."""
