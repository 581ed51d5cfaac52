"""Pure functions that build views from steps and render them. No module here opens a store."""
