"""One renderer for each format. Each treats all document text as untrusted, and escapes it."""
