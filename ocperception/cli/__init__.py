"""The `ocperception` command: arguments in, one library call, a report out."""

import functools
import importlib
import inspect
import io
import sys
from pathlib import Path

import tyro

from ocperception import __version__
from ocperception.formats.paths import user_path
from ocperception.kernels.interrupts import interruptible

# Each command's module is imported only when it runs, since some need torch.
_COMMANDS = {
    "demo": ("play", "demo", "watch a shipped agent play from pixels, as a GIF"),
    "list": ("listing", "list_shipped", "show the shipped bundles and agents"),
    "learn": ("learn", "learn", "learn a game's objects and learn to play it, from pixels alone, in minutes"),
    "atari100k": ("learn", "atari100k", "run learn on the Atari-100k benchmark, beside published results"),
    "collect": ("detector", "collect", "record a data set"),
    "train": ("detector", "train", "learn the objects of a game, an env or a recording, and write a bundle"),
    "train-games": (
        "train_games",
        "train_games",
        "train a small bundle for each of many games, as the shipped ones were",
    ),
    "classes": ("bundles", "classes", "rename, merge or ignore a bundle's classes, and size their slots"),
    "adapt": ("bundles", "adapt", "fit a bundle to changed looks or another mode, with the same schema"),
    "evaluate": ("detector", "evaluate", "score a bundle on held-out frames"),
    "record": ("play", "record", "record a GIF of play with the objects drawn"),
    "bench": ("bench", "bench", "time the wrappers against the bare env"),
    "agent train": ("agent", "train", "train an agent on object vectors"),
    "agent transfer": ("transfer", "transfer", "compare an agent on RAM and on pixels"),
    "agent concepts": ("concepts", "concepts", "list the concepts that an agent reads, or print its rules"),
    "agent explain": ("concepts", "explain", "step through an agent's decisions, and find the classes that it needs"),
    "agent distill": ("concepts", "distill", "turn an agent into a few readable rules"),
    "refactor": ("refactor", "refactor", "distil a teacher into a GNN over objects"),
    "reproduce": ("reproduce", "reproduce", "rerun the papers' experiments, with their figures beside ours"),
    "sweep": ("sweep", "sweep", "run a command over games, seeds and settings, locally or on Ray"),
}


_TYPES = tyro.constructors.ConstructorRegistry()


@_TYPES.primitive_rule
def _paths(option: tyro.constructors.PrimitiveTypeInfo) -> tyro.constructors.PrimitiveConstructorSpec[Path] | None:
    if option.type is not Path:
        return None
    return tyro.constructors.PrimitiveConstructorSpec(
        nargs=1,
        metavar="PATH",
        instance_from_str=lambda words: user_path(words[0]),
        is_instance=lambda value: isinstance(value, Path),
        str_from_instance=lambda path: [str(path)],
    )


def _usage() -> str:
    rows = "\n".join(f"  {name:16}{summary}" for name, (_, _, summary) in _COMMANDS.items())
    return f"usage: ocperception COMMAND [OPTIONS]\n\n{rows}\n\nEach command has --help."


def _command_name(words: list[str]) -> str | None:
    return next((name for name in _COMMANDS if name.split() == words[: len(name.split())]), None)


@interruptible
def run_command(words: list[str]) -> None:
    """Run a known command, and let its errors through."""
    name = _command_name(words)
    assert name is not None
    module, function, _ = _COMMANDS[name]
    command = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    arguments = words[len(name.split()) :]
    if "typed_flags" in inspect.signature(command).parameters:
        # The parser cannot tell a flag that was left out from one that repeats its default.
        flags = {word[2:].partition("=")[0].replace("-", "_") for word in arguments if word.startswith("--")}
        command = functools.partial(command, typed_flags=frozenset(flags))
    config = (tyro.conf.FlagCreatePairsOff,)
    tyro.cli(command, prog=f"ocperception {name}", args=arguments, config=config, registry=_TYPES)


def main(argv: list[str] | None = None) -> None:
    words = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot take every name of a class or a folder.
        sys.stdout.reconfigure(errors="backslashreplace")
    name = _command_name(words)
    if name is None:
        if words not in ([], ["--version"]) and words[-1] not in ("-h", "--help"):
            print(f"error: unknown command {' '.join(words[:2])!r}\n\n{_usage()}", file=sys.stderr)
            raise SystemExit(2)
        print(__version__ if words == ["--version"] else _usage())
        return
    try:
        run_command(words)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from error
    except MemoryError as error:
        print(f"error: out of memory. Choose smaller sizes. {error}", file=sys.stderr)
        raise SystemExit(1) from error
    except KeyboardInterrupt:
        hint = (
            " Repeat the command to resume."
            if name.endswith(("train", "train-games", "learn", "atari100k", "adapt", "refactor", "reproduce", "sweep"))
            else ""
        )
        print(f"\nInterrupted.{hint}", file=sys.stderr)
        raise SystemExit(130) from None
