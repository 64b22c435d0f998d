"""A wrapper that changes, by name, what an agent is shown. The game itself goes on as it was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.agents.concepts.edits import (
    painted_out,
    reading_values,
    rows_of,
    shift_table,
    slot_mask,
    value_table,
    with_rows,
)
from ocperception.agents.concepts.env_layers import TrackEditor, View, check_unchanged, latest_view, object_layer
from ocperception.agents.concepts.ram_tracks import RamTracks
from ocperception.agents.features.egocentric import MOTION, PLACE, PRESENT, H, W, X, Y
from ocperception.agents.features.names import AROUND_PLAYER, name_list, reading_groups, slot_classes
from ocperception.core.detections import UNTRACKED
from ocperception.core.schema import TERRAIN_NAMES, entries_of
from ocperception.core.tracks import Tracks


@dataclass(frozen=True, kw_only=True)
class _Plan:
    """Each array but `readings` has a row a slot."""

    hidden: np.ndarray
    readings: np.ndarray
    frozen: np.ndarray
    shifts: np.ndarray
    values: np.ndarray
    from_ram: np.ndarray
    ram: RamTracks | None


@dataclass(frozen=True)
class _Snapshot:
    env: Any
    plan: _Plan
    held: np.ndarray
    held_ids: tuple[int, ...]
    ram: Any


class InterventionWrapper(TrackEditor, gym.utils.RecordConstructorArgs):
    """Changes objects in the observation and in `info["objects"]`, but not in the game or its picture.

    A name is a class, such as `"Ghost"`, or a slot, such as `"Ghost2"`. The changes apply in the order `from_ram`,
    `freeze`, `shift`, `set`, `hide`. An object keeps its appearance wherever it is put, and terrain and scenery are
    read as if the objects were where they are shown.

    Args:
        env: One that gives objects, from pixels or RAM, under any wrapper that changes its observations.
        hide: Objects whose slots stay empty, and features of the whole frame that stay zero: `"Terrain"`, `"Camera"`,
            `"Scenery"` or a gauge, such as `"Gauge.Oxygen"`.
        freeze: Objects that stand still where each is first seen.
        shift: For each name, the pixels to the right and downwards by which it is moved.
        set: Values, such as `{"Enemy.y": 114}` in pixels, for objects in view. A set `x` or `y` stops the motion along
            it, unless that is set too. `present` of 1, with `x` and `y`, fills an empty slot. An entry of the whole
            frame, such as a gauge, can be set too.
        from_ram: Classes that are read from RAM, while the rest come from pixels.

    Example:
        >>> from ocperception import make_env
        >>> env = InterventionWrapper(make_env("Boxing"), hide=["Enemy"])
        >>> env.reset(seed=0)[1]["objects"].labels.tolist()
        ['Player']
        >>> vector = env.intervene(set={"Enemy.x": 80})
        >>> env.step(0)[4]["objects"].centers[1, 0].item()
        80.0
    """

    def __init__(
        self,
        env: gym.Env,
        *,
        hide: Sequence[str] = (),
        freeze: Sequence[str] = (),
        shift: Mapping[str, Sequence[float]] | None = None,
        set: Mapping[str, float] | None = None,
        from_ram: Sequence[str] = (),
    ) -> None:
        self._objects = object_layer(env, "InterventionWrapper")
        # The observation is made anew from the tracks, which would undo another wrapper's work on it.
        check_unchanged(env, self._objects, "Put InterventionWrapper under it.")
        gym.utils.RecordConstructorArgs.__init__(
            self, hide=hide, freeze=freeze, shift=shift, set=set, from_ram=from_ram
        )
        gym.Wrapper.__init__(self, env)
        self.schema = self._objects.schema
        around = {entry for feature in AROUND_PLAYER for entry in entries_of(feature)}
        self._around, self._terrain = (np.isin(self.schema.reading_names, [*own]) for own in (around, TERRAIN_NAMES))
        self._labels = np.array(slot_classes(self.schema))
        self.intervene(hide=hide, freeze=freeze, shift=shift, set=set, from_ram=from_ram)

    def intervene(
        self,
        *,
        hide: Sequence[str] = (),
        freeze: Sequence[str] = (),
        shift: Mapping[str, Sequence[float]] | None = None,
        set: Mapping[str, float] | None = None,
        from_ram: Sequence[str] = (),
    ) -> np.ndarray | None:
        """Replace all changes, at any moment. Without arguments, it ends them.

        Args:
            hide: As in the constructor.
            freeze: As in the constructor.
            shift: As in the constructor.
            set: As in the constructor.
            from_ram: As in the constructor.

        Returns:
            The present observation under the new changes, or None before the first reset.
        """
        schema = self.schema
        read = slot_mask(schema, from_ram)
        if (np.isin(self._labels, self._labels[read]) != read).any():
            raise ValueError("from_ram takes whole classes, since the two sources fill a class's slots differently.")
        earlier = self._plan.ram if hasattr(self, "_plan") else None
        if ram := (earlier or RamTracks(self._objects)) if read.any() else None:
            ram.check(self._labels[read].tolist())
        hide, groups, values = name_list(hide), reading_groups(schema), {} if set is None else set
        self._plan: _Plan = _Plan(
            hidden=slot_mask(schema, [name for name in hide if name not in groups]),
            frozen=slot_mask(schema, freeze),
            shifts=shift_table(schema, {} if shift is None else shift),
            values=value_table(schema, values),
            readings=reading_values(schema, hide, values),
            from_ram=read,
            ram=ram,
        )
        self._held = np.zeros(self._plan.values.shape, np.float32)
        """The rows of frozen objects."""
        self._held_ids: tuple[int, ...] = ()
        try:
            latest_view(self.env)
        except gym.error.ResetNeeded:
            return None
        if self._plan.ram not in (None, earlier):
            self._plan.ram.start()  # type: ignore[union-attr]
        return self._show({})[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        self._held[:], self._held_ids = 0, ()
        if self._plan.ram is not None:
            self._plan.ram.start()
        return self._show(info)

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = self.env.step(action)
        if self._plan.ram is not None:
            self._plan.ram.follow()
        observation, info = self._show(info)
        return observation, reward, terminated, truncated, info

    def clone_state(self) -> _Snapshot:
        """The env's state, and the changes in force, for `restore_state`."""
        ram = self._plan.ram and self._plan.ram.clone()
        return _Snapshot(self.env.get_wrapper_attr("clone_state")(), self._plan, self._held.copy(), self._held_ids, ram)

    def restore_state(self, snapshot: _Snapshot) -> np.ndarray:
        """Return to an earlier moment and its changes, and give that moment's observation.

        Args:
            snapshot: From this wrapper's `clone_state`.
        """
        if not isinstance(snapshot, _Snapshot):
            raise TypeError(f"Expected the result of this wrapper's clone_state(); got {type(snapshot).__name__}")
        self.env.get_wrapper_attr("restore_state")(snapshot.env)
        self._plan, self._held, self._held_ids = snapshot.plan, snapshot.held.copy(), snapshot.held_ids
        if self._plan.ram is not None:
            self._plan.ram.restore(snapshot.ram)
        return self._show({})[0]

    def _show(self, info: dict[str, Any]) -> tuple[np.ndarray, dict[str, Any]]:
        plan, (frames, tracks, fixed), ids = self._plan, latest_view(self.env), None
        rows, own_ids = rows_of(tracks), np.full(len(tracks.slots), UNTRACKED)
        own_ids[tracks.objects.slots] = tracks.objects.track_ids
        if plan.ram is not None:
            rows[plan.from_ram] = plan.ram.rows[plan.from_ram]
            ids = np.where(plan.from_ram, plan.ram.ids, UNTRACKED)
            own_ids[plan.from_ram] = ids[plan.from_ram]
        true = rows.copy()
        # An object that moves on to another slot is not frozen a second time.
        waiting = plan.frozen & (self._held[:, PRESENT] == 0) & ~np.isin(own_ids, self._held_ids)
        self._held[waiting] = rows[waiting]
        self._held_ids = (*self._held_ids, *own_ids[waiting & (own_ids != UNTRACKED)])
        self._held[:, MOTION] = 0
        rows[plan.frozen] = self._held[plan.frozen]
        rows[:, PLACE] += plan.shifts
        np.copyto(rows, plan.values, where=~np.isnan(plan.values))
        rows[plan.hidden | (rows[:, PRESENT] == 0)] = 0
        tracks = with_rows(tracks, rows, self._labels, ids)
        if self._around.any() and (sight := self._objects._sight):
            if (gone := (rows != true)[:, [X, Y, W, H]].any(axis=1)).any():
                frames = painted_out(sight.frames if frames is None else frames, true, gone)
            again = self._objects._read(tracks, frames)
            readings = np.where(self._around, again.readings, tracks.readings)  # type: ignore[arg-type]
            tracks = tracks._replace(readings=readings, terrain=again.terrain)
        fixed = plan.readings if fixed is None else np.where(np.isnan(plan.readings), fixed, plan.readings)
        tracks = self._with_fixed(tracks, fixed)
        self.shown = View(frames, tracks, fixed)
        return self._objects._encoder.encode(tracks), info | tracks.info()

    def _with_fixed(self, tracks: Tracks, fixed: np.ndarray) -> Tracks:
        if tracks.terrain is not None and (fixed[self._terrain] == 0).all():
            tracks = tracks._replace(terrain=np.zeros_like(tracks.terrain))
        if tracks.readings is None:
            return tracks
        return tracks._replace(readings=np.where(np.isnan(fixed), tracks.readings, fixed))
