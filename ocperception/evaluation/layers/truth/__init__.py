"""From layers to the objects of a step, each of a kind."""
