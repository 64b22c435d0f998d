"""A game is one module, which is found by its name and refused if it is incomplete."""

import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT, play, run_python

from ocperception import make_env
from ocperception.data import Labels, Stacks, collect_dataset
from ocperception.games import PaperSettings, checked, checked_games, find_game, lookup
from ocperception.games.drawn_rules import AlwaysDrawn
from ocperception.reproduction.plan import Plan


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    """Puts a file among the checked games, for one test."""
    folder = tmp_path / "checked"
    folder.mkdir()
    monkeypatch.setattr(checked, "__path__", [*checked.__path__, str(folder)])

    def add(name, text):
        (folder / f"{name}.py").write_text(text, encoding="utf-8")
        lookup._modules.cache_clear()

    yield add
    for path in folder.glob("*.py"):
        sys.modules.pop(f"{checked.__name__}.{path.stem}", None)
    lookup._modules.cache_clear()
    lookup._load.cache_clear()


@pytest.fixture
def freeway():
    """The manual's example of a game's module."""
    manual = (ROOT / "docs/reference/games.md").read_text(encoding="utf-8")
    return re.search(r"## Adding a checked game.*?```python\n(.*?)```", manual, re.DOTALL)[1]


@pytest.mark.filterwarnings("error::UserWarning")
def test_one_new_module_makes_a_checked_game(add_module, freeway, tmp_path):
    assert not find_game("Freeway").checked
    add_module("freeway", freeway)
    assert "Freeway" in checked_games()

    env = make_env("Freeway", source="ram")
    assert env.schema.slot_names == ("Player",)
    start, _ = env.reset(seed=0)
    for _ in range(3):
        vector, _, _, _, info = env.step(env.unwrapped.get_action_meanings().index("UP"))
    y = env.schema.feature_names.index("Player.y")
    assert vector[y] < start[y]
    assert find_game("Freeway").drawn(env.frame, info["objects"]).tolist() == [True]
    assert find_game("Freeway").drawn(np.zeros_like(env.frame), info["objects"]).tolist() == [False]
    assert all(len(info["objects"]) == 1 for _, info in play(env, 50))

    collect_dataset("Freeway", tmp_path / "data", {"test": 2}, search_steps=0, progress=False)
    assert Labels(Stacks(tmp_path / "data", "test"))[1, 3].visible.labels.tolist() == ["Player"]


def test_a_new_game_stays_out_of_the_papers_experiments(add_module, freeway):
    before = Plan().runs()
    add_module("freeway", freeway)
    assert Plan().runs() == before
    with pytest.raises(ValueError, match="The paper has no Freeway"):
        Plan(games=("Freeway",))


def test_a_module_without_drawn_rules_is_refused(add_module, freeway):
    add_module("freeway", re.sub(r" *drawn_rules=.*\n", "", freeway))
    with pytest.raises(TypeError, match="drawn_rules"):
        make_env("Freeway", source="ram")


def test_a_module_must_describe_the_game_that_it_is_named_after(add_module, freeway):
    add_module("seaquest", freeway)
    add_module("qbert", "")
    with pytest.raises(ValueError, match="Name the file after its game"):
        find_game("Seaquest")
    with pytest.raises(TypeError, match="must define GAME"):
        find_game("Qbert")


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("Pong", {"drawn_rules": {}}, "drawn_rules of Pong needs an entry for each"),
        ("Boxing", {"drawn_rules": {"Player": AlwaysDrawn(), "Enemey": AlwaysDrawn()}}, "drawn_rules of Boxing"),
        ("Boxing", {"drawn_rules": {"Player": AlwaysDrawn(), "Enemy": None}}, "rule of Boxing's Enemy"),
        ("MsPacman", {"read_optional": {}}, "read_optional of MsPacman"),
        ("MsPacman", {"in_fixed_order": "Ghosts"}, "in_fixed_order of MsPacman"),
    ],
)
def test_an_incomplete_game_is_refused(name, changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        replace(find_game(name), **changes)


def test_a_name_must_be_exact_unless_any_spelling_is_asked_for():
    assert not find_game("ms_pacman").checked
    assert find_game("ALE/MsPacman-v5", any_spelling=True) is find_game("MsPacman")


def test_an_unchecked_game_has_the_defaults():
    game = find_game("recording clips")
    assert (game.paper, game.recipes, game.levels, game.optional_classes) == (PaperSettings(), {}, None, ())
    assert game.may_flicker and not game.has_ram_objects()


def test_finding_a_game_imports_no_other_game_and_nothing_heavy():
    program = "import sys, ocperception.games as games; games.find_game('Pong'); print(*sys.modules)"
    loaded = set(run_python("-c", program).stdout.split())
    assert {name for name in loaded if name.startswith(f"{checked.__name__}.")} == {f"{checked.__name__}.pong"}
    assert not loaded & {"torch", "numba", "ocatari", "stable_baselines3"}
