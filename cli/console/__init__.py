"""The GM's interactive console."""
