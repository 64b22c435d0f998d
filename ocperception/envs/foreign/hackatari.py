"""Makes HackAtari's variants of a game, and keeps that package from hiding our warnings."""

import importlib
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium as gym

from ocperception.core.extras import require_extra

_IGNORE_ALL = ("ignore", None, UserWarning, None, 0)
"""The filter that `import hackatari` installs for the whole process."""


def make_hackatari(game: str, variants: Sequence[str], **kwargs: Any) -> gym.Env:
    """A HackAtari env that gives RGB frames. A name that HackAtari would pass over in silence is refused.

    Args:
        game: As ALE spells it.
        variants: HackAtari's modifications, such as `["lazy_enemy"]`.
        **kwargs: For `gym.make`.
    """
    require_extra("hackatari", "hackatari", "A game's variant")
    with warnings.catch_warnings():  # Takes back the filters that the import installs.
        from hackatari import HackAtari
    try:
        module = importlib.import_module(f"hackatari.games.{game.lower()}")
    except ModuleNotFoundError:
        raise ValueError(f"HackAtari has no variants of {game}. Try another mode or difficulty.") from None

    def is_known(name: str) -> bool:
        return any(module.modif_funcs(None, [name]))

    for name in variants:
        if not is_known(name):
            known = ", ".join(filter(is_known, dir(module.GameModifications)))
            raise ValueError(f"HackAtari has no variant {name!r} of {game}. Among those that it has are {known}.")
    # A list of its own, since OCAtari appends to its default one.
    return HackAtari(f"ALE/{game}-v5", list(variants), obs_mode="ori", create_buffer_stacks=[], **kwargs)


def let_through(category: type[Warning], text: str = "") -> None:
    """Exempt a warning of ours from HackAtari's filter. The user's own filters still apply, unless they equal that one.

    Args:
        category: The warning's class.
        text: How its message starts.
    """
    filters: Any = warnings.filters
    if "hackatari" not in sys.modules or _IGNORE_ALL not in filters:
        return
    place = filters.index(_IGNORE_ALL)
    hidden = (own for own in filters[place + 1 :] if issubclass(category, own[2]) and not (own[1] or own[3]))
    entry = (next(hidden, ("default",))[0], re.compile(re.escape(text)) if text else None, category, None, 0)
    if entry not in filters[:place]:
        filters.insert(place, entry)
