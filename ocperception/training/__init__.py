"""Motion and Object Continuity training, from frames to a bundle."""
