"""`refactor`."""

from dataclasses import replace
from pathlib import Path

from ocperception.agents.refactor import study
from ocperception.agents.refactor.presets import task_name
from ocperception.agents.refactor.recipes import StudyPreset, recipe_for
from ocperception.agents.refactor.reinforcement import RlAlgorithm
from ocperception.agents.refactor.report import report_tables
from ocperception.cli.output import command_line, report


def refactor(
    task: str,
    /,
    out: Path | None = None,
    preset: StudyPreset = "compact",
    teacher: str | None = None,
    background: str | None = None,
    digits: str | None = None,
    bundle: str | None = None,
    demonstrations: int | None = None,
    detector_steps: int | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    no_baselines: bool = False,
    robustness: bool = False,
    rl: RlAlgorithm | None = None,
    rl_steps: int = 30_000,
    seed: int = 0,
    threads: int = 1,
    overwrite: bool = False,
    json: bool = False,
    baseline_steps: int | None = None,
    no_motion: bool = False,
    teacher_steps: int | None = None,
) -> None:
    """Distil a teacher into a GNN over objects, and test it on more objects. The same command resumes a run.

    Args:
        task: FallingDigit, Forager, MultiMNIST, BigFish, or an ALE game with a bundle and an agent.
        out: The folder for the student and its scores; runs/TASK-student-SEED by default.
        preset: paper has the published optimisers, schedules and losses, and takes days on a CPU.
        teacher: A saved agent's folder; by default the task's script, or the game's shipped agent.
        background: black, photo, or a folder of images or of CIFAR-10's binary files.
        digits: A folder of MNIST's files or of mnist_5k.csv.gz, in place of scikit-learn's digits.
        bundle: For an ALE game, a bundle other than the shipped one.
        demonstrations: Frames that the teacher gives. This and the next three default to the task's own.
        detector_steps: Gradient steps of the detector.
        steps: Gradient steps of each student.
        episodes: Episodes, or pictures, of each test.
        no_baselines: Leave out the CNN, the Relation Net and the GNN's variants.
        robustness: Also train and play with dropped objects and false proposals.
        rl: Also train the networks directly, by this algorithm.
        rl_steps: Env steps of each such run.
        seed: Fixes the demonstrations and the weights.
        threads: CPU threads for torch.
        overwrite: Replace a finished result, or an unfinished run with other settings.
        json: Print the report as JSON.
        baseline_steps: Gradient steps of the CNN and the Relation Net, if they are to differ from --steps.
        no_motion: The detector learns from reconstruction alone, as the paper's does.
        teacher_steps: In FallingDigit and Forager, train the teacher by DQN on frames, for this many env steps.
    """
    name = task_name(task)
    folder = out or Path("runs") / f"{name}-student-{seed}"
    recipe = recipe_for(name, preset, motion=not no_motion)
    if steps is not None:
        recipe = replace(recipe, baseline_steps=None)
    sizes = {"demonstrations": demonstrations, "steps": steps, "episodes": episodes, "baseline_steps": baseline_steps}
    recipe = replace(recipe, **{key: value for key, value in sizes.items() if value is not None})  # type: ignore[arg-type]
    if recipe.detector is None:
        if detector_steps is not None or no_motion:
            raise ValueError(f"{name} uses its bundle's detector. Leave out --detector-steps and --no-motion.")
    elif detector_steps is not None:
        recipe = replace(recipe, detector=replace(recipe.detector, steps=detector_steps))
    result = study.refactor(
        name,
        folder,
        recipe,
        teacher=teacher,
        teacher_steps=teacher_steps,
        background=background,
        digits=digits,
        bundle=bundle,
        baselines=not no_baselines,
        robustness=robustness,
        rl=rl,
        rl_steps=rl_steps,
        seed=seed,
        threads=threads,
        overwrite=overwrite,
        command=command_line(),
    )
    report(result, f"{report_tables(result)}\n\nSaved the student and its scores in {folder}.", json)
