"""Tells objects from scenery in pictures that are drawn in flat colours."""
