"""Routes into a game's later levels."""
