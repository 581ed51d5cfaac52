"""The `rollbook` program: its commands, its output, the console and completion."""
