"""How an action is declared, requested, permitted and recognised as a retry."""
