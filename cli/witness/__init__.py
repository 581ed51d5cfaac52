"""The parts of `rollbook witness`: its client for the room, and its evidence files."""
