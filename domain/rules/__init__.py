"""The commands, events and rules that every campaign has, whatever its game."""
