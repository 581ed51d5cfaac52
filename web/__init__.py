"""The live room: a web page and a JSON API through which a group plays on one ledger."""
