"""Checks a bundle's player against the random play, step by step, since the agent sees all else from there.

Clusters part the player's poses, and where the world scrolls, a roadside sign follows the actions too. What tells the
player is that it is also there all the time, in one place, and gets from there to the next.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import mutual_info_score

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, frame_scale
from ocperception.evaluation.rollout.driver import Step

_ONE_PLACE, _LONGEST_MOVE = 12, 32
"""Atari's pixels."""
_LEAST_GAIN = 0.03
"""The share of the steps that a class must add to be a pose."""
_RIVALS = 4
"""Classes that are tried besides the bundle's choice."""
_CROWDED = 0.25
"""The share of the steps with a second player, from which a class must hold others of the player's build."""
_LOOK_SLOTS = 4
_VIEW = "View"
_VIEW_TURNS = -0.7
"""The agreement with the joystick under which a thing is part of the view. A player that a camera follows has -0.3."""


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

    def _bounds(self, kinds: list[int]) -> tuple[np.ndarray, np.ndarray]:
        return np.fmin.reduce(self.lowest[kinds]), np.fmax.reduce(self.highest[kinds])

    def _steady_moves(self, kinds: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The signs of the moves that `kinds` make as one object, and the action behind each."""
        lowest, highest = self._bounds(kinds)
        moves = np.diff(np.where(highest - lowest <= _ONE_PLACE, (lowest + highest) / 2, np.nan), axis=0)
        steady = (np.abs(moves) <= _LONGEST_MOVE).all(axis=1) & (self.actions[1:] >= 0)
        return np.sign(moves[steady]).astype(int), self.actions[1:][steady]

    def steadiness_and_merit(self, kinds: list[int], groups: np.ndarray | None = None) -> tuple[float, float]:
        """The share of the steps in which `kinds` move as one object, and with it what that says about the action.

        Actions that have one number in `groups` count as one.
        """
        moves, actions = self._steady_moves(kinds)
        if not len(moves):
            return 0, 0
        share = len(moves) / (len(self.actions) - 1)
        return share, share**2 * mutual_info_score(actions if groups is None else groups[actions], moves @ (3, 1))

    def crowding(self, kinds: list[int]) -> float:
        """The share of the steps in which `kinds` are in several places."""
        lowest, highest = self._bounds(kinds)
        return (highest - lowest > _ONE_PLACE).any(axis=1).mean()

    def agreement(self, kinds: list[int], sides: np.ndarray) -> float:
        """From 1, if `kinds` always go to the side that the action has in `sides`, to -1."""
        moves, actions = self._steady_moves(kinds)
        return float(moves[:, 0] @ sides[actions] / max(np.count_nonzero(sides[actions]), 1))

    def with_poses(self, kinds: list[int]) -> list[int]:
        """`kinds`, and the classes that carry on where they vanish."""
        steadiness, merit = self.steadiness_and_merit(kinds)
        joined = [self.steadiness_and_merit([*kinds, other]) for other in range(len(self.lowest))]
        best = int(np.argmax([own * (share > steadiness + _LEAST_GAIN) for share, own in joined]))
        is_better = joined[best][0] > steadiness + _LEAST_GAIN and joined[best][1] > merit
        return self.with_poses([*kinds, best]) if is_better else kinds


def with_steadiest_player(
    spec: Game, found: Sequence[str], watch: Callable[[Game], Iterable[Step]], actions: Sequence[str]
) -> Game:
    """`spec`, in which the player's class has all its poses. A false player takes the place of the true one's class.

    Where the view turns around the player, no class keeps the role.

    Args:
        found: The classifier's names.
        watch: Gives the steps of random play, with a spec's objects.
        actions: Their names.
    """
    classes = spec.schema.classes
    player = next((index for index, kind in enumerate(classes) if kind.role == "player"), None)
    if player is None:
        return spec
    places = _Places.of(watch(spec), spec)
    rivals = np.argsort([-places.steadiness_and_merit([kind])[1] for kind in range(len(classes))])[:_RIVALS]
    options = [places.with_poses([kind]) for kind in (player, *rivals.tolist())]
    # A shot rides on the ship and shows FIRE too, so a rival has to be ahead on the directions alone.
    sticks = np.unique([own.replace("FIRE", "") or "NOOP" for own in actions], return_inverse=True)[1]
    to_beat = places.steadiness_and_merit(options[0], sticks)[1]
    options = [own for own in options if player in own or places.steadiness_and_merit(own, sticks)[1] > to_beat]
    poses = max(options, key=lambda own: places.steadiness_and_merit(own)[1])
    if places.crowding(poses) > _CROWDED and (apart := _looks_apart(spec, found, set(poses) - {player})) != spec:
        return with_steadiest_player(apart, found, watch, actions)
    if places.agreement(poses, np.array([("RIGHT" in own) - ("LEFT" in own) for own in actions])) < _VIEW_TURNS:
        others = [own for own in classes if own.role != "player"]
        return _renamed(spec, found, {classes[player].name: _VIEW}, [*others, ObjectClass(_VIEW, 1, role="other")])
    names = {classes[kind].name: classes[player].name for kind in poses}
    kept = [own for kind, own in enumerate(classes) if kind == player or kind not in poses]
    if player not in poses:
        names[classes[player].name] = classes[poses[0]].name
        kept.append(replace(classes[player], name=classes[poses[0]].name, role="other"))
    return _renamed(spec, found, names, kept)


def _looks_apart(spec: Game, found: Sequence[str], kinds: set[int]) -> Game:
    """`spec` with a class for each look of `kinds`. The player has one slot, so its foes must not join it."""
    mixed = {spec.schema.class_names[kind] for kind in kinds}
    looks = [own for own in found if spec.renamed(own) in mixed - {own}]
    classes = [*spec.schema.classes, *(ObjectClass(own, _LOOK_SLOTS, role="other") for own in looks)]
    renames = {own: name for own, name in spec.renames.items() if own not in looks}
    return replace(spec, schema=spec.schema.with_classes(classes), renames=renames)


def _renamed(spec: Game, found: Iterable[str], names: dict[str, str], kept: list[ObjectClass]) -> Game:
    targets = {own: (name := spec.renamed(own)) and names.get(name, name) for own in found}
    renames = {own: target for own, target in targets.items() if own != target}
    return replace(spec, schema=spec.schema.with_classes(kept), renames=renames)
