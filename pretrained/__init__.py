"""Shipped weights: one folder a game."""
