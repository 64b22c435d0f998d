"""Scores of a bundle's objects against RAM labels."""
