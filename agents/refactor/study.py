"""From a task's name to a student and its report: teacher, demonstrations, detector, students, tests."""

import os
import time
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ocperception.agents.refactor.arms import FAULTS, NO_FAULTS, STUDENT, Arm, School, choose_arms
from ocperception.agents.refactor.atari import SlotGraphs, atari_task
from ocperception.agents.refactor.backgrounds import BackgroundSwap
from ocperception.agents.refactor.proposals import count_matches, learn_proposer
from ocperception.agents.refactor.recipes import Recipe, recipe_for
from ocperception.agents.refactor.reinforcement import Algorithm
from ocperception.agents.refactor.report import save_report
from ocperception.agents.refactor.student import Student
from ocperception.agents.refactor.tasks import Actor, EnvTask, Task, Views, pixel_task
from ocperception.agents.refactor.teachers import as_teacher, scripted_teacher
from ocperception.agents.saved import Agent, load_agent
from ocperception.agents.tasks.pictures import MAX_PICTURES
from ocperception.core.checks import check_int, require_extra
from ocperception.core.files import checksum, write_atomically
from ocperception.core.fingerprints import file_fingerprint, visible_files
from ocperception.core.games import name_key
from ocperception.core.paths import user_path
from ocperception.envs.inspection import is_ale_game, resolve_game
from ocperception.evaluation.episodes import HELD_OUT_SEED, Episode, summarize
from ocperception.perception.bundle import load_bundle
from ocperception.training.checkpoint import load_checkpoint, save_checkpoint
from ocperception.training.isolation import isolated
from ocperception.training.run_folder import Input, open_run

PIXEL_TASKS = ("FallingDigit", "Forager", "MultiMNIST", "BigFish")
_COMPARED = 200


def task_name(name: str) -> str:
    known = {name_key(task): task for task in PIXEL_TASKS}
    if (key := name_key(name.removeprefix("ocperception/"))) in known:
        return known[key]
    if name_key(name) == "pacman" or not is_ale_game(name):
        raise ValueError(
            f"Unknown task {name!r}. Choose {', '.join(PIXEL_TASKS)}, or an ALE game such as Carnival. "
            "Forager stands in for the paper's dot-collecting task."
        )
    return resolve_game(name)


