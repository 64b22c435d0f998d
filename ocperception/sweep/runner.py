"""Runs jobs in processes of their own, and keeps each one's result."""

import functools
import multiprocessing
import os
import threading
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ocperception.core.checks import check_int
from ocperception.formats.files import blame, read_manifest, write_json
from ocperception.formats.outputs import OutputExists
from ocperception.formats.paths import user_path
from ocperception.formats.upgrades.sweep import upgrade_result

FORMAT_VERSION = 1
RESULT, LOG = "result.json", "log.txt"
ATTEMPTS = 3
"""For a job whose process is lost. One that raises an error would only raise it again."""

Work = Callable[[dict[str, Any], Path], Any]
"""From a job's settings and folder to JSON values. Workers must be able to import it, and it should resume."""


@dataclass(frozen=True)
class Job:
    name: str
    """Of its folder."""
    settings: dict[str, Any]
    """JSON values."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The fingerprints of the stored things that the settings name."""


@dataclass(frozen=True)
class Outcome:
    result: Any = None
    error: str | None = None


class WorkerLost(Exception):
    """The process that ran a job ended without an answer."""


def run_jobs(
    work: Work,
    jobs: Sequence[Job],
    out: Path,
    *,
    workers: int = 1,
    ray_address: str | None = None,
    gpus: float = 0.0,
    progress: bool = True,
) -> list[Outcome]:
    """Run each job that has no stored result in `out`, `workers` at a time. A failure does not stop the others.

    With `ray_address` ("local" starts an instance), they run on Ray, and every node must see `out`.
    """
    check_int("workers", workers, 1, 4096)
    out = user_path(out).resolve()
    outcomes = {job.name: outcome for job in jobs if (outcome := _stored(job, out)) is not None}
    waiting = [job for job in jobs if job.name not in outcomes]
    with ExitStack() as stack:
        launch: Callable[[Callable[[], Outcome]], Outcome] = _launch_locally
        if ray_address is not None and waiting:
            from ocperception.sweep.ray_launcher import ray_launcher

            launch = stack.enter_context(ray_launcher(ray_address, workers, gpus, WorkerLost))
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        names = {threads.submit(_persist, launch, work, job, out): job.name for job in waiting}
        done = len(outcomes)
        for future in tqdm(as_completed(names), "Sweep", len(jobs), initial=done, unit="run", disable=not progress):
            outcomes[names[future]] = future.result()
    return [outcomes[job.name] for job in jobs]


def read_result(folder: Path) -> dict[str, Any] | None:
    """The `settings`, `inputs` and `result` of the job in `folder`, if it has finished."""
    if not (path := folder / RESULT).exists():
        return None
    stored = upgrade_result(read_manifest(path, FORMAT_VERSION))
    with blame(path):
        return {name: stored[name] for name in ("settings", "inputs", "result")}


def _stored(job: Job, out: Path) -> Outcome | None:
    if (stored := read_result(out / job.name)) is None:
        return None
    path, settings = out / job.name / RESULT, stored["settings"]
    if settings != job.settings:
        others = {name: own for name, own in settings.items() if job.settings.get(name) != own} or settings
        raise FileExistsError(f"{path} is the result of other settings, {others}. Choose another folder.")
    if changed := [name for name, old in stored["inputs"].items() if job.inputs.get(name, old) != old]:
        raise FileExistsError(
            f"The {changed[0]} has changed since {path} was made. Choose another folder, or remove {path.parent}."
        )
    return Outcome(stored["result"])


def _persist(launch: Callable[[Callable[[], Outcome]], Outcome], work: Work, job: Job, out: Path) -> Outcome:
    for _ in range(ATTEMPTS):
        try:
            return launch(functools.partial(_attempt, work, job, out))
        except WorkerLost:
            if (outcome := _stored(job, out)) is not None:
                return outcome
    return Outcome(error=f"Its process was lost {ATTEMPTS} times, perhaps for lack of memory. Try fewer workers.")


def _launch_locally(task: Callable[[], Outcome]) -> Outcome:
    # A pool for each job, since one lost process breaks a whole pool.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        try:
            return pool.submit(task).result()
        except BrokenProcessPool as error:
            raise WorkerLost from error


def _end_with_parent() -> None:
    """An orphan would keep its run's lock, and so block a restart."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _attempt(work: Work, job: Job, out: Path) -> Outcome:
    folder = out / job.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / LOG).open("a", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
            try:
                result = work(job.settings, folder)
            except Exception:
                traceback.print_exc()
                raise
        stored = {"format_version": FORMAT_VERSION, "settings": job.settings, "inputs": job.inputs, "result": result}
        write_json(folder / RESULT, stored)
    except OutputExists as error:
        return Outcome(error=f"{error.cause} Move that away, or choose another folder.")
    except Exception as error:
        return Outcome(error=str(error) or repr(error))
    return Outcome(result)
