"""Trains each learner of a study, by imitation or by reinforcement."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from ocperception.agents.refactor.baselines import FrameNetwork
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.imitation import imitate
from ocperception.agents.refactor.learners import CROWDED_BATCH_DIVISOR, NO_FAULTS, Learner
from ocperception.agents.refactor.observations import Actor, Demonstrations, Observations
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer, TrueBoxProposer
from ocperception.agents.refactor.reinforcement import pack, reinforce, unpack
from ocperception.agents.refactor.settings import Faults, StudyRecipe
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.tasks.game import GameTask


class LearnerTrainer:
    """Holds what all learners of a study share.

    Args:
        task: Gives the envs for reinforcement learning.
        recipe: The study's.
        demonstrations: What the students learn from.
        proposer: Turns observations into graphs.
        most_false: The most false proposals that any learner trains with.
        rl_steps: Env steps of each learner that has no teacher.
        seed: Fixes the low-confidence proposals and each learner's weights, also in a resumed run.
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

    def train(self, learner: Learner) -> nn.Module:
        """The learner's trained network."""
        torch.manual_seed(self._seed)
        return self._imitate(learner) if learner.algorithm is None else self._reinforce(learner)

    def build(self, learner: Learner, outputs: int | None = None) -> nn.Module:
        """The learner's untrained network, by default with the teacher's outputs."""
        outputs = outputs or self._targets.shape[1]
        if learner.network == "gnn":
            appearance_size = self._proposer(Observations(self._seen.arrays[:1])).appearances.shape[2]
            return GraphNetwork(self._recipe.graph, appearance_size, outputs)
        _, height, width, _ = self._seen.arrays.shape
        recipe, relational = self._recipe, learner.network == "relation"
        return FrameNetwork((height, width), outputs, recipe.cnn_width, relational, recipe.fine_baselines)

    def inputs(self, learner: Learner, seen: Observations, faults: Faults) -> Any:
        """What the learner's network takes: graphs with these faults, or frames."""
        if learner.network != "gnn":
            return torch.from_numpy(seen.arrays)
        proposer = TrueBoxProposer(self._recipe.graph.patch) if learner.true_boxes else self._proposer
        return proposer(seen, faults.false).with_faults(faults)

    def actor(self, learner: Learner, network: nn.Module, faults: Faults) -> Actor:
        """The learner's network as a player, whose proposals have these faults."""
        return torch.no_grad()(lambda seen: network(self.inputs(learner, seen, faults)).numpy())

    def _imitate(self, learner: Learner) -> nn.Module:
        network, recipe = self.build(learner), self._recipe
        proposed = learner.network == "gnn" and not learner.true_boxes
        # Faults are drawn once, as a poor detector's would be.
        inputs = self._graphs.with_faults(learner.faults) if proposed else self.inputs(learner, self._seen, NO_FAULTS)

        def batch(rows: torch.Tensor) -> Any:
            return inputs[rows].with_faults(NO_FAULTS, recipe.augmentation) if proposed else inputs[rows]

        if learner.data_parameters is not None:
            recipe = replace(recipe, data_parameters=learner.data_parameters)
        if learner.network != "gnn":
            recipe = replace(recipe, loss=recipe.baseline_loss, steps=recipe.baseline_steps or recipe.steps)
        if learner.faults.false:
            recipe = replace(recipe, batch=recipe.batch // CROWDED_BATCH_DIVISOR)
        imitate(network, batch, torch.from_numpy(self._targets), recipe, learner.title, self._progress)
        return network

    def _reinforce(self, learner: Learner) -> nn.Module:
        assert learner.algorithm is not None and isinstance(self._task, GameTask)
        is_gnn, patches = learner.network == "gnn", self._seen.arrays.dtype == np.uint8

        def to_arrays(observations: np.ndarray) -> np.ndarray:
            return pack(self.inputs(learner, Observations(observations), learner.faults)) if is_gnn else observations

        def to_inputs(rows: torch.Tensor) -> Any:
            return unpack(rows, patches) if is_gnn else rows

        with tqdm(
            total=self._rl_steps, desc=learner.title, unit="step", mininterval=1, disable=not self._progress
        ) as bar:
            return reinforce(
                self._task.make_env,
                to_arrays=to_arrays,
                to_inputs=to_inputs,
                build=partial(self.build, learner),
                algorithm=learner.algorithm,
                steps=self._rl_steps,
                seed=self._seed,
                on_step=bar.update,
            )
