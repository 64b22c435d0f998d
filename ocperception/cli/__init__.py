"""The `ocperception` command: arguments in, one library call, a report out."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from ocperception import __version__
from ocperception.cli.commands import COMMANDS
from ocperception.cli.output import running
from ocperception.core.extras import needs, require_extra
from ocperception.kernels.interrupts import interruptible


def main(argv: list[str] | None = None) -> None:
    words = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot take every name of a class or a folder.
        sys.stdout.reconfigure(errors="backslashreplace")
    modules = list[str]()
    while words[:1] == ["--import"] and words[1:]:
        modules, words = [*modules, words[1]], words[2:]
    name = _command_name(words)
    try:
        for module in modules:
            sys.path += {""} - set(sys.path)  # The current folder, last, since one's own env usually lies there.
            importlib.import_module(module)
        if name is not None:
            run_command(words, modules)
        elif words == ["--version"]:
            print(__version__)
        elif not words or words[-1] in ("-h", "--help"):
            print(_usage(), flush=True)
            require_extra("tyro", "agents", "The command line")
        else:
            _stop(2, f"error: unknown command {' '.join(words[:2])!r}\n\n{_usage()}")
    except (ValueError, OSError, ModuleNotFoundError) as error:
        _stop(1, f"error: {error}")
    except MemoryError as error:
        _stop(1, f"error: out of memory. Choose smaller sizes. {error}")
    except KeyboardInterrupt:
        _stop(130, "\nInterrupted." + (" Repeat the command to resume." if name and COMMANDS[name].resumes else ""))


@interruptible
def run_command(words: list[str], imported: Sequence[str] = ()) -> None:
    """Run a known command, and let its errors through."""
    name = _command_name(words)
    assert name is not None
    command, purpose = COMMANDS[name], f"ocperception {name}"
    # Only around our own imports: a module that the user names may be missing too.
    with needs(command.extra, purpose):
        from ocperception.cli.parsing import call

        function = pkgutil.resolve_name(f"{__name__}.{command.function}")
    with running([*(word for module in imported for word in ("--import", module)), *words]):
        call(function, name, words[len(name.split()) :])


def _command_name(words: list[str]) -> str | None:
    return next((name for name in COMMANDS if name.split() == words[: len(name.split())]), None)


def _usage() -> str:
    rows = "\n".join(f"  {name:17}{command.summary}" for name, command in COMMANDS.items())
    notes = "Each command has --help. --import loads a module that registers envs."
    return f"usage: ocperception [--import MODULE] COMMAND [OPTIONS]\n\n{rows}\n\n{notes}"


def _stop(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise SystemExit(status)
