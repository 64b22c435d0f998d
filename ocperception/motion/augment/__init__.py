"""Changes to training frames: more sprites, and other scenery."""
