"""One module a game, named after it, with an `OCAtariGame` called `GAME`."""
