"""Reading and recording a campaign's templates, weapons, armour, spells and miracles."""
