"""GE's own files: ModelDef protobufs, binary and as text."""
