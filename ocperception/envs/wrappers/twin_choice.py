"""Which classes, slots and playfield the RAM wrapper has."""

from collections.abc import Sequence

from ocperception.core.games import Game
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.wrappers.bundle_choice import NO_BUNDLE, BundleName, bundle_for
from ocperception.envs.wrappers.class_choice import Classes, MissingClasses, choose_classes, listed_names, twin_of
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import load_bundle


def choose_twin(
    name: BundleName, setup: AtariSetup, frame_size: tuple[int, int], classes: Classes, include: Sequence[str]
) -> Game:
    """That of the bundle, by default the shipped one. If that has no twin, or there is none, the game's own classes.

    Args:
        name: A game's name or a bundle's folder, `NO_BUNDLE`, or None.
        setup: How the env was made.
        frame_size: The height and width of its frames.
        classes: Those that get slots.
        include: Optional classes to add.
    """
    game, wanted = find_game(setup.game), set(listed_names(classes))
    source = f"The RAM of {game.name}"
    if isinstance(classes, str) and classes == "shared":
        if name == NO_BUNDLE:
            raise ValueError(f"classes='shared' are those that a bundle finds too. Leave out bundle={NO_BUNDLE!r}.")
        return choose_classes(twin_of(bundle_for(setup, name, "cpu", ()), classes), classes, include, source)
    if name == NO_BUNDLE:
        return choose_classes(game.unrepaired().describe(frame_size), classes, include, source)
    if name is None and (game.checked or game.name not in shipped("bundle")):
        return choose_classes(game.describe(frame_size), classes, include, source)
    bundle = bundle_for(setup, name, "cpu", ())
    twin = bundle.twin or (game.describe(frame_size) if name is None else None)
    if twin is None:
        raise ValueError(
            f"The classes of {name} were found without RAM, so it has no RAM twin. Use it on pixels, or train it "
            f"again with the ram extra and without --no-ram. bundle={NO_BUNDLE!r} gives OCAtari's own objects."
        )
    if unnamed := sorted(wanted.intersection(bundle.pixel_only_classes).difference(twin.complete.schema.class_names)):
        raise MissingClasses(f"{source} does not name {', '.join(unnamed)}. Only source='pixels' fills those slots.")
    return choose_classes(twin, classes, include, source)


def has_twin(game: str, name: BundleName) -> bool:
    """Whether RAM can fill the slots that pixels have with `classes="ram"`, given the packages that are installed.

    Args:
        game: As ALE spells it.
        name: A bundle, or None for the shipped one. Without either, it is enough that the RAM can be read.
    """
    if not find_game(game).has_ram_objects():
        return False
    folder = shipped("bundle").get(game) if name is None else name
    return folder in (None, NO_BUNDLE) or load_bundle(folder, device="cpu").twin is not None
