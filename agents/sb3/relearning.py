"""Takes classes or concepts from a trained agent and keeps its skill, by letting it copy its former self."""

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from ocperception.agents.agent.sb3_policy import acting_part
from ocperception.agents.sb3.agent import SB3Agent
from ocperception.agents.training.state_collector import StateCollector

EPISODES = 6
MAX_STEPS = 2_000
_ROUNDS = 6
_UPDATES = 2_000
"""A round."""
_BATCH = 256
_LEARNING_RATE = 1e-3
_EXPLORATION = 0.05
"""A skilled agent meets few situations by itself."""


def relearn(student: SB3Agent, teacher: SB3Agent, collector: StateCollector, progress: bool) -> None:
    """Train the student's network, in place, towards the teacher's action values in the states that it reaches.

    Q-learning alone would have to find the skill again, since emptying an input ruins a network that leans on it.
    Both are Dueling DQNs, and the student sees less.
    """
    network = acting_part(student.policy)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    seen, wanted = [], []
    for turn in tqdm(range(_ROUNDS), "Relearning", unit="round", disable=not progress):
        vectors = collector.play(student if turn else teacher, _EXPLORATION).vectors
        if student.mirror is not None:
            vectors, _ = student.mirror.fold(vectors, student.schema)
        seen.append(network.features_extractor(torch.from_numpy(vectors)))  # type: ignore[operator]
        wanted.append(torch.from_numpy(teacher.action_values(vectors)[:, student.actions_used].astype(np.float32)))
        inputs, targets = torch.cat(seen), torch.cat(wanted)
        gap = (targets.amax(dim=1) - targets.mean(dim=1)).mean() / 2 + 1e-6
        for update in range(_UPDATES):
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - update / _UPDATES)
            rows = torch.randint(len(inputs), (_BATCH,))
            values = network.q_net(inputs[rows])  # type: ignore[operator]
            # Actions differ by far less than states do, so their order needs a loss of its own.
            order = functional.cross_entropy(values / gap, (targets[rows] / gap).softmax(dim=1))
            optimizer.zero_grad()
            (functional.mse_loss(values, targets[rows]) + gap * order).backward()
            optimizer.step()
