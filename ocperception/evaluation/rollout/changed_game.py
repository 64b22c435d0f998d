"""The game that a transfer is measured on, and what has to be watched while it is played."""

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from ocperception.core.warning import PerceptionWarning
from ocperception.envs.atari.inspection import AtariSetup, check_single_env
from ocperception.envs.foreign.ocatari import modifications


@dataclass(frozen=True, kw_only=True)
class Change:
    """The arguments of `evaluate_transfer` that change the game."""

    mode: int | None = None
    difficulty: int | None = None
    variant: str | Sequence[str] = ()
    env: gym.Env | str | None = None

    def __post_init__(self) -> None:
        if self.env is not None and (self.mode is not None or self.difficulty is not None or self.variant):
            raise ValueError("Pass either env, or mode, difficulty and variant. Set those on your env yourself.")

    @property
    def _variants(self) -> list[str]:
        return [self.variant] if isinstance(self.variant, str) else list(self.variant or ())

    @property
    def _numbers(self) -> dict[str, int]:
        return {name: own for name in ("mode", "difficulty") if (own := getattr(self, name)) is not None}

    @property
    def description(self) -> str:
        """Empty for the default game."""
        if self.env is not None:
            return " ".join([str(self.env), *(modifications(self.env) if isinstance(self.env, gym.Env) else ())])
        return ", ".join([f"{name}={own}" for name, own in self._numbers.items()] + self._variants)

    @contextmanager
    def frames(self, game: str, make: Callable[..., gym.Env]) -> Iterator[gym.Env]:
        """The env without objects, by default from `make`. It is closed afterwards, unless it is the caller's."""
        env = self.env
        if env is None:
            env = make(self._variants, **self._numbers)
        elif isinstance(env, str):
            try:
                env = gym.make(env)
            except (gym.error.Error, ModuleNotFoundError) as error:
                raise ValueError(f"Gymnasium cannot make {self.env}: {error}") from error
        with nullcontext() if env is self.env else closing(env):
            check_single_env(env)
            if (setup := AtariSetup.of(env)) is None or setup.game != game:
                played = "no ALE game, so it has no RAM twin" if setup is None else setup.game
                raise ValueError(f"env must play {game}, but it plays {played}")
            yield env


@contextmanager
def python_seeded(seed: int) -> Iterator[None]:
    """HackAtari's modifications draw from Python's own generator, which `reset` does not seed."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Fills a list with the `PerceptionWarning`s, whatever the filters say. At the end, the filters get their turn."""
    noted: list[Any] = []
    with warnings.catch_warnings():
        warnings.simplefilter("always", PerceptionWarning)
        show = warnings.showwarning

        def note(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if issubclass(category, PerceptionWarning):
                noted.append(str(message))
            else:
                show(message, category, *where, **more)

        warnings.showwarning = note
        yield noted
    for text in noted:
        warnings.warn(text, PerceptionWarning, stacklevel=3)
