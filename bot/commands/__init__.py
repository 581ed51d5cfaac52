"""The handlers of slash commands, buttons and modals."""
