"""SPACE: a grid of foreground objects over a background model."""
