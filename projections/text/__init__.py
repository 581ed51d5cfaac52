"""The building blocks of descriptions: spans, English phrases, dice as text, and narrators."""
