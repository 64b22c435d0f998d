"""The players that a study compares: how each is trained, and what it looks at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from ocperception.agents.refactor.baselines import FrameNetwork
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.imitation import imitate
from ocperception.agents.refactor.proposals import TrueBoxes
from ocperception.agents.refactor.recipes import Faults, Recipe
from ocperception.agents.refactor.reinforcement import Algorithm, pack, reinforce, unpack
from ocperception.agents.refactor.tasks import Actor, Task, Views

CROWDED_BATCH_DIVISOR = 8
"""For training with false proposals, since edges grow with the square of the objects."""
NO_FAULTS = Faults()
FAULTS = {f"{share:.0%} dropped": Faults(dropped=share) for share in (0.1, 0.5, 0.9)} | {"25 false": Faults(false=25)}


@dataclass(frozen=True)
class Arm:
    title: str
    network: Literal["gnn", "cnn", "relation"] = "gnn"
    faults: Faults = NO_FAULTS
    """During training."""
    true_boxes: bool = False
    data_parameters: bool | None = None
    """None for the recipe's choice."""
    algorithm: Algorithm | None = None
    """None for a student."""


STUDENT = Arm("GNN student")


def choose_arms(recipe: Recipe, baselines: bool, robustness: bool, algorithm: Algorithm | None) -> list[Arm]:
    arms, has_frames = [STUDENT], recipe.detector is not None
    if baselines:
        other = not recipe.data_parameters
        arms.append(Arm(f"GNN, {'with' if other else 'no'} data parameters", data_parameters=other))
    if baselines and has_frames:
        arms.append(Arm("GNN, true boxes (upper bound)", true_boxes=True, data_parameters=False))
        arms += [
            Arm("CNN student", "cnn", data_parameters=False),
            Arm("Relation Net student", "relation", data_parameters=False),
        ]
    if robustness:
        arms += [Arm(f"GNN, trained with {name}", faults=faults) for name, faults in FAULTS.items()]
    if algorithm is not None:
        by = f"by {algorithm.upper()}"
        arms.append(Arm(f"GNN {by}", algorithm=algorithm))
        if baselines and has_frames:
            arms += [
                Arm(f"CNN {by}", "cnn", algorithm=algorithm),
                Arm(f"Relation Net {by}", "relation", algorithm=algorithm),
            ]
        if robustness:
            arms.append(Arm(f"GNN {by}, trained with 25 false", faults=FAULTS["25 false"], algorithm=algorithm))
    return arms


@dataclass
class School:
    """What all arms of a study share."""

    task: Task
    recipe: Recipe
    views: Views
    targets: np.ndarray
    proposer: Callable[..., Graphs]
    spare: int
    """The most false proposals that any arm trains with."""

    @cached_property
    def graphs(self) -> Graphs:
        return self.proposer(self.views, self.spare + self.recipe.augmentation)

    def build(self, arm: Arm, outputs: int | None = None) -> nn.Module:
        outputs = outputs or self.targets.shape[1]
        if arm.network == "gnn":
            look_size = self.proposer(Views(self.views.observations[:1])).looks.shape[2]
            return GraphNetwork(self.recipe.graph, look_size, outputs)
        _, height, width, _ = self.views.observations.shape
        return FrameNetwork((height, width), outputs, self.recipe.cnn_width, arm.network == "relation")

    def look(self, arm: Arm, views: Views, faults: Faults) -> Any:
        if arm.network != "gnn":
            return torch.from_numpy(views.observations)
        proposer = TrueBoxes(self.recipe.graph.patch) if arm.true_boxes else self.proposer
        return proposer(views, faults.false).with_faults(faults)

    def actor(self, arm: Arm, network: nn.Module, faults: Faults) -> Actor:
        return torch.no_grad()(lambda views: network(self.look(arm, views, faults)).numpy())

    def teach(self, arm: Arm, progress: bool) -> nn.Module:
        network, recipe = self.build(arm), self.recipe
        learned = arm.network == "gnn" and not arm.true_boxes
        # Faults are drawn once, as a poor detector's would be.
        inputs = self.graphs.with_faults(arm.faults) if learned else self.look(arm, self.views, NO_FAULTS)

        def batch(rows: torch.Tensor) -> Any:
            return inputs[rows].with_faults(NO_FAULTS, recipe.augmentation) if learned else inputs[rows]

        if arm.data_parameters is not None:
            recipe = replace(recipe, data_parameters=arm.data_parameters)
        if arm.network != "gnn":
            recipe = replace(recipe, loss=recipe.baseline_loss)
        if arm.faults.false:
            recipe = replace(recipe, batch=recipe.batch // CROWDED_BATCH_DIVISOR)
        imitate(network, batch, torch.from_numpy(self.targets), recipe, arm.title, progress)
        return network

    def reinforce(self, arm: Arm, steps: int, seed: int, progress: bool) -> nn.Module:
        assert arm.algorithm is not None
        patches = self.views.observations.dtype == np.uint8

        def view(observations: np.ndarray) -> np.ndarray:
            return pack(self.look(arm, Views(observations), arm.faults)) if arm.network == "gnn" else observations

        def read(rows: torch.Tensor) -> Any:
            return unpack(rows, patches) if arm.network == "gnn" else rows

        make = self.task.make  # type: ignore[attr-defined]
        with tqdm(total=steps, desc=arm.title, unit="step", mininterval=1, disable=not progress) as bar:
            return reinforce(
                lambda: make(None), view, read, partial(self.build, arm), arm.algorithm, steps, seed, bar.update
            )
