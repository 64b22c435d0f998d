"""Trains each variant of a study, by imitation or by reinforcement."""

from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn

from ocperception.agents.refactor.cnn import FrameNetwork
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.imitation import imitate
from ocperception.agents.refactor.observations import Demonstrations, Observations, Outputs
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer, TrueBoxProposer
from ocperception.agents.refactor.reinforcement import reinforce
from ocperception.agents.refactor.settings import Faults, StudyRecipe
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.agents.refactor.variants import CROWDED_BATCH_DIVISOR, NO_FAULTS, Variant

_MOST_PROPOSALS = 48
"""In a frame of an RL buffer."""


class VariantTrainer:
    """Holds what all variants of a study share.

    Args:
        most_false: The most false proposals that any variant trains with.
        rl_steps: Env steps of each variant that has no teacher.
        seed: Fixes the low-confidence proposals and each variant's weights, also in a resumed run.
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
        self._observations, self._targets = demonstrations.observations, demonstrations.targets
        self._rl_steps, self._seed, self._progress = rl_steps, seed, progress
        torch.manual_seed(seed)
        self._graphs = proposer(self._observations, most_false + recipe.augmentation)

    def train(self, variant: Variant) -> nn.Module:
        """The variant's trained network."""
        torch.manual_seed(self._seed)
        return self._imitate(variant) if variant.algorithm is None else self._reinforce(variant)

    def build(self, variant: Variant, outputs: int | None = None) -> nn.Module:
        """The variant's untrained network, by default with the teacher's outputs."""
        outputs = outputs or self._targets.shape[1]
        if variant.network == "gnn":
            appearance_size = self._proposer(Observations(self._observations.arrays[:1])).appearances.shape[2]
            return GraphNetwork(self._recipe.graph, appearance_size, outputs)
        _, height, width, _ = self._observations.arrays.shape
        recipe, relational = self._recipe, variant.network == "relation"
        return FrameNetwork((height, width), outputs, recipe.cnn_width, relational, recipe.fine_baselines)

    def inputs(self, variant: Variant, observations: Observations, faults: Faults) -> Any:
        """What the variant's network takes: graphs with these faults, or frames."""
        if variant.network != "gnn":
            return torch.from_numpy(observations.arrays)
        proposer = TrueBoxProposer(self._recipe.graph.patch) if variant.true_boxes else self._proposer
        return proposer(observations, faults.false).with_faults(faults)

    def player(self, variant: Variant, network: nn.Module, faults: Faults) -> Outputs:
        """The variant's network as a player, whose proposals have these faults."""
        return torch.no_grad()(lambda observations: network(self.inputs(variant, observations, faults)).numpy())

    def _imitate(self, variant: Variant) -> nn.Module:
        network, recipe = self.build(variant), self._recipe
        proposed = variant.network == "gnn" and not variant.true_boxes
        # Faults are drawn once, as a poor detector's would be.
        inputs = (
            self._graphs.with_faults(variant.faults)
            if proposed
            else self.inputs(variant, self._observations, NO_FAULTS)
        )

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
        graphs, adapters = self._graphs, dict[str, Any]()
        if variant.network == "gnn":
            size = _MOST_PROPOSALS if self._recipe.detector else graphs.present.shape[1]
            adapters["to_arrays"] = lambda batch: self.inputs(variant, Observations(batch), variant.faults).pack(size)
            adapters["to_inputs"] = partial(Graphs.unpack, dtype=graphs.appearances.dtype)
        return reinforce(
            variant.algorithm,
            self._task.make_env,
            partial(self.build, variant),
            steps=self._rl_steps,
            seed=self._seed,
            title=variant.title,
            progress=self._progress,
            **adapters,
        )
