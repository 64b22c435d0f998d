"""The output folder of a training run, which resumes after a kill and gets its results only when they are whole."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors

from ocperception.formats.files import flatten, read_manifest, remove_partials, write_json
from ocperception.formats.fingerprints import Fingerprinted, file_fingerprint, visible_files
from ocperception.formats.outputs import OutputExists, check_output
from ocperception.formats.paths import user_path
from ocperception.formats.store import KINDS, remove_unused_weights
from ocperception.formats.upgrades.run import DEFAULTS_EDITION, upgrade_settings
from ocperception.runs.locks import lock_output

FORMAT_VERSION = 1
_CONTENT = "'s content"


@dataclass(frozen=True)
class RunFolder:
    work: Path
    """Holds all that an unfinished run needs; removed when the run ends well."""
    logs: Path

    @classmethod
    def inside(cls, out: Path, kind: str) -> "RunFolder":
        return cls(out / f"unfinished-{kind}", out / "tensorboard" / f"unfinished-{kind}")

    @property
    def record(self) -> Path:
        return self.work / "run.json"

    @property
    def checkpoint(self) -> Path:
        return self.work / "checkpoint.safetensors"

    @property
    def results(self) -> Path:
        """Write the finished files here. They move to the output folder when the run ends well."""
        return self.work / "results"

    def read_record(self) -> dict[str, Any]:
        return read_manifest(self.record, FORMAT_VERSION) if self.record.exists() else {}

    def give_up(self) -> None:
        """Its settings lead nowhere, so let a run with others take its place unasked."""
        write_json(self.record, self.read_record() | {"given_up": True})

    @contextmanager
    def giving_up_on(self, fault: type[Exception]) -> Iterator[None]:
        try:
            yield
        except fault:
            self.give_up()
            raise


@contextmanager
def open_run(
    out: Path, kind: str, settings: dict[str, Any], overwrite: bool, files: Sequence[str] = ()
) -> Iterator[RunFolder]:
    """Start the run that makes a `kind` of result in `out`, or resume the one with these settings.

    Args:
        kind: Such as "bundle" or "agent".
        settings: JSON values, or `Fingerprinted` ones, in nested dicts.
        overwrite: Replace a run that is damaged or has other settings, and files that are in the way. Those stay until
            the new ones are ready.
        files: What it will write in `run.results` besides a manifest, so that a refusal comes before the work.
    """
    out, files = user_path(out), [f"{kind}.json", *files] if kind in KINDS else files
    run, is_new, bad_input = RunFolder.inside(out, kind), not out.exists(), False
    check_output(out, files, overwrite or run.record.exists())
    try:
        with lock_output(out):
            _start(run, out, _recordable(settings), files, overwrite)
            try:
                yield run
            except (ValueError, FileNotFoundError):
                # A mended input should not need --overwrite.
                if bad_input := not any(run.work.glob("*.safetensors")):
                    _remove(run)
                raise
            _finish(run, out, kind, files, overwrite)
    finally:
        if bad_input and is_new and not any(out.iterdir()):
            out.rmdir()


def _start(run: RunFolder, out: Path, wanted: dict[str, Any], files: Sequence[str], overwrite: bool) -> None:
    """Record the settings, clearing away a run that cannot be resumed if that is allowed."""
    damaged = next(
        (path for path in run.work.rglob("*") if _is_damaged(path) and run.results not in path.parents), None
    )
    record = {} if damaged else run.read_record()
    stored = upgrade_settings(record.get("settings", {}), wanted)
    # Settings that a later release adds do not stop a run from resuming, and nor does moving an input.
    changes = [
        f"{key}: {old}, now {wanted.get(key)}"
        for key, old in stored.items()
        if wanted.get(key) != old and not stored.get(key + _CONTENT)
    ]
    _check_files(out, files, {} if changes else record, overwrite)  # Leave to replace a file holds for one command.
    if not (overwrite or record.get("given_up")):
        if damaged:
            raise OutputExists(f"{damaged} is cut off or altered, so its run cannot resume.")
        if changes:
            raise OutputExists(
                f"{out} holds an unfinished run with other settings ({'; '.join(changes)}); repeat those to resume it."
            )
        if not record and any(run.work.glob("[!.]*")):
            raise OutputExists(f"{run.work} holds files that are not those of a run.")
    if changes or not record:
        _remove(run)
        record = {"defaults": DEFAULTS_EDITION}
    shutil.rmtree(run.results, ignore_errors=True)
    if overwrite:  # It holds after a kill, but only for the files as they are now.
        record["replaces"] = {name: file_fingerprint(out / name) for name in files if (out / name).exists()}
    write_json(run.record, record | {"format_version": FORMAT_VERSION, "settings": wanted})


def _check_files(out: Path, names: Sequence[str], record: dict[str, Any], overwrite: bool) -> None:
    """Files that the run wrote itself, or was allowed to replace, are not in its way."""

    def is_free(name: str) -> bool:
        known = (record.get(group, {}).get(name) for group in ("replaces", "wrote"))
        return (out / name).is_file() and file_fingerprint(out / name) in known

    check_output(out, [name for name in names if not is_free(name)], overwrite)


def _finish(run: RunFolder, out: Path, kind: str, files: Sequence[str], overwrite: bool) -> None:
    """Manifests move last, so that a kill leaves the earlier bundle or agent whole, or the new one."""
    manifests = [f"{own}.json" for own in KINDS]
    results = visible_files(run.results) if run.results.exists() else []
    record, wrote = run.read_record(), {path.name: file_fingerprint(path) for path in results}
    _check_files(out, list(wrote), record | {"wrote": wrote}, overwrite)  # Some may have come during the run.
    replaces = record.get("replaces", {})
    if f"{kind}.json" in replaces:
        shutil.rmtree(run.logs.with_name(kind), ignore_errors=True)
    write_json(run.record, record | {"wrote": wrote, "replaces": record.get("wrote", {}) | replaces})
    for path in sorted(results, key=lambda path: (path.name in manifests, path.name == f"{kind}.json")):
        path.replace(out / path.name)
    for name in replaces.keys() - wrote.keys():  # What describes the earlier result must not pass for the new one's.
        if wrote and (out / name).is_file() and file_fingerprint(out / name) == replaces[name]:
            (out / name).unlink()
    for own in KINDS:
        if f"{own}.json" in wrote:
            remove_unused_weights(out, own, overwrite or f"{own}.json" in replaces)
    for name in files:
        remove_partials(out, name)
    if run.logs.exists():
        shutil.copytree(run.logs, run.logs.with_name(kind), dirs_exist_ok=True)
    _remove(run)


def _remove(run: RunFolder) -> None:
    """The record goes last: a checkpoint that outlived it would pass for the next run's."""
    shutil.rmtree(run.logs, ignore_errors=True)
    for path in sorted(run.work.glob("*"), key=run.record.__eq__):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.rmtree(run.work, ignore_errors=True)


def _is_damaged(path: Path) -> bool:
    try:
        if path.suffix == ".json" and path.exists():
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safetensors.safe_open(path, "numpy")
    except (ValueError, safetensors.SafetensorError):
        return True
    return False


def _recordable(settings: dict[str, Any]) -> dict[str, Any]:
    """Flat, and as JSON gives it back."""
    flat = flatten(settings)
    for key, value in list(flat.items()):
        if isinstance(value, Fingerprinted):
            flat |= {key: value.name, key + _CONTENT: value.fingerprint}
    return json.loads(json.dumps(flat))
