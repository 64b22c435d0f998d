"""Checks a bundle's player against the random play, step by step, since the agent sees all else from there.

Clusters part the player's poses, and where the world scrolls, a roadside sign follows the actions too. What tells the
player is that it is also there all the time, in one place, and gets from there to the next.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import mutual_info_score

from ocperception.core.games import Game
from ocperception.core.schema import frame_scale
from ocperception.evaluation.rollout.driver import Step

_ONE_PLACE, _LONGEST_MOVE = 12, 32
"""Atari's pixels."""
_LEAST_GAIN = 0.03
"""The share of the steps that a class must add to be a pose."""
_RIVALS = 4
"""Classes that are tried besides the bundle's choice."""


@dataclass(frozen=True)
class _Places:
    lowest: np.ndarray
    """(classes, steps, 2) of the objects' centres; NaN without any."""
    highest: np.ndarray
    actions: np.ndarray
    """That led to each step, or -1."""

    @classmethod
    def of(cls, steps: Iterable[Step], spec: Game) -> "_Places":
        names, scale, rows, actions = spec.schema.class_names, frame_scale(spec.schema.frame_size), [], []
        for step in steps:
            objects, row = step.info["objects"], np.full((2, len(names), 2), np.nan)
            kinds = np.array([names.index(label) for label in objects.labels], int)
            np.fmin.at(row[0], kinds, objects.centers / scale)
            np.fmax.at(row[1], kinds, objects.centers / scale)
            rows.append(row)
            actions.append(step.action if step.number else -1)
        lowest, highest = np.moveaxis(np.array(rows), 0, 2)
        return cls(lowest, highest, np.array(actions))

    def steadiness_and_merit(self, kinds: list[int]) -> tuple[float, float]:
        """The share of the steps in which `kinds` move as one object, and with it what that says about the action."""
        lowest, highest = np.fmin.reduce(self.lowest[kinds]), np.fmax.reduce(self.highest[kinds])
        moves = np.diff(np.where(highest - lowest <= _ONE_PLACE, (lowest + highest) / 2, np.nan), axis=0)
        steady = (np.abs(moves) <= _LONGEST_MOVE).all(axis=1) & (self.actions[1:] >= 0)
        if not steady.any():
            return 0, 0
        ways = (np.sign(moves[steady]) @ (3, 1)).astype(int)
        return steady.mean(), steady.mean() ** 2 * mutual_info_score(self.actions[1:][steady], ways)

    def with_poses(self, kinds: list[int]) -> list[int]:
        """`kinds`, and the classes that carry on where they vanish."""
        steadiness, merit = self.steadiness_and_merit(kinds)
        joined = [self.steadiness_and_merit([*kinds, other]) for other in range(len(self.lowest))]
        best = int(np.argmax([own * (share > steadiness + _LEAST_GAIN) for share, own in joined]))
        is_better = joined[best][0] > steadiness + _LEAST_GAIN and joined[best][1] > merit
        return self.with_poses([*kinds, best]) if is_better else kinds


def with_steadiest_player(spec: Game, found: Iterable[str], steps: Iterable[Step]) -> Game:
    """`spec`, in which the player's class has all its poses. A false player takes the place of the true one's class.

    Args:
        found: The classifier's names.
        steps: Of random play, with the objects of `spec`.
    """
    classes = spec.schema.classes
    player = next((index for index, kind in enumerate(classes) if kind.role == "player"), None)
    if player is None:
        return spec
    places = _Places.of(steps, spec)
    rivals = np.argsort([-places.steadiness_and_merit([kind])[1] for kind in range(len(classes))])[:_RIVALS]
    options = [places.with_poses([kind]) for kind in (player, *rivals.tolist())]
    poses = max(options, key=lambda own: places.steadiness_and_merit(own)[1])
    names = {classes[kind].name: classes[player].name for kind in poses}
    kept = [own for kind, own in enumerate(classes) if kind == player or kind not in poses]
    if player not in poses:
        names[classes[player].name] = classes[poses[0]].name
        kept.append(replace(classes[player], name=classes[poses[0]].name, role="other"))
    targets = {own: (name := spec.renamed(own)) and names.get(name, name) for own in found}
    renames = {own: target for own, target in targets.items() if own != target}
    return replace(spec, schema=spec.schema.with_classes(kept), renames=renames)
