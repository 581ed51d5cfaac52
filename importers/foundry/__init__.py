"""Importing from Foundry VTT: world databases, messages as JSON, and the chat log's text export."""
