"""The subcommands of ge-inspect. Each module has `add_arguments(parser)` and `run(options)`."""
