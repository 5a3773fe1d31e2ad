"""The commands, and the entry point through which xdsl-opt finds them."""
