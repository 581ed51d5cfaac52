"""Using the actions of a sheet: their costs and conditions, and reactions to an attack."""
