"""Which classes, slots and playfield the RAM wrapper has."""

from dataclasses import dataclass

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.wrappers.bundle_choice import NO_BUNDLE, BundleName, bundle_for
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import load_bundle


@dataclass(frozen=True)
class Twin:
    spec: Game
    repaired: bool = True
    note: str = ""
    """What a user of an unchecked game should know of this choice."""


def choose_twin(name: BundleName, setup: AtariSetup, frame_size: tuple[int, int]) -> Twin:
    """That of the bundle, by default the shipped one. Without any, the game's own classes.

    Args:
        name: A game's name or a bundle's folder, `NO_BUNDLE`, or None.
        setup: How the env was made.
        frame_size: The height and width of its frames.
    """
    game = find_game(setup.game)
    if name == NO_BUNDLE:
        return Twin(game.unrepaired().describe(frame_size), repaired=False)
    if name is not None:
        bundle = bundle_for(setup, name, "cpu", ())
        if not bundle.has_ram_names:
            raise ValueError(
                f"The classes of {name} were found without RAM, so it has no RAM twin. Use it on pixels, or train it "
                "again with the ram extra installed and without --no-ram."
            )
        return Twin(bundle.spec)
    if game.checked:
        return Twin(game.describe(frame_size))
    original = game.unrepaired().describe(frame_size)
    if game.name not in shipped("bundle"):
        twin = Twin(game.describe(frame_size), note="Their schema may change.")
    elif (bundle := bundle_for(setup, None, "cpu", ())).has_ram_names:
        twin = Twin(bundle.spec)
    else:
        note = "They are no twin of the shipped bundle, whose classes are clusters, so no agent plays on both."
        twin = Twin(game.describe(frame_size), note=note)
    if twin.spec.schema == original.schema:
        return twin
    note = (
        f"{twin.note} The slots differ from OCAtari's own, which bundle={NO_BUNDLE!r} gives to agents that need them."
    )
    return Twin(twin.spec, note=note.strip())


def has_twin(game: str, name: BundleName) -> bool:
    """Whether RAM can fill the slots that pixels would, with the packages that are installed.

    Args:
        game: As ALE spells it.
        name: A bundle, or None for the shipped one. Without either, it is enough that the RAM can be read.
    """
    if not find_game(game).has_ram_objects():
        return False
    folder = shipped("bundle").get(game) if name is None else name
    return folder in (None, NO_BUNDLE) or load_bundle(folder, device="cpu").has_ram_names


def twin_for_agent(game: str, schema: SlotSchema) -> str | None:
    """The RAM wrapper's `bundle` for an agent that was trained without one: `NO_BUNDLE` if it has OCAtari's slots.

    Args:
        game: As ALE spells it.
        schema: The agent's.
    """
    profile = find_game(game)
    if profile.checked or not profile.has_ram_objects():
        return None
    original = profile.unrepaired().describe(schema.frame_size).schema
    folder = shipped("bundle").get(game)
    default = load_bundle(folder, device="cpu").schema if folder else profile.describe(schema.frame_size).schema
    return NO_BUNDLE if original.classes == schema.classes != default.classes else None
