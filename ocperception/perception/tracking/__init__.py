"""From a step's objects to tracks in slots."""
