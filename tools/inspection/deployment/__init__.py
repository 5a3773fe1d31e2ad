"""What `ge-inspect deploy` finds out: where each node will run, and what it costs."""
