"""Trains each variant of a study, by imitation or by reinforcement."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from ocperception.agents.refactor.cnn import FrameNetwork
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.imitation import imitate
from ocperception.agents.refactor.observations import Actor, Demonstrations, Observations
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer, TrueBoxProposer
from ocperception.agents.refactor.reinforcement import pack, reinforce, unpack
from ocperception.agents.refactor.settings import Faults, StudyRecipe
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.agents.refactor.variants import CROWDED_BATCH_DIVISOR, NO_FAULTS, Variant


class VariantTrainer:
    """Holds what all variants of a study share.

    Args:
        task: Gives the envs for reinforcement learning.
        recipe: The study's.
        demonstrations: What the students learn from.
        proposer: Turns observations into graphs.
        most_false: The most false proposals that any variant trains with.
        rl_steps: Env steps of each variant that has no teacher.
        seed: Fixes the low-confidence proposals and each variant's weights, also in a resumed run.
        progress: Show progress bars.
    """

    def __init__(
        self,
        task: Task,
        recipe: StudyRecipe,
        demonstrations: Demonstrations,
        proposer: DetectorProposer | SlotProposer,
        *,
        most_false: int,
        rl_steps: int,
        seed: int,
        progress: bool,
    ) -> None:
        self._task, self._recipe, self._proposer = task, recipe, proposer
        self._seen, self._targets = demonstrations.seen, demonstrations.targets
        self._rl_steps, self._seed, self._progress = rl_steps, seed, progress
        torch.manual_seed(seed)
        self._graphs = proposer(self._seen, most_false + recipe.augmentation)

    def train(self, variant: Variant) -> nn.Module:
        """The variant's trained network."""
        torch.manual_seed(self._seed)
        return self._imitate(variant) if variant.algorithm is None else self._reinforce(variant)

    def build(self, variant: Variant, outputs: int | None = None) -> nn.Module:
        """The variant's untrained network, by default with the teacher's outputs."""
        outputs = outputs or self._targets.shape[1]
        if variant.network == "gnn":
            appearance_size = self._proposer(Observations(self._seen.arrays[:1])).appearances.shape[2]
            return GraphNetwork(self._recipe.graph, appearance_size, outputs)
        _, height, width, _ = self._seen.arrays.shape
        recipe, relational = self._recipe, variant.network == "relation"
        return FrameNetwork((height, width), outputs, recipe.cnn_width, relational, recipe.fine_baselines)

    def inputs(self, variant: Variant, seen: Observations, faults: Faults) -> Any:
        """What the variant's network takes: graphs with these faults, or frames."""
        if variant.network != "gnn":
            return torch.from_numpy(seen.arrays)
        proposer = TrueBoxProposer(self._recipe.graph.patch) if variant.true_boxes else self._proposer
        return proposer(seen, faults.false).with_faults(faults)

    def actor(self, variant: Variant, network: nn.Module, faults: Faults) -> Actor:
        """The variant's network as a player, whose proposals have these faults."""
        return torch.no_grad()(lambda seen: network(self.inputs(variant, seen, faults)).numpy())

    def _imitate(self, variant: Variant) -> nn.Module:
        network, recipe = self.build(variant), self._recipe
        proposed = variant.network == "gnn" and not variant.true_boxes
        # Faults are drawn once, as a poor detector's would be.
        inputs = self._graphs.with_faults(variant.faults) if proposed else self.inputs(variant, self._seen, NO_FAULTS)

        def batch(rows: torch.Tensor) -> Any:
            return inputs[rows].with_faults(NO_FAULTS, recipe.augmentation) if proposed else inputs[rows]

        if variant.data_parameters is not None:
            recipe = replace(recipe, data_parameters=variant.data_parameters)
        if variant.network != "gnn":
            recipe = replace(recipe, loss=recipe.baseline_loss, steps=recipe.baseline_steps or recipe.steps)
        if variant.faults.false:
            recipe = replace(recipe, batch=recipe.batch // CROWDED_BATCH_DIVISOR)
        imitate(network, batch, torch.from_numpy(self._targets), recipe, variant.title, self._progress)
        return network

    def _reinforce(self, variant: Variant) -> nn.Module:
        assert variant.algorithm is not None and isinstance(self._task, GameTask)
        is_gnn, patches = variant.network == "gnn", self._seen.arrays.dtype == np.uint8

        def to_arrays(observations: np.ndarray) -> np.ndarray:
            return pack(self.inputs(variant, Observations(observations), variant.faults)) if is_gnn else observations

        def to_inputs(rows: torch.Tensor) -> Any:
            return unpack(rows, patches) if is_gnn else rows

        with tqdm(
            total=self._rl_steps, desc=variant.title, unit="step", mininterval=1, disable=not self._progress
        ) as bar:
            return reinforce(
                self._task.make_env,
                to_arrays=to_arrays,
                to_inputs=to_inputs,
                build=partial(self.build, variant),
                algorithm=variant.algorithm,
                steps=self._rl_steps,
                seed=self._seed,
                on_step=bar.update,
            )
