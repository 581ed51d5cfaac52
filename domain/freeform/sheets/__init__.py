"""Building sheets from KEY=VALUE traits and from templates."""
