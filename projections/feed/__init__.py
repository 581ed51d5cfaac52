"""Events as the room's feed shows them."""
