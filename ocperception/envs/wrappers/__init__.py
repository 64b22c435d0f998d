"""The object wrappers, for one env or many, from pixels or RAM."""
