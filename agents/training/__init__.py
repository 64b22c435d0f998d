"""Training an agent on object vectors: the recipe for a game, its envs, its model and its checkpoints."""

from ocperception.agents.training.train import train_agent

__all__ = ["train_agent"]
