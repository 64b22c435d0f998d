"""The output folder of a training run: resumed when it fits, never overwritten unasked."""

import json
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ocperception.formats.files import read_manifest, write_json
from ocperception.runs.locks import locked
from ocperception.formats.paths import user_path

FORMAT_VERSION = 1
_OVERWRITE = "pass --overwrite (overwrite=True in Python)"
_CONTENT = "'s content"
_DEFAULTS_EDITION = 2


@dataclass(frozen=True)
class Input:
    """A setting that names something stored. A run knows it by its content; older runs recorded the name alone."""

    name: Any
    fingerprint: str | None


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
    def first_release_settings(self) -> dict[str, Any]:
        """Those of an unfinished run that the first release began, flat. Some defaults have changed since."""
        record = read_manifest(self.record, FORMAT_VERSION) if self.record.exists() else {}
        return {} if "defaults" in record or record.get("given_up") else record.get("settings", {})

    def first_release_began(self, settings: dict[str, Any]) -> bool:
        """Whether there is such a run, and it agrees with these settings."""
        begun, wanted = self.first_release_settings, _recordable(_flatten(settings))
        return bool(begun) and all(begun.get(key, own) == own for key, own in wanted.items())

    @property
    def checkpoint(self) -> Path:
        return self.work / "checkpoint.safetensors"

    @property
    def waiting_logs(self) -> Path:
        """Where a run logs while a finished result still owns `logs`."""
        return self.logs.with_name(self.work.name)

    def give_up(self) -> None:
        """Its settings lead nowhere, so let a run with others take its place unasked."""
        write_json(self.record, read_manifest(self.record, FORMAT_VERSION) | {"given_up": True})


def check_output(out: Path, kind: str, overwrite: bool) -> None:
    """Refuse a file, or a folder with a finished result. For callers that work before they open the run."""
    out = user_path(out)
    if out.exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file; choose a folder for the output")
    if (out / f"{kind}.json").exists() and not overwrite and not RunFolder.inside(out, kind).record.exists():
        raise FileExistsError(f"{out} already holds a trained {kind}. Choose another folder, or {_OVERWRITE}.")


def lock_output(out: Path, kind: str) -> AbstractContextManager[None]:
    """For all that changes `out/<kind>.json`."""
    return locked(out, kind, f"Another process is training in {out}. Wait for it, or choose another folder.")


@contextmanager
def open_run(out: Path, kind: str, settings: dict[str, Any], overwrite: bool) -> Iterator[RunFolder]:
    """Start or resume the run that makes `out/<kind>.json`. A run with the same settings always resumes.

    `overwrite` lets it replace a run with other settings, or a finished result, which stays, with its logs, until the
    new one is ready.
    """
    out = user_path(out)
    check_output(out, kind, overwrite)
    run, is_new, refused = RunFolder.inside(out, kind), not out.exists(), False
    try:
        with lock_output(out, kind):
            logs = _start(out, kind, _flatten(settings), overwrite)
            try:
                yield replace(run, logs=logs)
            except (ValueError, FileNotFoundError):
                # The input was at fault, so a mended one should not need --overwrite.
                if refused := not any(run.work.glob("*.safetensors")):
                    shutil.rmtree(run.work)
                    shutil.rmtree(run.waiting_logs, ignore_errors=True)
                raise
            if logs != run.logs:
                shutil.rmtree(run.logs, ignore_errors=True)
                logs.rename(run.logs)
            shutil.rmtree(run.work)
    finally:
        if refused and is_new and not any(out.iterdir()):
            out.rmdir()


def _start(out: Path, kind: str, settings: dict[str, Any], overwrite: bool) -> Path:
    """Record the settings, clearing away a run with others if that is allowed. Returns the folder for the logs."""
    run, wanted = RunFolder.inside(out, kind), _recordable(settings)
    record = read_manifest(run.record, FORMAT_VERSION) if run.record.exists() else {}
    stored = record.get("settings", {})
    # Settings that a later release adds do not stop a run from resuming, and nor does moving an input.
    changes = [
        f"{key}: {old}, now {wanted.get(key)}"
        for key, old in stored.items()
        if wanted.get(key) != old and not stored.get(key + _CONTENT)
    ]
    overwrite = overwrite or record.get("given_up", False)
    if changes and not overwrite:
        raise FileExistsError(
            f"{out} holds an unfinished run with other settings ({'; '.join(changes)}). "
            f"Repeat its settings to resume it, or {_OVERWRITE} to start again."
        )
    if overwrite and (changes or not record):
        # The record goes last: a checkpoint that outlived it would pass for the next run's.
        for stale in sorted(run.work.glob("*"), key=run.record.__eq__):
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
        replaces_unfinished_logs = record and not run.waiting_logs.exists()
        shutil.rmtree(run.logs if replaces_unfinished_logs else run.waiting_logs, ignore_errors=True)
        if run.logs.exists():
            run.waiting_logs.mkdir()
    if wanted != stored or not record:
        edition = {"defaults": _DEFAULTS_EDITION} if changes or not record or "defaults" in record else {}
        write_json(run.record, {"format_version": FORMAT_VERSION, "settings": wanted} | edition)
    return run.waiting_logs if run.waiting_logs.exists() else run.logs


def _recordable(settings: dict[str, Any]) -> dict[str, Any]:
    inputs = {key: value for key, value in settings.items() if isinstance(value, Input)}
    names = {key: own.name for key, own in inputs.items()}
    contents = {key + _CONTENT: own.fingerprint for key, own in inputs.items()}
    return json.loads(json.dumps(settings | names | contents))


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in settings.items():
        flat.update(_flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value})
    return flat
