"""Folders that hold a manifest and its weights: bundles and agents, shipped or the user's own."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ocperception import pretrained
from ocperception.core.games import name_key
from ocperception.formats.files import blame, checksum, read_verified, remove_partials, write_atomically, write_json
from ocperception.formats.outputs import check_output
from ocperception.formats.paths import user_path

KINDS = ("bundle", "agent")


def shipped(kind: str) -> dict[str, Path]:
    """The shipped folders that hold a `kind` ("bundle" or "agent"), by game."""
    return {path.parent.name: path.parent for path in sorted(Path(pretrained.__file__).parent.glob(f"*/{kind}.json"))}


def is_shipped(folder: Path) -> bool:
    return folder.resolve().is_relative_to(Path(pretrained.__file__).resolve().parent)


def find_folder(name_or_folder: str | os.PathLike[str], kind: str, train_command: str) -> Path:
    """A bare string names a shipped game if there is one; all else is a folder."""
    text, path = os.fspath(name_or_folder), user_path(name_or_folder)
    is_name = isinstance(name_or_folder, str) and (text.startswith("ALE/") or not {"/", os.sep} & set(text))
    own = (path / f"{kind}.json").is_file()
    games = shipped(kind)
    for game, folder in games.items():
        if is_name and name_key(game) == name_key(text):
            if own and path.resolve() != folder.resolve():
                raise ValueError(
                    f"{text!r} names both a shipped {kind} and a folder here. "
                    f"Write './{text}' for the folder, or 'ALE/{game}-v5' for the shipped one."
                )
            return folder
    if own:
        return path
    if path.name == f"{kind}.json" and path.is_file():
        return path.parent
    if (path / f"unfinished-{kind}").is_dir():
        raise FileNotFoundError(f"The {kind} in {path} is not finished. Repeat its training command to resume it.")
    if is_name and not path.exists():
        game = text.removeprefix("ALE/").removesuffix("-v5")
        raise FileNotFoundError(
            f"No {kind} is shipped for {game!r} (there are: {', '.join(games)}), and no folder has that name. "
            f"Check the path, or, if this is an ALE game, run: {train_command.format(game=game.replace(' ', ''))}"
        )
    raise FileNotFoundError(
        f"{path / f'{kind}.json'} is missing. Name a folder made by: {train_command.format(game='GAME')}"
    )


def write_with_weights(folder: Path, kind: str, manifest: Mapping[str, Any], weights: bytes, overwrite: bool) -> None:
    """Weights are named by their checksum and the manifest goes last, so a crash leaves the old pair or the new."""
    folder = user_path(folder)
    check_output(folder, [f"{kind}.json"], overwrite)
    digest, has_replaced = checksum(weights), (folder / f"{kind}.json").exists()
    name = f"{kind}-{digest[:8]}.safetensors"
    write_atomically(folder / name, weights)
    write_json(folder / f"{kind}.json", {**manifest, "weights": {"file": name, "sha256": digest}})
    remove_unused_weights(folder, kind, has_replaced)


def remove_unused_weights(folder: Path, kind: str, has_replaced: bool) -> None:
    """Parts left by a kill, and a replaced result's weights, unless the user has kept a copy of its manifest."""
    any_weights = f"{kind}-{'[0-9a-f]' * 8}.safetensors"
    manifests = b"".join(path.read_bytes() for path in folder.glob("*.json*") if path.is_file())
    for path in folder.glob(any_weights):
        if has_replaced and path.name.encode() not in manifests:
            path.unlink()
    remove_partials(folder, any_weights)


def was_made_by(folder: Path, kind: str, command: str) -> bool:
    """Whether `command` made the result in `folder`. A job that was killed just after may then make it again."""
    path = folder / f"{kind}.json"
    with blame(path):
        return path.exists() and json.loads(path.read_bytes())["provenance"].get("command") == command


def read_weights(folder: Path, manifest: Mapping[str, Any]) -> bytes:
    name = manifest["weights"]["file"]
    if Path(name).name != name:
        raise ValueError(f"the weights must lie in the same folder; got {name!r}")
    return read_verified(folder / name, manifest["weights"]["sha256"])
