"""Writing to the terminal, to files and to a site's directory."""
