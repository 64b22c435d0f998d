"""From nothing to a bundle and an agent: play at random, learn the objects, learn to act, score, save."""

import os
from dataclasses import asdict, replace
from typing import Any

import gymnasium as gym

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.class_names import class_labels
from ocperception.agents.learning.curve import curve_picture
from ocperception.agents.learning.envs import open_envs
from ocperception.agents.learning.scoring import EPSILON, score_agent, without_health_warnings
from ocperception.agents.learning.sight import DATA, SIGHT
from ocperception.agents.learning.stages import Stages
from ocperception.agents.set_q.agent import SET_Q, SetQAgent
from ocperception.agents.set_q.settings import MAX_STEPS, LearnSettings
from ocperception.agents.training.memory import check_replay_fits
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.data.dataset import Stacks
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.evaluation.rollout.recording import record_gif
from ocperception.formats.files import write_atomically
from ocperception.formats.paths import user_path
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder, open_run
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds
from ocperception.training.pipeline.saving import BUNDLE_FILES, save_with_reports

GIF, CURVE = "play.gif", "curve.png"
_GIF_STEPS = 600
_MIN_STEPS = 200
_STEP_BYTES = 1_600
"""In the replay, for up to 16 classes."""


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
) -> Agent:
    """Learn a game's objects and learn to play it, from pixels and rewards alone. The same call resumes a run.

    It uses no RAM, label, snapshot or shipped weight, and one CPU thread. `out` gets a bundle, an agent, `play.gif`
    and `curve.png`, and `load_agent(out)` opens it.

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
    settings = with_earlier_defaults(settings, RunFolder.inside(folder, "agent").record, SET_Q, "settings.")
    recipe = {"algorithm": SET_Q, "steps": steps, "seed": seed, "settings": asdict(settings)}
    with (
        open_envs(game) as envs,
        open_run(folder, "agent", recipe | {"game": envs.identity}, overwrite, (GIF, CURVE, *BUNDLE_FILES)) as run,
        isolated(seed, threads=1),
    ):
        with counting_cpu(clock := run.work / "cpu-time.json"), without_health_warnings():
            env, q_lambda, curve = Stages(envs, run, steps, settings, seed, command or "", progress).play()
        bundle = load_bundle(run.work / SIGHT, device="cpu")
        trained_for = replace(
            envs.description,
            bundle=str(folder.resolve()),
            schema=env.schema,
            class_labels=class_labels(bundle, env.schema),
        )
        provenance: dict[str, Any] = {
            "command": command,
            **recipe,
            "source": "pixels",
            "bundle": trained_for.bundle,
            "cpu_minutes": round((read_seconds(clock) or 0) / 60, 2),
            "curve": curve,
        }
        agent = SetQAgent.of(q_lambda, trained_for=trained_for, provenance=provenance, evaluation_epsilon=EPSILON)
        provenance["score"] = score_agent(env, agent, episodes, progress)
        with without_health_warnings():
            record_gif(env, agent, run.results / GIF, _GIF_STEPS, HELD_OUT_SEED)
        write_atomically(run.results / CURVE, curve_picture(agent.game, curve, steps, provenance["score"]["mean"]))
        save_with_reports(bundle, Stacks(run.work / DATA, "test"), run.results)
        agent.save(run.results, moves_to=folder)
    return agent


def check_budget(steps: int, seed: int, episodes: int, runs: int = 1) -> None:
    """Refuse at once what `runs` at a time could not finish."""
    check_int("steps", steps, _MIN_STEPS, MAX_STEPS)
    check_int("seed", seed, 0, MAX_SEED)
    check_int("episodes", episodes, 1, 10**4)
    check_replay_fits(steps, _STEP_BYTES, f"Choose fewer steps{' or workers' * (runs > 1)}.", runs)
