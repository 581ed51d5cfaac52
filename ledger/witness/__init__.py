"""The witness protocol: the writer's side, and the replica that a witness verifies."""
