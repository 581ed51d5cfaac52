"""The actions, queries and permissions that the CLI, the room and the Python API share."""
