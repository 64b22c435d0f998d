"""What an agent's training run keeps as it goes: the learning curve and checkpoints."""

import time
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from tqdm import tqdm

from ocperception.agents.dqn.replay import TRANSITION_FIELDS
from ocperception.agents.training.job import Curve, recent_return
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint


def _fields(buffer: object) -> list[str]:
    return [name for name in (*TRANSITION_FIELDS, "priorities") if hasattr(buffer, name)]


class Progress(BaseCallback):
    """Records each episode's return, moves the progress bar, and saves the run at intervals."""

    def __init__(self, bar: tqdm, checkpoint: Path, checkpoint_every: int) -> None:
        super().__init__()
        self.episodes: Curve = []
        self._bar = bar
        self._checkpoint = checkpoint
        self._checkpoint_every = checkpoint_every
        self._saved_at = 0
        self._started = time.process_time()

    @property
    def cpu_seconds(self) -> float:
        return time.process_time() - self._started

    def _on_step(self) -> bool:
        self._bar.update(self.num_timesteps - self._bar.n)
        for info in self.locals["infos"]:
            if "episode" in info:
                self.episodes.append((self.num_timesteps, float(info["episode"]["r"])))
                self._bar.set_postfix({"return": f"{recent_return(self.episodes):.1f}"}, refresh=False)
        return True

    def _on_rollout_start(self) -> None:
        # Between rollouts, the weights and the buffer agree with the step count.
        if self.model.num_timesteps - self._saved_at >= self._checkpoint_every:
            self._save()

    def _save(self) -> None:
        model = self.model
        state: dict[str, Any] = {
            "steps": model.num_timesteps,
            "cpu_seconds": self.cpu_seconds,
            "episodes": self.episodes,
            "policy": model.policy.state_dict(),
            "optimizer": model.policy.optimizer.state_dict(),
        }
        state["policy"] = {name: tensor.clone() for name, tensor in state["policy"].items()}
        if (buffer := getattr(model, "replay_buffer", None)) is not None:
            rows = {name: torch.from_numpy(getattr(buffer, name)[: buffer.size()]) for name in _fields(buffer)}
            state["buffer"] = {"position": buffer.pos, "full": buffer.full, **rows}
        save_checkpoint(self._checkpoint, state)
        self._saved_at = model.num_timesteps

    def resume(self, model: BaseAlgorithm) -> None:
        """Load the checkpoint into `model`, if there is one. Episodes that were under way start afresh."""
        if not self._checkpoint.exists():
            return
        state = load_checkpoint(self._checkpoint)
        model.policy.load_state_dict(state["policy"])
        model.policy.optimizer.load_state_dict(state["optimizer"])
        model.num_timesteps = self._saved_at = state["steps"]
        self.episodes = state["episodes"]
        self._started -= state["cpu_seconds"]
        if (buffer := getattr(model, "replay_buffer", None)) is not None:
            stored = state["buffer"]
            for name in _fields(buffer):
                getattr(buffer, name)[: len(stored[name])] = stored[name].numpy()
            buffer.pos, buffer.full = stored["position"], stored["full"]
            # The cut episodes end as at a time limit, so that n-step returns do not run into the new ones.
            buffer.timeouts[buffer.pos - 1] += 1 - buffer.dones[buffer.pos - 1]
            buffer.dones[buffer.pos - 1] = 1
