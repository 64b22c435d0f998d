import re
import runpy

import pytest
from stable_baselines3 import PPO
from support import ROOT

from ocperception.cli import run_command
from ocperception.data.collect import SPLIT_SIZES


def main_of(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]


def test_ppo_on_objects(tmp_path, capsys):
    main_of("ppo_on_objects")(steps=512, envs=1, episodes=1, out=tmp_path)
    assert re.search(r"Return on pixels: -?\d", capsys.readouterr().out)
    assert PPO.load(tmp_path / "ppo.zip").policy.action_net.bias.any()  # It starts at zero.


def test_ram_to_pixels(capsys):
    main_of("ram_to_pixels")(steps=300, episodes=1, max_steps=50)
    assert re.findall(r"Return on (\w+): -?\d", capsys.readouterr().out) == ["ram", "pixels"]


def test_recoloured_pong_needs_adapting_and_is_played_once_adapted(tmp_path, capsys, monkeypatch):
    def retention(bundle):
        main(bundle, episodes=1, max_steps=700)
        return float(re.search(r"Retention: (\S+)", capsys.readouterr().out)[1])

    main = main_of("recoloured_pong")  # It registers the env.
    monkeypatch.setitem(SPLIT_SIZES, "default", {"train": 500, "test": 20})
    run_command(["adapt", "Pong", "--to=RecolouredPong-v0", "--agent=Pong", "--steps=400", f"--out={tmp_path}"])
    assert retention("Pong") < 0.4
    assert retention(str(tmp_path)) > 0.6


def test_own_model(pong_data, tmp_path, capsys):
    main_of("own_model")(pong_data, steps=120, out=tmp_path)
    assert float(re.search(r"ari: (\S+)", capsys.readouterr().out)[1]) > 60


def test_own_detector(capsys):
    main_of("own_detector")(steps=30)
    assert "Ball.present = 1.00" in capsys.readouterr().out


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_readme_example(capsys):
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    exec(example, {})
    assert "['Player' 'Ball' 'Enemy']" in capsys.readouterr().out
