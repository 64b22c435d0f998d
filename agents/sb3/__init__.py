"""Agents that are Stable-Baselines3 policies, and their training by a recipe."""
