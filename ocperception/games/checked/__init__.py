"""One module a game, named after it, with a `CheckedGame` called `GAME`. RAM offsets were measured on the screen."""
