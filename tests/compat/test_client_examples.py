"""The examples for other libraries' users, on the real libraries."""

import re
import runpy
import sys

import gymnasium as gym
import pytest
from stable_baselines3 import PPO
from support import ROOT, needs, needs_ram, without_ocatari

from ocperception.agents import TokenFeatures

EXAMPLES = ROOT / "examples"
pytestmark = pytest.mark.filterwarnings("error:.*(bundle|frames):UserWarning")


@pytest.mark.parametrize(("observation", "native"), [("vector", True), ("tokens", True), ("planes", False)])
def test_cleanrl_ppo(observation, native):
    main = runpy.run_path(str(EXAMPLES / "cleanrl_ppo.py"))["main"]
    options = {"observation": observation, "native": native, "num_envs": 1, "rollout": 16}
    before, after = (main(steps=steps, **options)[-1].bias for steps in (0, 16))
    assert after.isfinite().all() and 0 < (after - before).abs().max() < 0.05


@needs("rl_zoo3")
def test_rl_zoo(tmp_path, monkeypatch):
    for module in (gym.wrappers, gym.envs.registration):  # Undoes the zoo's patch afterwards.
        monkeypatch.setattr(module, "TimeLimit", gym.wrappers.TimeLimit, raising=False)
    from rl_zoo3.train import train

    words = (
        "--algo ppo --env PongNoFrameskip-v4 -n 64 --eval-freq -1 --seed 0 -params n_envs:1 n_steps:32 batch_size:32"
    )
    monkeypatch.setattr(sys, "argv", ["", *words.split(), f"-f={tmp_path}", f"-conf={EXAMPLES / 'rl_zoo_ppo.yml'}"])
    train()
    policy = PPO.load(next(tmp_path.rglob("*.zip"))).policy
    assert isinstance(policy.features_extractor, TokenFeatures) and policy.observation_space.shape == (3, 16)
    assert policy.action_net.bias.any()  # It starts at zero.


def returned_balls(script, capsys):
    names = {"__name__": "example"}
    exec(script, names)
    names["main"](steps=800)
    printed = capsys.readouterr().out
    assert "shape (4, 6)" in printed and "Player at (140, " in printed
    return int(re.search(r"ball (\d+) times", printed)[1])


def test_the_ocatari_script_plays_without_ocatari(capsys, monkeypatch):
    without_ocatari(monkeypatch)
    assert returned_balls((EXAMPLES / "ocatari_script.py").read_text(), capsys) >= 3


@needs_ram
def test_it_is_a_script_for_the_real_ocatari(capsys):
    script = (EXAMPLES / "ocatari_script.py").read_text().replace("from ocperception.compat", "from ocatari.core")
    assert returned_balls(script, capsys) >= 3
