"""The output folder of a training run: resumed when it fits, never overwritten unasked."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from ocperception.core.files import read_manifest, write_json

FORMAT_VERSION = 1
_OVERWRITE = "pass --overwrite (overwrite=True in Python)"


@dataclass(frozen=True)
class RunFolder:
    work: Path
    """Holds all that an unfinished run needs; removed when the run ends well."""
    logs: Path

    @classmethod
    def inside(cls, out: Path, kind: str) -> "RunFolder":
        return cls(out / f"unfinished-{kind}", out / "tensorboard" / kind)

    @property
    def record(self) -> Path:
        return self.work / "run.json"

    @property
    def checkpoint(self) -> Path:
        return self.work / "checkpoint.safetensors"


def check_output(out: Path, kind: str, overwrite: bool) -> None:
    """Refuse a file, or a folder with a finished result. For callers that work before they open the run."""
    if out.exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file; choose a folder for the output")
    if (out / f"{kind}.json").exists() and not overwrite and not RunFolder.inside(out, kind).record.exists():
        raise FileExistsError(f"{out} already holds a trained {kind}. Choose another folder, or {_OVERWRITE}.")


@contextmanager
def open_run(out: Path, kind: str, settings: dict[str, Any], overwrite: bool) -> Iterator[RunFolder]:
    """Start or resume the run that makes `out/<kind>.json`. A run with the same settings always resumes.

    `overwrite` lets it replace a run with other settings, or a finished result, which stays until the new one is ready.
    """
    check_output(out, kind, overwrite)
    run, is_new, refused = RunFolder.inside(out, kind), not out.exists(), False
    out.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / f".{kind}.lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(f"Another process is training in {out}. Wait for it, or choose another folder.") from None
    try:
        wanted = _flatten(json.loads(json.dumps(settings)))
        stored = read_manifest(run.record, FORMAT_VERSION)["settings"] if run.record.exists() else None
        # Settings that a later release adds do not stop a run from resuming.
        changes = [
            f"{key}: {old}, now {wanted.get(key)}" for key, old in (stored or {}).items() if wanted.get(key) != old
        ]
        if changes and not overwrite:
            raise FileExistsError(
                f"{out} holds an unfinished run with other settings ({'; '.join(changes)}). "
                f"Repeat its settings to resume it, or {_OVERWRITE} to start again."
            )
        if stored is None or changes:
            if overwrite:
                shutil.rmtree(run.work, ignore_errors=True)
                shutil.rmtree(run.logs, ignore_errors=True)
            write_json(run.record, {"format_version": FORMAT_VERSION, "settings": wanted})
        try:
            yield run
        except (ValueError, FileNotFoundError):
            # The input was at fault, so a mended one should not need --overwrite.
            if refused := not any(run.work.glob("*.safetensors")):
                shutil.rmtree(run.work)
            raise
        shutil.rmtree(run.work)
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        if refused and is_new and not any(out.iterdir()):
            out.rmdir()


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in settings.items():
        flat.update(_flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value})
    return flat
