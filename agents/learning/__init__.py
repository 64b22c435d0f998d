"""From nothing to objects and an agent, within one budget of steps."""
