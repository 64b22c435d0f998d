"""Agents of earlier releases: their `agent.json`, and the import paths in SB3's files."""

import json
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from ocperception.core.exports import lazy_getattr
from ocperception.core.games import name_key
from ocperception.formats.files import blame, read_manifest
from ocperception.formats.store import shipped

FORMAT_VERSION = 2
_MOVED_CLASSES = {
    "dueling_dqn": {
        "DuelingDQN": "dqn.dueling_dqn",
        **dict.fromkeys(("DuelingHead", "DuelingPolicy", "DuelingQNetwork"), "dqn.policy"),
    },
    "replay": {"PrioritizedReplay": "dqn.replay"},
    "set_features": {"SetFeatures": "features.sets"},
}
_OCATARI_ONLY_CLASSES = {
    "Assault": "PlayerMissileHorizontal", "Atlantis": "Sentry", "BattleZone": "Radar", "ChopperCommand": "MiniPlayer",
    "CrazyClimber": "Projectile", "DonkeyKong": "Ladder", "DoubleDunk": "Basket", "FishingDerby": "PlayerOneHook",
    "Frogger": "Frog", "Gopher": "Floor", "Hero": "Wall", "Kangaroo": "Ladder", "Krull": "Window",
    "MarioBros": "Platform", "MontezumaRevenge": "Ladder", "NameThisGame": "Octopus", "PrivateEye": "Passage",
    "RoadRunner": "Rock", "Seaquest": "OxygenBar", "VideoPinball": "Bumper",
}  # fmt: skip
"""By game, a class that has slots among OCAtari's own, which the first release gave, and not in 0.1.0's."""


def read_agent_manifest(folder: Path) -> dict[str, Any]:
    """In the present version."""
    manifest = read_manifest(folder / "agent.json", FORMAT_VERSION)
    with blame(folder / "agent.json"):
        return _from_version_1(manifest) if manifest["format_version"] == 1 else manifest


def unfinished_run_settings(record: Path) -> dict[str, Any]:
    """The settings of an unfinished run, if there is one. Earlier releases filled slots by arrival."""
    try:
        return {"slot_order": "arrival"} | json.loads(record.read_bytes())["settings"]
    except (OSError, ValueError, KeyError):  # Opening the run deals with a damaged record.
        return {}


def register_moved_modules(package: str) -> None:
    """SB3's zips and replay buffers are pickles, which name each class by its module of that time."""
    for old, homes in _MOVED_CLASSES.items():
        module = sys.modules[f"{package}.{old}"] = ModuleType(f"{package}.{old}")
        moved = {name: f"{package}.{home}" for name, home in homes.items()}
        vars(module)["__getattr__"] = lazy_getattr(module.__name__, moved, "agents")


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """It had no `env`. What that was follows from the command that made the agent."""
    made, actions = old["provenance"], old["outputs" if old["algorithm"] == "gnn" else "actions"]
    is_from_learn = "settings" in made
    ids = [f"ALE/{old['game']}-v5" if "schema" in old else f"ocperception/{old['game']}-v0", old["game"]]
    gym_id = next((own for own in ids if own in gym.registry), old["game"] if is_from_learn else None)
    is_atari_100k = is_from_learn and gym_id == ids[0]
    bundle = made.get("bundle")
    if bundle and name_key(bundle) == name_key(old["game"]) and old["game"] in shipped("bundle"):
        bundle = None
    if not made.get("bundle") and made.get("source") == "ram" and _has_ocataris_slots(old):
        bundle = "none"
    is_beside = is_from_learn or (bundle not in (None, "none") and not Path(bundle).exists())
    network = dict(old.get("network", {}))
    # Offsets counted from the first slot, even where a later class was the player.
    by_role = "Player" not in [kind["name"] for kind in old.get("schema", {}).get("classes", [])[1:]]
    network |= {} if by_role or old["algorithm"] == "gnn" else {"by_role": False}
    pictures = {name: made[name] for name in ("background", "digits") if made.get(name)}
    return old | {
        "format_version": 2,
        "env": {
            "game": old["game"],
            "gym_id": gym_id,
            "options": {"repeat_action_probability": 0.0} if is_atari_100k else pictures,
            "frame_skip": old.get("frame_skip", 4),
            "no_ops": 30 if is_atari_100k else 0,
            "source": made.get("source", "pixels"),
            "bundle": bundle if bundle in (None, "none") else str(Path(bundle).expanduser().absolute()),
            "relative_bundle": "." if is_beside else None,
            "schema": old.get("schema"),
            "class_labels": [[kind["name"]] for kind in old["schema"]["classes"]] if is_from_learn else None,
        },
        "actions": actions,
        "actions_used": old.get("actions_used", range(actions)),
        "without": network.pop("without", old.get("without", [])),
        "network": network,
        "by_role": by_role,
        "relative": by_role and old.get("relative"),
        "by_looks": False,
        "neighbours": False,
        "grid": False,
        "mirror": old.get("mirror"),
        "evaluation_epsilon": 0.01 if is_from_learn else 0.0,
        "max_overlap": old.get("max_overlap", 1.0),
    }


def _has_ocataris_slots(old: dict[str, Any]) -> bool:
    """Before a game had a module, the RAM wrapper gave what `bundle="none"` gives now."""
    slots = {kind["name"]: kind["capacity"] for kind in old.get("schema", {}).get("classes", ())}
    has_fewer_floes = old["game"] == "Frostbite" and slots.get("FloatingBlock") == 24
    return has_fewer_floes or _OCATARI_ONLY_CLASSES.get(old["game"]) in slots
