"""Bundles and schemas that earlier releases stored.

Versions 1 and 2 differ in their weights alone, which are small in 2. Version 3 states that in `small`, and adds each
class's role, the slot order, `turns` and `repaired`. It always has a calibration, with a palette. Version 4 adds
`unnamed`, `in_parts` and `readings`.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ocperception.core.roles import suggest_role
from ocperception.core.schema import ObjectClass, SlotSchema

FORMAT_VERSION = 4
_USUAL_DOUBT, _USUAL_STRANGE_SHARE = 0.2, 0.4
_ANY_DISTANCE = 2.0
"""Between two encodings of unit length."""
_MIN_PRESENCE = 0.9
_UNREPAIRED_CLASSES = {
    "Assault": "PlayerMissileHorizontal",
    "CrazyClimber": "Projectile",
    "FishingDerby": "PlayerOneHook",
    "Frogger": "Frog",
    "RoadRunner": "Rock",
}
"""By game, a class of OCAtari's that the game's module takes away."""


def upgrade_bundle(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest as the present version has it. Its bundle gives the vectors that it always gave."""
    if manifest["format_version"] == FORMAT_VERSION:
        return manifest
    third = manifest if manifest["format_version"] == 3 else _third_version(manifest)
    calibration = third["calibration"] | {"scenery_motion": 1}
    added = {"unnamed": [], "in_parts": [], "readings": {}, "calibration": calibration}
    return third | added | {"format_version": FORMAT_VERSION}


def _third_version(manifest: dict[str, Any]) -> dict[str, Any]:
    calibration = manifest.get("calibration") or _assumed_calibration(manifest)
    schema = SlotSchema.from_dict(manifest["schema"])
    return manifest | {
        "turns": assumed_turns(schema),
        "small": manifest["format_version"] == 2,
        "schema": schema.to_dict(),
        "optional": [asdict(ObjectClass(**kind)) for kind in manifest["optional"]],
        "repaired": _is_repaired(manifest["game"], manifest["found_classes"]),
        "calibration": calibration | {"colors": calibration.get("colors", {}), "palette": []},
    }


def assumed_turns(schema: SlotSchema) -> int:
    """Two frames were always looked at, which are too few for four ghosts that take turns."""
    return 4 if any(min(kind.hold, kind.capacity) > 1 for kind in schema.classes) else 2


def _is_repaired(game: str, found: list[str]) -> bool:
    """A bundle from before its game had a module keeps OCAtari's objects, if the module has other classes."""
    lacks_new_class = game == "Hero" and "Wall" in found and "BreakableWall" not in found
    return _UNREPAIRED_CLASSES.get(game) not in found and not lacks_new_class


def _assumed_calibration(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """It drops no object, so the bundle's boxes and names stay."""
    found, scores = manifest["found_classes"], manifest["scores"]
    counts = {name: own["objects"] for name, own in scores.get("classes", {}).items()}
    # Other classes that fill every test frame may still go for good, as Carnival's wheel does.
    rivals = [name for name in ("Player", "Enemy") if name in found]
    slots = sum(kind["capacity"] for kind in (*manifest["schema"]["classes"], *manifest["optional"]))
    return {
        "doubt": [_USUAL_DOUBT] * (len(found) + 1),
        "unknown": [_ANY_DISTANCE] * (len(found) + 1),
        "strange_share": _USUAL_STRANGE_SHARE,
        "most_objects": 3 * slots + 10,
        "constant": [name for name in rivals if counts.get(name, 0) >= _MIN_PRESENCE * scores.get("frames", 1)],
    }


def schema_facts(schema: SlotSchema) -> dict[str, Any]:
    """For fingerprints, which stored runs and cards hold: a schema that an earlier release stored keeps its digest."""
    facts = schema.to_dict() | {"classes": [class_facts(kind) for kind in schema.classes]}
    if schema == schema.with_slot_order("arrival"):
        del facts["slot_order"]
    return facts


def class_facts(kind: ObjectClass) -> dict[str, Any]:
    """Likewise, for a class."""
    return {key: value for key, value in asdict(kind).items() if (key, value) != ("role", suggest_role(kind.name))}
