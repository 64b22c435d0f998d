"""`layers build`, `layers verify` and `layers sheet`."""

from pathlib import Path

from ocperception.cli.output import raise_failures
from ocperception.core.checks import check_int
from ocperception.envs.atari.inspection import resolve_game
from ocperception.evaluation.layers.emulator.build import build as build_emulator
from ocperception.evaluation.layers.emulator.lockstep import OutOfStep
from ocperception.evaluation.layers.emulator.verify import verify as verify_game
from ocperception.evaluation.layers.plays import PlaySettings, moments
from ocperception.evaluation.layers.truth.kinds import Kinds
from ocperception.evaluation.layers.truth.sheet import contact_sheet
from ocperception.evaluation.reports.pictures import picture_path, write_picture
from ocperception.games.atari57 import ATARI_57


def build() -> None:
    """Build the emulator that tells which of the console's layers drew each pixel. Only scoring uses it.

    It fetches ALE's source through pip and compiles it into your cache, in under a minute. It needs a C++ compiler and
    zlib's headers.
    """
    print(f"The layers' emulator is in {build_emulator()}")


def verify(games: tuple[str, ...] = (), /, steps: int = 2000, seed: int = 0) -> None:
    """Check that its frames and RAM equal the released ALE's, and that each pixel's colour follows from its layers.

    Args:
        games: ALE games; by default those of Atari-57.
        steps: Of random play in each.
        seed: Fixes the play.
    """
    check_int("steps", steps, 1, 10**8)
    errors: dict[str, str | None] = dict.fromkeys(map(resolve_game, games or ATARI_57))
    for game in errors:
        try:
            verify_game(game, steps, seed)
        except OutOfStep as error:
            errors[game] = str(error)
        print(f"{game}: {errors[game] or f'equal over {steps:,} steps'}", flush=True)
    raise_failures(list(errors.items()), "games")


def sheet(
    game: str,
    /,
    out: Path | None = None,
    kinds: Path | None = None,
    frames: int = 300,
    search_steps: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Draw a game's sprites in groups, to sort them into play, display and decoration, or to check how they are sorted.

    Args:
        game: An ALE game.
        out: The PNG to write; by default GAME-sprites.png, numbered if that exists.
        kinds: A file of rules, in place of the game's own.
        frames: The steps to look at: half from random play, and half from a searched route.
        search_steps: Spent on finding that route; 20 a frame by default.
        seed: Fixes the play.
        overwrite: Replace the file that --out names.
    """
    game, settings = resolve_game(game), PlaySettings(frames=frames, search_steps=search_steps, seed=seed)
    path, rules = picture_path(out, f"{game.lower()}-sprites", overwrite), Kinds.of(game, kinds)
    write_picture(path, contact_sheet(moments(game, settings), rules))
    print(f"Saved {path}")
