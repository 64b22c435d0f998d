"""Works around slips in OCAtari's code, which raise or lose objects that it has read. No repair can undo them."""

from collections.abc import Callable
from typing import Any

_DEMON_SHOT_SLOTS = range(16, 26)
_LAST_WALL_SLOT = 20


def _finish_road_runner(module: Any) -> None:
    """It uses a name that it does not define, and fills only slots that hold None, though they start otherwise."""
    start = module._init_objects_ram
    module.BirdSeeds = module.Seed
    module._init_objects_ram = lambda hud: [thing or None for thing in start(hud)]


def _keep_the_player(module: Any) -> None:
    """The spider's web clears the player's slot, and nothing fills it again."""
    detect = module._detect_objects_ram

    def keeping(objects: list[Any], ram: list[int], hud: bool) -> None:
        player = objects[0]
        detect(objects, ram, hud)
        objects[0] = player

    module._detect_objects_ram = keeping


def _keep_every_shot(module: Any) -> None:
    """Each shot that finds its slot empty is put in the first one."""
    detect = module._detect_objects_ram

    def keeping(objects: list[Any], ram: list[int], hud: bool) -> None:
        for slot in _DEMON_SHOT_SLOTS:
            objects[slot] = module.EnemyMissile()
        detect(objects, ram, hud)

    module._detect_objects_ram = keeping


def _clear_empty_lanes(module: Any) -> None:
    """When a lane is emptied, it clears the lane's reward alone."""
    detect = module._detect_objects_ram

    def clearing(objects: list[Any], ram: list[int], hud: bool) -> None:
        detect(objects, ram, hud)
        for lane in range(8):
            if ram[18 - lane] == 11:
                objects[9 + lane] = objects[17 + lane] = module.NoObject()

    module._detect_objects_ram = clearing


def _make_room_for_the_last_plane(module: Any) -> None:
    """Its list is one slot short."""
    start = module._init_objects_ram
    module._init_objects_ram = lambda hud: [None, *start(hud)]


def _place_the_last_wall(module: Any) -> None:
    """It puts that wall's place in the slot of the wall itself."""
    detect = module._detect_objects_ram

    def placing(objects: list[Any], ram: list[int], hud: bool) -> None:
        detect(objects, ram, hud)
        if isinstance(place := objects[_LAST_WALL_SLOT], tuple):
            objects[_LAST_WALL_SLOT] = module.Wall()
            objects[_LAST_WALL_SLOT].xy = place

    module._detect_objects_ram = placing


def _list_pinballs_classes(module: Any) -> None:
    """Its table of classes is FishingDerby's."""
    module.MAX_NB_OBJECTS = {"Flipper": 2, "Ball": 1, "Spinner": 2, "DropTarget": 12, "Bumper": len(module.bumpers)}


WORKAROUNDS: dict[str, Callable[[Any], None]] = {
    "Asterix": _clear_empty_lanes,
    "DemonAttack": _keep_every_shot,
    "Krull": _keep_the_player,
    "RoadRunner": _finish_road_runner,
    "TimePilot": _make_room_for_the_last_plane,
    "Venture": _place_the_last_wall,
    "VideoPinball": _list_pinballs_classes,
}
"""By game, what changes a freshly loaded decoder module."""
