"""The released path of `refactor.envs.multi_mnist`."""

from ocperception.agents.refactor.envs.multi_mnist import MultiMNIST, multi_mnist

__all__ = ["MultiMNIST", "multi_mnist"]
