"""Fetches ALE's source, inserts our three calls, and compiles it into the user's cache.

ALE is under the GPL, so neither its source nor the build is ever committed or shipped.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path

from ocperception.formats.files import checksum, write_atomically

ALE_VERSION = "0.12.1"
_SOURCE_SHA256 = "c503d574c5983e1063b451201ccb779d935919c0f6bf116fb0f4f8aa4c86d249"
_INSERTED = {
    35: "namespace ale::stella { class TIA; } using Chip = const ale::stella::TIA&;"
    "void note_layers(Chip, int, int); void note_blank(Chip, const uint8_t*, int); void note_grey(Chip, int);",
    1767: "note_layers(*this, clocksToUpdate, clocksFromStartOfScanLine - HBLANK);",
    1783: "note_blank(*this, oldFramePointer, blanks);",
    1866: "note_grey(*this, (s - myYStart) * 160 + i);",
}
"""What goes after each of these lines of emucore/TIA.cxx. The checksum pins their numbers."""
_NOTES = Path(__file__).with_name("notes.cpp")


def library_path() -> Path:
    """Where the build lies. Another version of our lines gets another name."""
    version = checksum(repr((_SOURCE_SHA256, _INSERTED)).encode() + _NOTES.read_bytes())[:12]
    return user_cache_path("ocperception") / f"ale-layers-{version}.so"


def is_built() -> bool:
    return library_path().is_file()


def build() -> Path:
    """Does nothing if the build is there. It needs pip's index, a C++17 compiler (`CXX`) and zlib's headers."""
    if is_built():
        return library_path()
    if not shutil.which(compiler := os.environ.get("CXX", "c++")):
        raise FileNotFoundError(
            f"There is no C++ compiler {compiler!r}. Install one and zlib's headers (on Debian: apt install g++ "
            "zlib1g-dev), or name yours in CXX."
        )
    with tempfile.TemporaryDirectory() as scratch:
        source = _fetch(Path(scratch))
        _insert_calls(source / "emucore/TIA.cxx")
        write_atomically(library_path(), _compile(compiler, source).read_bytes())
    return library_path()


def _fetch(folder: Path) -> Path:
    (folder / "wanted.txt").write_text(f"ale-py=={ALE_VERSION} --hash=sha256:{_SOURCE_SHA256}\n")
    # pip reads the source's metadata. Left to itself, it would install ALE's build tools for that, and jax with them.
    options = ["--no-deps", "--no-binary=ale-py", "--no-build-isolation"]
    _run([sys.executable, "-m", "pip", "download", *options, "-r", "wanted.txt"], folder, "fetch ALE's source")
    with tarfile.open(folder / f"ale_py-{ALE_VERSION}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / f"ale_py-{ALE_VERSION}/src/ale"


def _insert_calls(chip: Path) -> None:
    lines = chip.read_bytes().splitlines(keepends=True)
    for number, call in _INSERTED.items():
        lines[number - 1] += f"{call}\n".encode()
    chip.write_bytes(b"".join(lines))


def _compile(compiler: str, source: Path) -> Path:
    """Two large units, of which only the one that runs every cycle is optimised: far quicker than ALE's own build."""
    hot = [source / f"emucore/{name}.cxx" for name in ("TIA", "M6502", "M6502Low", "M6502Hi", "M6532", "System")]
    hot.append(source / "environment/phosphor_blend.cpp")
    folders = (source / name for name in ("common", "emucore", "environment", "games"))
    rest = {path for folder in folders for path in folder.rglob("*.c[px][px]")} - set(hot)
    _write_unit(source / "hot.cpp", [*hot, _NOTES])
    _write_unit(source / "rest.cpp", [*sorted(rest), source / "ale_interface.cpp"])
    unguarded = source / "emucore/NullDev.hxx"  # Its guard ends too early for a unit of many files.
    unguarded.write_bytes(b"#pragma once\n" + unguarded.read_bytes())
    shutil.copy(source / "version.hpp.in", source / "version.hpp")
    common = [compiler, "-std=c++17", "-fPIC", "-w", "-DNDEBUG", "-I.", "-I.."]
    _run([*common, "-O3", "-fno-semantic-interposition", "-fno-access-control", "-c", "hot.cpp"], source, "compile ALE")
    _run([*common, "-shared", "hot.o", "rest.cpp", "-lz", "-pthread", "-o", "layers.so"], source, "compile ALE")
    return source / "layers.so"


def _write_unit(path: Path, parts: Iterable[Path]) -> None:
    path.write_text("".join(f'#include "{part.as_posix()}"\n' for part in parts), encoding="utf-8")


def _run(command: list[str], folder: Path, purpose: str) -> None:
    without_cmake = os.environ | {"SKBUILD_WHEEL_CMAKE": "false"}
    done = subprocess.run(command, cwd=folder, env=without_cmake, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise OSError(f"Could not {purpose}. {' '.join(command)} ended with:\n{done.stderr[-2000:]}")
