"""From frames to labelled objects, tracks and vectors."""
