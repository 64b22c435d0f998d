"""The Atari-100k benchmark of `learn`."""
