"""Scores against the console's own layers. Nothing that trains or wraps may import this."""
