"""Importing the rolls of Discord dice bots from a channel exported by DiscordChatExporter."""
