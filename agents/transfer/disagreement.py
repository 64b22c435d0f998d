"""How often the twins lead an agent to different actions, and which class or feature does it."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from ocperception.agents.concepts.dependence import hideable
from ocperception.agents.concepts.probes import jittered, slots_in_view
from ocperception.agents.features.names import removed_entries
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotSchema


class Disagreement:
    """Along one episode from pixels. A recurrent policy answers every question with its memory of that episode.

    A part of the vector causes a difference if taking it alone from RAM gives RAM's action. Tokens and planes have no
    such parts, and no noise floor.
    """

    def __init__(self, policy: Policy, schema: SlotSchema, shape: tuple[int, ...] | None, seed: int) -> None:
        self._policy, self._schema, self._rng = policy, schema, np.random.default_rng(seed)
        self._is_vector = shape == (len(schema.feature_names),)
        self._parts = {name: removed_entries(schema, [name]) for name in hideable(schema) if self._is_vector}
        entries = np.arange(len(schema.feature_names))
        self._slots, self._columns = np.divmod(entries, len(schema.features))
        self._state: Any = None
        self._steps = self._differing = self._jittery = 0
        self._causes = Counter[str]()
        self._features = defaultdict[str, Counter[str]](Counter)

    def add(self, seen: np.ndarray, true: np.ndarray) -> None:
        """One step's observations from pixels and from RAM."""
        (taken, state), (wanted, _) = self._ask(seen), self._ask(true)
        self._steps += 1
        if self._is_vector:
            self._jittery += self._ask(jittered(true[None], self._schema, self._rng)[0])[0] != wanted
        if taken != wanted:
            self._differing += 1
            self._blame(seen, true, wanted)
        self._state = state

    def _ask(self, observation: np.ndarray) -> tuple[int, Any]:
        starts = np.array([self._state is None])
        action, state = self._policy.predict(observation, self._state, starts, deterministic=True)
        return int(action), state

    def _blame(self, seen: np.ndarray, true: np.ndarray, wanted: int) -> None:
        def mends(entries: np.ndarray) -> bool:
            return bool((seen != true)[entries].any()) and self._ask(np.where(entries, true, seen))[0] == wanted

        for name in [name for name, entries in self._parts.items() if mends(entries)]:
            self._causes[name] += 1
            if name in self._schema.class_names:
                features = self._by_feature(seen, true).items()
                self._features[name].update(own for own, entries in features if mends(entries & self._parts[name]))

    def _by_feature(self, seen: np.ndarray, true: np.ndarray) -> dict[str, np.ndarray]:
        """A slot that only one source fills counts whole, as `present`: half an object would be no real input."""
        unmatched = np.setxor1d(slots_in_view(seen, self._schema), slots_in_view(true, self._schema))
        one_sided = np.isin(self._slots, unmatched)
        masks = {name: (self._columns == column) & ~one_sided for column, name in enumerate(self._schema.features)}
        return masks | {"present": one_sided}

    def summary(self) -> dict[str, Any]:
        """JSON values. Every figure is a share of all steps, and the largest come first."""

        def shares(counts: Counter[str]) -> dict[str, float]:
            return {name: count / self._steps for name, count in counts.most_common()}

        return {
            "differ": self._differing / self._steps,
            "noise_floor": self._jittery / self._steps if self._is_vector else None,
            "causes": {
                name: {"share": share, "features": shares(self._features[name])}
                for name, share in shares(self._causes).items()
            },
        }
