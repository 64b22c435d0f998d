"""Trains a model under the motion teacher, from frames alone."""

from ocperception.training.trainer.fitting import train_model

__all__ = ["train_model"]
