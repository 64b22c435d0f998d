"""From a task's name to a student and its report: teacher, demonstrations, detector, students, tests."""

import os
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ocperception.agents.refactor.presets import check_options, task_name
from ocperception.agents.refactor.recipes import recipe_for
from ocperception.agents.refactor.reinforcement import RlAlgorithm
from ocperception.agents.refactor.report import REPORT_FILES, save_report
from ocperception.agents.refactor.scoring import Scorer
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.agents.refactor.student import Student
from ocperception.agents.refactor.tasks import make_task
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.agents.refactor.teachers import as_teacher, learn_teacher
from ocperception.agents.refactor.trainer import VariantTrainer
from ocperception.agents.refactor.variants import FAULTS, NO_FAULTS, STUDENT, Variant, choose_variants
from ocperception.core.checks import check_choice, check_int
from ocperception.core.extras import require_extra
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.formats.files import checksum, write_atomically
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.formats.paths import user_path
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder, open_run

_COMPARED_TARGETS = 200
_TEACHER_FILE = "teacher.safetensors"


def refactor(
    task: str,
    out: str | os.PathLike[str],
    recipe: StudyRecipe | None = None,
    *,
    teacher: Any = None,
    teacher_steps: int | None = None,
    background: str | None = None,
    digits: str | None = None,
    bundle: str | None = None,
    baselines: bool = True,
    robustness: bool = False,
    rl: RlAlgorithm | None = None,
    rl_steps: int = 30_000,
    seed: int = 0,
    threads: int = 1,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> dict[str, Any]:
    """Train a GNN student, and save it with a report on it and its baselines. The same call resumes a run.

    Args:
        task: FallingDigit, Forager, MultiMNIST, BigFish, or an ALE game with a bundle and an agent.
        out: The folder for the student, `scores.md`, `scores.json` and `scores.png`.
        recipe: The run's sizes and settings; `recipe_for(task)` by default.
        teacher: An SB3 model, a saved agent or its folder, or a function from an observation to an action or to one
            value an action. By default it is the task's script, or an ALE game's shipped agent.
        teacher_steps: In FallingDigit and Forager, train a teacher by DQN on frames, for this many env steps.
        background: "black", "photo", or a folder of images or of CIFAR-10's binary files.
        digits: A folder of MNIST's files, in place of scikit-learn's digits.
        bundle: For an ALE game, a bundle other than the shipped one.
        baselines: Also train the CNN, the Relation Net and the GNN's variants.
        robustness: Also train and play with dropped objects and false proposals.
        rl: Also train the networks without a teacher, by "dqn" or "ppo".
        rl_steps: Env steps of each such run.
        seed: Fixes the demonstrations and the weights.
        threads: CPU threads for torch.
        overwrite: Replace a finished student, or an unfinished run with other settings.
        progress: Show progress bars.
        command: A command line to record in the report.

    Returns:
        The contents of `scores.json`: the settings, the `tests`, and `rows` with each player's `title` and `scores`.

    Example:
        >>> report = refactor("Forager", "my-student", baselines=False)  # doctest: +SKIP
        >>> [row["title"] for row in report["rows"]]  # doctest: +SKIP
        ['Scripted teacher', 'Random', 'GNN student']
    """
    require_extra("torch_geometric", "gnn", "A GNN student")
    name, folder = task_name(task), user_path(out)
    recipe = recipe or recipe_for(name)
    check_int("seed", seed, 0, HELD_OUT_SEED - 1)
    check_int("threads", threads, 1, 1024)
    check_int("rl_steps", rl_steps, 1, 10**10)
    pictures = {key: value for key, value in (("background", background), ("digits", digits)) if value is not None}
    options = {"teacher": teacher, "teacher_steps": teacher_steps, "bundle": bundle, "rl": rl, "robustness": robustness}
    check_options(name, **options, **pictures)
    if rl is not None:
        check_choice("rl", rl, get_args(RlAlgorithm))
    if teacher is not None and teacher_steps is not None:
        raise ValueError("teacher_steps trains a teacher. Give it or teacher, not both.")
    chosen = make_task(name, pictures, teacher, bundle)
    if teacher_steps is not None:
        check_int("teacher_steps", teacher_steps, 1, 10**10)
        title = f"a CNN after {teacher_steps:,} steps of DQN on frames"
        chosen.teacher_input = Fingerprinted(title, title)
    if recipe.detector is not None:
        recipe = replace(recipe, detector=replace(recipe.detector, seed=seed))
    recipe = with_earlier_defaults(recipe, RunFolder.inside(folder, "agent").record, name, "recipe.")
    settings = {
        "task": name,
        "teacher": chosen.teacher_input.name,
        "seed": seed,
        "bundle": bundle,
        "recipe": asdict(recipe),
        "background": background,
        "digits": digits,
        "robustness": robustness,
        "rl_steps": rl_steps if rl else None,
    }
    with (
        open_run(folder, "agent", settings | chosen.stored_inputs(), overwrite, REPORT_FILES) as run,
        isolated(seed, threads),
    ):
        if teacher_steps is not None and isinstance(chosen, GameTask):
            learned = learn_teacher(chosen.make_env, teacher_steps, seed, run.work / _TEACHER_FILE, progress)
            chosen.teacher = as_teacher(learned)
        demonstrations = chosen.demonstrate(recipe, seed)
        _check_same_teacher(run.work, demonstrations.targets)
        proposer = chosen.make_proposer(demonstrations.observations, recipe, run, threads, progress)
        chosen.augment(demonstrations.observations, recipe, seed)
        most_false = max(faults.false for faults in FAULTS.values()) if robustness else 0
        trainer = VariantTrainer(
            chosen,
            recipe,
            demonstrations,
            proposer,
            most_false=most_false,
            rl_steps=rl_steps,
            seed=seed,
            progress=progress,
        )
        scorer = Scorer(chosen, trainer, recipe.episodes)

        references = chosen.reference_players(demonstrations.targets.shape[1])
        rows = [{"title": title, "scores": scorer.scores(player)} for title, player in references.items()]
        for variant in choose_variants(recipe, baselines, robustness, rl):
            if not (path := _checkpoint(run.work, variant)).exists():
                save_checkpoint(path, _train_and_score(variant, trainer, scorer, recipe, robustness))
            rows.append(load_checkpoint(path)["row"])

        network: Any = trainer.build(STUDENT)
        network.load_state_dict(load_checkpoint(_checkpoint(run.work, STUDENT))["weights"])
        provenance = settings | {"command": command}
        Student.of(name, proposer, network.eval(), provenance).save(run.results, moves_to=folder)
        report = provenance | {"axis": chosen.preset.varies, "tests": list(chosen.preset.tests), "rows": rows}
        save_report(report, run.results)
    return report


def _checkpoint(work: Path, variant: Variant) -> Path:
    return work / f"{variant.title.replace('%', '')}.safetensors"


def _train_and_score(
    variant: Variant, trainer: VariantTrainer, scorer: Scorer, recipe: StudyRecipe, robustness: bool
) -> dict[str, Any]:
    """The variant's row of the report, and the weights if they are the student's."""
    began = time.process_time()
    network = trainer.train(variant)
    row: dict[str, Any] = {"title": variant.title, "cpu_minutes": (time.process_time() - began) / 60}
    if variant == STUDENT and recipe.detector is not None:
        row["scores"] = scorer.scores_with_recall(variant, network)
    else:
        row["scores"] = scorer.scores(trainer.player(variant, network, NO_FAULTS))
    if as_trained := scorer.training_score(trainer.player(variant, network, NO_FAULTS)):
        row["as_trained"] = as_trained
    if robustness and variant.network == "gnn" and variant.data_parameters is None:
        row["faults_in_play"] = scorer.scores_with_faults(variant, network)
    return {"row": row, "weights": network.state_dict() if variant == STUDENT else {}}


def _check_same_teacher(work: Path, targets: np.ndarray) -> None:
    """For teachers that have no fingerprint, such as functions."""
    path, choices = work / "lessons.txt", checksum(targets[:_COMPARED_TARGETS].argmax(axis=1).tobytes())
    if path.exists() and path.read_text() != choices:
        raise FileExistsError(f"The unfinished run had another teacher. Bring that one back, or remove {work}.")
    write_atomically(path, choices.encode())
