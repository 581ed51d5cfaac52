"""Recording what the importers read, from the command line or from an upload."""
