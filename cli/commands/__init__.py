"""The commands that only the CLI has. `cli/command_registry.py` lists them all."""
