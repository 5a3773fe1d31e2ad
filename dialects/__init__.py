"""The `ge` dialect. Its public names are in `xdsl_ge.dialects.ge`."""
