"""The order of a run: random play, and then one stage for each detector, in which a new network learns and plays."""

import shutil
from dataclasses import dataclass, replace

from ocperception.agents.learning.envs import LearningEnvs
from ocperception.agents.learning.history import History, RecordedBudget
from ocperception.agents.learning.random_play import play_randomly
from ocperception.agents.learning.sight import SIGHT, fit_sight, perceived
from ocperception.agents.set_q.budget import Budget
from ocperception.agents.set_q.loop import play_and_learn
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.agents.training.job import Curve
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.runs.run_folder import RunFolder

_LAST_REFIT = 0.25
"""Of the agent's steps. Later, it has reached more, but has less time to use what it then sees."""
_CHECKPOINT_EVERY = 10_000
"""Or a twentieth of a long run, since each checkpoint holds all steps so far."""


@dataclass(frozen=True)
class Stages:
    """Each works in a folder of its own, and the last in the run's. The arguments are those of `learn`."""

    envs: LearningEnvs
    run: RunFolder
    steps: int
    settings: LearnSettings
    seed: int
    command: str
    progress: bool

    def play(self) -> tuple[MOCObjectWrapper, QLambda, Curve]:
        """Go on from where the run has got to. Returns the last stage's env and learner, and the whole curve."""
        refits, random_steps = self.settings.refits, self._random_steps
        done = self.run.work / "stages"
        done.mkdir(exist_ok=True)
        shape = self.envs.frames_a_step, *self.envs.recorded.observation_space.shape  # type: ignore[misc]
        histories = [History(done / f"{stage}.frames", shape) for stage in range(refits + 1)]
        for stage, history in enumerate(histories):
            if (done / f"{stage}.done").exists() or self.run.checkpoint.exists():
                continue
            if stage:
                folder = replace(self.run, work=done / str(stage))
                self.play_stage(folder, histories[:stage], history)
                if folder.checkpoint.exists():  # A run without weights in its folder is cleared away after an error.
                    shutil.copyfile(folder.checkpoint, self.run.work / "earlier-stage.safetensors")
            else:
                play_randomly(self.envs, random_steps, history, self.seed, self.progress)
            (done / f"{stage}.done").touch()
            shutil.rmtree(done / str(stage), ignore_errors=True)
        env, q_lambda, last = self.play_stage(self.run, histories, None)
        later = [*(point for history in histories[1:] for point in history.curve()), *last]
        return env, q_lambda, histories[0].curve() + [(random_steps + step, score) for step, score in later]

    @property
    def _random_steps(self) -> int:
        return min(self.settings.watch_steps, self.steps // 2)

    def play_stage(
        self, folder: RunFolder, earlier: list[History], history: History | None
    ) -> tuple[MOCObjectWrapper, QLambda, Curve]:
        """A stage's steps count on from the end of the random play."""
        envs, settings, steps = self.envs, self.settings, self.steps - self._random_steps
        start, end = (int(steps * _LAST_REFIT * (len(earlier) - own) / max(settings.refits, 1)) for own in (1, 0))
        fit_sight(envs, earlier, folder.work, settings, self.seed, self.command, self.progress)
        frames, no_ops = envs.recorded if history else envs.for_agent, envs.description.no_ops
        env = MOCObjectWrapper(frames, folder.work / SIGHT, device="cpu")
        budget = RecordedBudget(env, end, no_ops, history) if history else Budget(env, steps, no_ops)
        budget.used = start
        q_lambda = QLambda(settings.encoder(env.schema), envs.action_names, settings, steps, self.seed)
        every, remembered = max(_CHECKPOINT_EVERY, steps // 20), perceived(frames, folder.work / SIGHT, earlier)
        return env, q_lambda, play_and_learn(budget, q_lambda, folder, self.seed, every, self.progress, remembered)
