"""What `learn` would score with RAM's objects in place of perception: the same learner, protocol and scoring."""

import tempfile
from dataclasses import replace
from pathlib import Path

import tyro

from ocperception.agents.learning.envs import open_envs
from ocperception.agents.learning.scoring import EPSILON, score_agent
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.agents.set_q.budget import Budget
from ocperception.agents.set_q.loop import play_and_learn
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.settings import LearnPreset, LearnSettings
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder


def main(
    games: list[str], /, preset: LearnPreset = "quick", seed: int = 1, steps: int = 100_000, episodes: int = 10
) -> None:
    settings = LearnSettings.preset(preset)
    for game in games:
        with open_envs(game) as envs, tempfile.TemporaryDirectory() as work, isolated(seed, threads=1):
            env = envs.description.wrap(envs.for_agent, "ram", features=settings.features)
            q_lambda = QLambda(settings.encoder(env.schema), envs.action_names, settings, steps, seed)
            budget, run = Budget(env, steps, envs.description.no_ops), RunFolder(Path(work), Path(work))
            play_and_learn(budget, q_lambda, run, seed, steps, True)
            trained_for = replace(envs.description, source="ram", schema=env.schema)
            agent = SetQAgent.of(q_lambda, trained_for=trained_for, provenance={}, evaluation_epsilon=EPSILON)
            print(f"{game}: {score_agent(env, agent, episodes, True)['mean']:,.1f}", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
