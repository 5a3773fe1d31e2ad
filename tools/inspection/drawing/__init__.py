"""From a module to the DOT text of `ge-inspect draw`."""