def refactor(
    task: str,
    out: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    teacher: Any = None,
    background: str | None = None,
    digits: str | None = None,
    bundle: str | None = None,
    baselines: bool = True,
    robustness: bool = False,
    rl: Algorithm | None = None,
    rl_steps: int = 30_000,
    seed: int = 0,
    threads: int = 1,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> dict[str, Any]:
    """Train a GNN student, save it in `out` with a report, and return the report. The same call resumes a run.

    `teacher` is an SB3 agent, a saved agent's folder, or a function of the observation. By default it is the task's
    script, or an Atari game's shipped agent.
    """
    require_extra("torch_geometric", "gnn", "A GNN student")
    name, folder = task_name(task), user_path(out)
    recipe = recipe or recipe_for(name)
    check_int("seed", seed, 0, HELD_OUT_SEED - 1)
    check_int("threads", threads, 1, 1024)
    check_int("rl_steps", rl_steps, 1, 10**10)
    options = {key: value for key, value in (("background", background), ("digits", digits)) if value is not None}
    own, teacher_input = _open_task(name, teacher, options, bundle)
    teacher_name = teacher_input.name
    if (rl and name == "MultiMNIST") or rl not in (None, "dqn", "ppo"):
        raise ValueError(f"rl must be dqn or ppo, and needs a task with actions; got {rl!r} for {name}")
    if robustness and name not in PIXEL_TASKS:
        raise ValueError(
            "The robustness study needs a detector's proposals. In Atari games, false objects are always tested."
        )
    if recipe.detector is not None:
        recipe = replace(recipe, detector=replace(recipe.detector, seed=seed))
    settings = {
        "task": name,
        "teacher": teacher_name,
        "seed": seed,
        "bundle": bundle,
        "recipe": asdict(recipe),
        "background": background,
        "digits": digits,
        "robustness": robustness,
        "rl_steps": rl_steps if rl else None,
    }
    inputs = {"teacher": teacher_input, "background": _pictures_input(background), "digits": _pictures_input(digits)}
    if name not in PIXEL_TASKS:
        inputs["bundle"] = Input(bundle, load_bundle(bundle or f"ALE/{name}-v5", device="cpu").fingerprint)
    with open_run(folder, "agent", settings | inputs, overwrite) as run, isolated(seed, threads):
        views, targets = own.demonstrate(recipe, seed)
        _check_same_lessons(run.work, targets)
        proposer: Any
        if name in PIXEL_TASKS:
            proposer = learn_proposer(name, views.observations, name == "MultiMNIST", recipe, run, threads, progress)
            if recipe.swap_backgrounds:
                swap = BackgroundSwap(views.observations.shape[1], recipe.swap_backgrounds)
                swap.in_frames(views.observations, np.random.default_rng(seed))
        else:
            with closing(own.make(0)) as env:  # type: ignore[attr-defined]
                proposer = SlotGraphs(env.schema)
        school = School(own, recipe, views, targets, proposer, FAULTS["25 false"].false * robustness)
        torch.manual_seed(seed)
        _ = school.graphs  # Now, so that a resumed run draws the same spare proposals.
        rows = _references(own, targets.shape[1], recipe.episodes, teacher_name)
        for arm in choose_arms(recipe, baselines, robustness, rl):
            path = run.work / f"{arm.title.replace('%', '')}.safetensors"
            if not path.exists():
                torch.manual_seed(seed)
                save_checkpoint(path, _run_arm(school, arm, robustness, rl_steps, seed, progress))
            rows.append(load_checkpoint(path)["row"])
        network: Any = school.build(STUDENT)
        network.load_state_dict(load_checkpoint(run.work / f"{STUDENT.title}.safetensors")["weights"])
        report = settings | {"command": command, "axis": own.axis, "tests": list(own.tests), "rows": rows}
        Student(name, proposer, network.eval(), settings | {"command": command}).save(folder, overwrite=True)
        save_report(report, folder)
    return report


def _open_task(name: str, teacher: Any, options: dict[str, Any], bundle: str | None) -> tuple[Task, Input]:
    if name not in PIXEL_TASKS:
        if options:
            raise ValueError(f"{name} has no {' or '.join(options)} to choose. Leave it out.")
        teacher = f"ALE/{name}-v5" if teacher is None else teacher
    elif bundle is not None or (name == "MultiMNIST" and teacher is not None):
        raise ValueError("bundle applies to Atari games only, and Multi-MNIST's sums need no teacher. Leave it out.")
    if teacher is None:
        return pixel_task(name, scripted_teacher, options), Input("script", "script")
    is_stored = isinstance(teacher, str | os.PathLike)
    player = load_agent(teacher) if is_stored else teacher
    if getattr(player, "game", name) != name:
        raise ValueError(f"The teacher plays {player.game}, not {name}")
    teach = as_teacher(player)
    task = pixel_task(name, teach, options) if name in PIXEL_TASKS else atari_task(name, bundle, teach)
    if isinstance(player, Agent):
        with closing(task.make(None)) as env:  # type: ignore[attr-defined]
            player.check_env(env)
    title = os.fspath(teacher) if is_stored else getattr(teacher, "__name__", type(teacher).__name__)
    return task, Input(title, getattr(player, "fingerprint", title))


def _pictures_input(choice: str | None) -> Input:
    if choice is None or choice in ("black", "photo") or not (folder := user_path(choice)).is_dir():
        return Input(choice, choice)
    return Input(choice, file_fingerprint(*visible_files(folder)[:MAX_PICTURES]))


def _check_same_lessons(work: Path, targets: np.ndarray) -> None:
    """For teachers that have no fingerprint, such as functions."""
    path, lessons = work / "lessons.txt", checksum(targets[:_COMPARED].argmax(axis=1).tobytes())
    if path.exists() and path.read_text() != lessons:
        raise FileExistsError(f"The unfinished run had another teacher. Bring that one back, or remove {work}.")
    write_atomically(path, lessons.encode())


def _scores(task: Task, actor: Actor, test: Any, episodes: int) -> dict[str, Any]:
    summary = summarize([Episode(score, 0, False) for score in task.score(actor, test, episodes)])
    return {key: summary[key] for key in ("mean", "std", "ci95")}


def _references(task: Task, actions: int, episodes: int, teacher: str) -> list[dict[str, Any]]:
    if not isinstance(task, EnvTask):
        return []
    rng = np.random.default_rng(0)
    actors: dict[str, Actor] = {
        "Scripted teacher" if teacher == "script" else "Teacher": task.teach,
        "Random": lambda views: rng.random((len(views.observations), actions)),
    }
    return [
        {"title": title, "scores": [_scores(task, actor, test, episodes) for test in task.tests]}
        for title, actor in actors.items()
    ]


def _run_arm(school: School, arm: Arm, robustness: bool, rl_steps: int, seed: int, progress: bool) -> dict[str, Any]:
    task, episodes, began = school.task, school.recipe.episodes, time.process_time()
    network = school.teach(arm, progress) if arm.algorithm is None else school.reinforce(arm, rl_steps, seed, progress)
    row: dict[str, Any] = {"title": arm.title, "cpu_minutes": (time.process_time() - began) / 60, "scores": []}
    for test in task.tests:
        matches, actor = np.zeros(3, int), school.actor(arm, network, NO_FAULTS)

        @torch.no_grad()
        def counting(views: Views, matches: np.ndarray = matches) -> np.ndarray:
            graphs = school.look(arm, views, NO_FAULTS)
            matches += count_matches(graphs, views)
            return network(graphs).numpy()

        counts = arm == STUDENT and school.recipe.detector is not None
        row["scores"].append(_scores(task, counting if counts else actor, test, episodes))
        if counts:
            row["scores"][-1] |= {"recall": matches[0] / matches[1], "precision": matches[0] / max(matches[2], 1)}
    if robustness and arm.network == "gnn" and arm.data_parameters is None:
        row["faults_in_play"] = {
            name: _scores(task, school.actor(arm, network, faults), task.tests[-1], episodes)
            for name, faults in FAULTS.items()
            if arm.faults in (NO_FAULTS, faults)
        }
    return {"row": row, "weights": network.state_dict() if arm == STUDENT else {}}
