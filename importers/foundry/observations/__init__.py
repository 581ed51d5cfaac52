"""Reading observations from Foundry's chat messages, with one module for each game system."""
