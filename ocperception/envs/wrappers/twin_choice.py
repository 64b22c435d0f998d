"""Which classes, slots and playfield the RAM wrapper has."""

from ocperception.core.games import Game
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.wrappers.bundle_choice import NO_BUNDLE, BundleName, bundle_for
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import load_bundle


def choose_twin(name: BundleName, setup: AtariSetup, frame_size: tuple[int, int]) -> Game:
    """That of the bundle, by default the shipped one. Without any, the game's own classes.

    Args:
        name: A game's name or a bundle's folder, `NO_BUNDLE`, or None.
        setup: How the env was made.
        frame_size: The height and width of its frames.
    """
    game = find_game(setup.game)
    if name == NO_BUNDLE:
        return game.unrepaired().describe(frame_size)
    if name is None and (game.checked or game.name not in shipped("bundle")):
        return game.describe(frame_size)
    bundle = bundle_for(setup, name, "cpu", ())
    if not bundle.has_ram_names:
        raise ValueError(
            f"The classes of {name or game.name} were found without RAM, so it has no RAM twin. Use it on pixels, or "
            f"train it again with the ram extra and without --no-ram. bundle={NO_BUNDLE!r} gives OCAtari's own objects."
        )
    return bundle.spec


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
