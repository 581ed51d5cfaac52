"""The types that every rule uses: events, state, names, limits and errors."""
