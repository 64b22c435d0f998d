"""`train`, the wrapper and PPO, all as they come, in three envs that are not Atari's: docs/results/other-envs.md.

    pip install minigrid "gymnasium[box2d]"
    python benchmarks/other_envs.py --out runs/other-envs

Each truth also serves the command, as in `ocperception evaluate DIR --truth benchmarks/other_envs.py:cart_pole`.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
import tyro
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from ocperception import Detections, make_env
from ocperception.evaluation.detection.own_truth import Truth, score_against, truth_table
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.training import TrainSettings, train_bundle

SCORING_SEED = 1_000_000
PPO_SETTINGS = {"n_steps": 128, "batch_size": 128, "learning_rate": 1e-3, "ent_coef": 0.01}


def outlines(shapes: list[tuple[str, Any]], width: int, height: int) -> Detections:
    """The box of each shape's corners, as far as it is in the frame."""
    corners = [np.clip(points, 0, (width, height)) for _, points in shapes]
    objects = Detections([[*own.min(axis=0), *own.max(axis=0)] for own in corners], [name for name, _ in shapes])
    return objects[(objects.boxes[:, 2:] > objects.boxes[:, :2]).all(axis=1)]


def turned(corners: Any, angle: float) -> np.ndarray:
    """Clockwise, on a screen whose rows count downwards."""
    return np.array(corners) @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]


def cart_pole(env: Any) -> Detections:
    scale = env.screen_width / (2 * env.x_threshold)
    cart = np.array([env.state[0] * scale + env.screen_width / 2, env.screen_height - 100])
    pole = turned([(x, y) for x in (-5, 5) for y in (5, 5 - 2 * env.length * scale)], env.state[2]) + cart - (0, 7.5)
    return outlines([("Cart", [cart - (25, 15), cart + np.array([25, 15])]), ("Pole", pole)], 600, 400)


def lunar_lander(env: Any) -> Detections:
    """The lander with its legs, and the pennants at the ends of the pad. The exhaust is no object."""
    lander = [tuple(body.transform * corner) for body in env.drawlist for corner in body.fixtures[0].shape.vertices]
    pad = np.array([(env.helipad_x1, env.helipad_y), (env.helipad_x2, env.helipad_y)]) * (30, -30) + (0, 400)
    flags = [("Flag", np.array([(0, -50), (25, -40)]) + foot) for foot in pad]
    return outlines([("Lander", np.array(lander) * (30, -30) + (0, 400)), *flags], 600, 400)


def door_key(env: Any) -> Detections:
    """All but the walls. What the agent carries is not drawn."""
    drawn = {"Key": (0.34, 0.1, 0.76, 0.88), "Door": (0, 0, 1, 1), "OpenDoor": (0.88, 0, 1, 1), "Goal": (0, 0, 1, 1)}
    shapes = [("Agent", turned([(-0.38, -0.31), (0.37, 0.31)], env.agent_dir * np.pi / 2) + 0.5 + env.agent_pos)]
    for place in np.ndindex(env.width, env.height):
        if (thing := env.grid.get(*place)) and thing.type != "wall":
            name = "OpenDoor" if getattr(thing, "is_open", False) else thing.type.capitalize()
            shapes.append((name, np.reshape(drawn[name], (2, 2)) + place))
    tile = env.tile_size
    return outlines([(name, tile * points) for name, points in shapes], tile * env.width, tile * env.height)


class Trial(NamedTuple):
    truth: Truth
    turns: str
    """The true class whose angle matters."""
    angle: Callable[[Any], float]
    steps: int
    """Of PPO."""


TRIALS = {
    "CartPole-v1": Trial(cart_pole, "Pole", lambda env: env.state[2], 16_384),
    "LunarLander-v3": Trial(lunar_lander, "Lander", lambda env: -env.lander.angle, 98_304),
    "minigrid:MiniGrid-DoorKey-5x5-v0": Trial(door_key, "Agent", lambda env: env.agent_dir * np.pi / 2, 65_536),
    "minigrid:MiniGrid-DoorKey-8x8-v0": Trial(door_key, "Agent", lambda env: env.agent_dir * np.pi / 2, 0),
}


def angle_errors(env: Any, trial: Trial, named: dict[str, str], frames: int) -> dict[str, float] | None:
    """In degrees, beside the true angle's own spread. The vector's zero may be any quarter turn."""
    slots = [own for own, name in named.items() if name == trial.turns and f"{own}.angle" in env.schema.feature_names]
    if not slots:
        return None
    present, angle = (env.schema.feature_names.index(f"{slots[0]}.{own}") for own in ("present", "angle"))
    pairs: list[tuple[float, float]] = []

    def note(step: Step) -> None:
        pairs.extend([(step.observation[angle], trial.angle(env.unwrapped))] * int(step.observation[present]))

    for seed in range(SCORING_SEED, SCORING_SEED + frames):
        if len(pairs) < frames:
            rollout(env, None, [seed], max_steps=200, record=note)
    read, true = np.exp(1j * np.transpose(pairs))
    errors = min((np.abs(np.angle(read / true * 1j**zero, deg=True)) for zero in range(4)), key=np.median)
    spread = np.abs(np.angle(true, deg=True)).mean()
    return {"median": np.median(errors), "95%": np.quantile(errors, 0.95), "mean_true_angle": spread}


def train_ppo(env_id: str, bundle: Path, steps: int, seed: int) -> Callable[[list[Step]], Any]:
    envs = VecNormalize(make_vec_env(lambda: make_env(env_id, bundle=bundle), 8, seed=seed))
    model = PPO("MlpPolicy", envs, seed=seed, device="cpu", **PPO_SETTINGS).learn(steps)
    return lambda now: model.predict(envs.normalize_obs(np.array([step.observation for step in now])))[0]


def main(
    out: Path, envs: tuple[str, ...] = tuple(TRIALS), seed: int = 3, frames: int = 2000, episodes: int = 20
) -> None:
    """Train a bundle for each env, unless `out` has it, and score it.

    Args:
        out: The folder for the bundles and their scores.
        envs: Some of the trials.
        seed: Of the detector and of PPO. The method was developed on 0 to 2.
        frames: Scored under random play, and half as many under PPO's.
        episodes: For the returns.
    """
    torch.set_num_threads(1)
    for env_id in envs:
        trial, bundle = TRIALS[env_id], out / env_id.rpartition(":")[2]
        if not (bundle / "bundle.json").exists():
            train_bundle(env_id, bundle, TrainSettings(seed=seed), progress=sys.stderr.isatty())
        env = make_env(env_id, bundle=bundle)
        scores = {"random": score_against(env, trial.truth, frames, seed=SCORING_SEED)}
        facts: dict[str, Any] = {"angle_error": angle_errors(env, trial, scores["random"]["named"], frames // 2)}
        if trial.steps:
            agent, seeds = train_ppo(env_id, bundle, trial.steps, seed), range(SCORING_SEED, SCORING_SEED + episodes)
            scores["ppo"] = score_against(env, trial.truth, frames // 2, agent=agent, seed=SCORING_SEED)
            for name, player, game in (("random", None, gym.make(env_id)), ("ppo", agent, env)):
                returns = [episode.score for episode in rollout(game, player, seeds)]
                facts[f"{name}_return"] = {"mean": np.mean(returns), "std": np.std(returns, ddof=1)}
        (out / f"{bundle.name}.json").write_text(json.dumps(scores | facts, indent=2))
        layout = env.schema.slot_names, env.schema.chosen_features
        print(f"## {env_id}", layout, *map(truth_table, scores.values()), facts, sep="\n\n", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
