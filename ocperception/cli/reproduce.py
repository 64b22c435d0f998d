"""`reproduce`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import tyro

from ocperception.cli.output import report
from ocperception.cli.sweep import RayOption, ray_address
from ocperception.evaluation.reports.plots import png
from ocperception.formats.files import write_atomically, write_json
from ocperception.formats.outputs import check_output
from ocperception.reproduction.figures import figures
from ocperception.reproduction.plan import Plan
from ocperception.reproduction.results import Results, run_plan
from ocperception.reproduction.tables import METRICS, all_tables, metric_table

_DEFAULT_PLAN = Plan()
_FIGURES = ("scores", "learning", "precision-recall", "few-shot", "pca", "tsne")
_FILES = ("results.md", "results.json", *(f"{name}.png" for name in _FIGURES))


def reproduce(
    out: Path = Path("runs/reproduction"),
    workers: int = 2,
    ray: RayOption = None,
    gpus: float = 0.0,
    overwrite: bool = False,
    json: bool = False,
    plan: Annotated[Plan, tyro.conf.arg(name="")] = _DEFAULT_PLAN,
) -> None:
    """Rerun the papers' experiments, and write their tables and figures. A restart skips the finished runs.

    Args:
        out: The folder for the data sets, the runs, results.md and its figures.
        workers: Runs at a time.
        ray: Run on Ray: on the cluster at ADDRESS, or without one, on a new local instance. Needs the ray extra.
        gpus: GPUs that Ray sets aside for each run.
        overwrite: Replace a results.md, results.json or figure that no earlier start wrote.
        json: Print every run's scores as JSON.
        plan: The grid.
    """
    check_output(out, _FILES, overwrite or _is_restart(out))
    results = run_plan(plan, out, workers=workers, ray_address=ray_address(ray, gpus), gpus=gpus)
    if results.runs:
        _write(results, out, json)
    if results.failures:
        raise ValueError("\n  ".join(["These runs failed. Repeat the command to try them again.", *results.failures]))


def _is_restart(out: Path) -> bool:
    """An earlier start's results grow with the runs that have finished since."""
    path = out / "results.json"
    return path.is_file() and re.match(rb'{\s*"plan": {.*"references":', path.read_bytes(), re.DOTALL) is not None


def _write(results: Results, out: Path, json: bool) -> None:
    write_json(out / "results.json", asdict(results))
    links = ""
    for name, figure in figures(results):
        write_atomically(out / f"{name}.png", png(figure))
        links += f"\n![{name}]({name}.png)\n"
    write_atomically(out / "results.md", f"# Results\n\n{all_tables(results)}\n## Figures\n{links}".encode())
    headlines = "".join(
        f"{METRICS[metric]}, with the paper's in brackets (its mean is of eight games):\n\n"
        f"{metric_table(results, 'relevant', metric)}\n\n"
        for metric in ("f_score", "ami")
    )
    report(asdict(results), f"{headlines}All tables and figures are in {out / 'results.md'}.", json)
