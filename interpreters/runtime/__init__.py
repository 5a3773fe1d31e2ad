"""Running a graph: its schedule, its memory, and the ops that are more than a kernel."""
