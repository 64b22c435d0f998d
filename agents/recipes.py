"""Temporary: import `AgentRecipe` from `recipe`, and `build_model` from `training.model`."""

from ocperception.agents.recipe import AgentRecipe as Recipe
from ocperception.agents.training.model import build_model

__all__ = ["Recipe", "build_model"]
