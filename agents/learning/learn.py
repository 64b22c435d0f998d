"""From nothing to a bundle and an agent: watch, learn the objects, play_and_learn, score, save."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

import gymnasium as gym

from ocperception.agents.learning.protocol import Budget, Playground, make_protocol_env
from ocperception.agents.learning.random_play import learn_objects
from ocperception.agents.learning.scoring import EPSILON, score_agent, without_health_warnings
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.agents.set_q.loop import play_and_learn
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.settings import MAX_STEPS, LearnSettings
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.data.dataset import Stacks
from ocperception.data.sources.env_play import EnvPlay, make_visible
from ocperception.data.sources.kinds import identify
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.evaluation.rollout.recording import record_gif
from ocperception.formats.paths import user_path
from ocperception.kernels.interrupts import interruptible
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import open_run
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds
from ocperception.training.pipeline.saving import BUNDLE_FILES, save_with_reports

GIF = "play.gif"
_GIF_STEPS = 600
_MIN_STEPS = 200
_CHECKPOINT_EVERY = 10_000
"""Or a twentieth of a long run, since each checkpoint holds all steps so far."""


@interruptible
def learn(
    game: str | gym.Env,
    out: str | os.PathLike[str],
    steps: int = 100_000,
    *,
    settings: LearnSettings | None = None,
    seed: int = 0,
    episodes: int = 10,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> SetQAgent:
    """Learn a game's objects and learn to play it, from pixels and rewards alone. The same call resumes a run.

    It uses no RAM, label, snapshot or shipped weight, and one CPU thread. `out` gets a bundle, an agent and `play.gif`,
    so `make_env(game, bundle=out)` and `load_agent(out)` play it.

    Args:
        game: An ALE game, which is played as in Atari-100k; or a Gymnasium env with RGB frames and discrete actions, or
            its id, which is played as it is.
        out: The folder for the results.
        steps: All that the detector and the agent may learn from. The episodes that give the score come on top.
        settings: The recipe; `LearnSettings()` by default.
        seed: Fixes the play and the weights.
        episodes: For the final score.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        progress: Show progress bars.
        command: The command line to record in the provenance.

    Returns:
        The saved agent. Its `provenance` has the `score`, the `curve` of training and the `cpu_minutes`.

    Example:
        This takes a few minutes.

        >>> learn("Boxing", "my-boxing").provenance["score"]["mean"] > 12  # doctest: +SKIP
        True
    """
    settings, folder = settings or LearnSettings(), user_path(out)
    check_budget(steps, seed, episodes)
    if not isinstance(settings, LearnSettings):
        raise TypeError(f"settings must be a LearnSettings; got {type(settings).__name__}")
    with _open_playground(game) as (name, identity, playground):
        recipe = {"algorithm": SetQAgent.algorithm, "steps": steps, "seed": seed, "settings": asdict(settings)}
        with (
            open_run(folder, "agent", recipe | {"game": identity}, overwrite, (GIF, *BUNDLE_FILES)) as run,
            isolated(seed, threads=1),
        ):
            watched, clock = min(settings.watch_steps, steps // 2), run.work / "cpu-time.json"
            with counting_cpu(clock):
                bundle = learn_objects(name, playground, watched, run.work, settings, seed, command or "", progress)
                bundle.save(run.work / "sight", overwrite=True)
                env = MOCObjectWrapper(playground.steps, run.work / "sight", device="cpu")
                reader = SetEncoder(env.schema, settings.relative)
                budget = Budget(env, steps - watched, playground.is_protocol)
                learner = QLambda(reader, playground.action_names, settings, budget.limit, seed)
                with without_health_warnings():
                    curve = play_and_learn(budget, learner, run, seed, max(_CHECKPOINT_EVERY, steps // 20), progress)
            provenance: dict[str, Any] = {
                "command": command,
                **recipe,
                "source": "pixels",
                "bundle": str(folder.resolve()),
                "cpu_minutes": round((read_seconds(clock) or 0) / 60, 2),
                "curve": [(watched + step, score) for step, score in curve],
            }
            skip = env.atari_setup and env.atari_setup.frame_skip
            agent = SetQAgent.of(learner, name, skip if isinstance(skip, int) else DEFAULT_FRAME_SKIP, provenance)
            with without_health_warnings():
                provenance["score"] = score_agent(env, agent, episodes, progress)
                record_gif(env, agent, run.results / GIF, _GIF_STEPS, HELD_OUT_SEED, epsilon=EPSILON)
            save_with_reports(bundle, Stacks(run.work / "data", "test"), run.results)
            agent.save(run.results)
    return agent


def check_budget(steps: int, seed: int, episodes: int) -> None:
    check_int("steps", steps, _MIN_STEPS, MAX_STEPS)
    check_int("seed", seed, 0, MAX_SEED)
    check_int("episodes", episodes, 1, 10**4)


@contextmanager
def _open_playground(game: str | gym.Env) -> Iterator[tuple[str, str, Playground]]:
    """The game's name, what a resumed run knows it by, and its playground. Only our own envs are closed."""
    if isinstance(game, str) and (is_ale_game(game) or (game not in gym.registry and ":" not in game)):
        name = resolve_game(game)
        with closing(make_protocol_env(name)) as frames:
            yield name, name, Playground(frames, is_protocol=True)
        return
    if not isinstance(game, str | gym.Env):
        raise TypeError(f"Expected a game's name, or a single Gymnasium env or its id; got {type(game).__name__}")
    env = make_visible(game) if isinstance(game, str) else game
    with closing(EnvPlay(env, None, owned=env is not game)) as checked:
        if not isinstance(env.action_space, gym.spaces.Discrete) or env.action_space.start:
            raise ValueError(
                f"learn needs discrete actions that count from 0, but {checked.name} has {env.action_space}. Choose "
                "a few of its actions with gymnasium.wrappers.TransformAction."
            )
        yield checked.name, identify(game, checked), Playground(env, is_protocol=False)
