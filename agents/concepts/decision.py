"""Why an agent took one action: found by changing what it saw, and watching its action values."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ocperception.agents.agent.adapter import AnyAgent, as_agent
from ocperception.agents.agent.agent import Agent
from ocperception.agents.concepts.names import action_names
from ocperception.agents.concepts.probes import Probes, jittered, probes_of, slots_in_view
from ocperception.core.schema import SlotSchema
from ocperception.evaluation.reports.tables import table

_SOFTNESS = 0.5
"""The temperature of the preference, in standard deviations of the action values."""
_PROBES_PER_CONCEPT = 16
_MOST_MOVED = 16
"""Of more objects, only those are moved whose hiding matters most."""
_DIRECTIONS = {"x": ("left", "right"), "y": ("up", "down")}
_PRINTED = 8
_JITTERS = 8
NOISE_FLOOR = "(noise floor)"


@dataclass(frozen=True)
class Counterfactual:
    """A change to one object after which the agent takes another action."""

    slot: str
    """The object."""
    feature: str
    """`x`, `y`, `dx` or `dy`; or `present`, if the object is hidden."""
    amount: float
    """What is added to the feature, in pixels; -1 for `present`."""
    action: int
    """What the agent then does."""

    def __str__(self) -> str:
        if self.feature == "present":
            return f"{self.slot} hidden"
        way = _DIRECTIONS[self.feature[-1]][self.amount > 0]
        size = f"{abs(self.amount):g} px"
        return (
            f"{self.slot} {size} {way}"
            if self.feature in _DIRECTIONS
            else f"{self.slot} moving {size} a step more {way}"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Decision:
    """One decision, as `explain_decision` returns it. It prints as tables."""

    action: int
    """The greedy action."""
    values: np.ndarray
    """For each action, its Q-value or its probability; NaN if the agent never uses it."""
    objects: dict[str, float]
    """The importance of each object in view, by slot, the highest first."""
    concepts: dict[str, float]
    """The importance of each concept that the agent reads, but for presence, the highest first."""
    noise_floor: float
    """The mean effect of moving all objects by up to a pixel at random. An importance under it says little."""
    counterfactuals: tuple[Counterfactual, ...]
    """For each object and feature, the smallest change that was found to alter the action, the smallest first."""
    action_names: Sequence[str]

    def __str__(self) -> str:
        def ranking(title: str, weights: dict[str, float]) -> str:
            return ranking_table(title, shares(weights), weights, self.noise_floor, _PRINTED)

        changes = [(change, self.action_names[change.action]) for change in self.counterfactuals[:_PRINTED]]
        return "\n\n".join(
            [
                f"The agent chose {self.action_names[self.action]}.",
                ranking("Object", self.objects),
                ranking("Concept", self.concepts),
                table(["With", "It would choose"], changes) if changes else "No change to one object alters that.",
            ]
        )


def shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values()) or 1
    return {name: weight / total for name, weight in weights.items()}


def ranking_table(
    title: str, parts: dict[str, float], weights: dict[str, float], noise_floor: float, most: int | None = None
) -> str:
    """Each name's share and importance, in the order of the importance, with the noise floor in its place."""
    rows = [(name, f"{parts[name]:.0%}", weight) for name, weight in weights.items()][:most]
    ranked = sorted([(NOISE_FLOOR, "", noise_floor), *rows], key=lambda row: -row[2])
    return table([title, "Share", "Importance"], [(name, share, f"{weight:.1%}") for name, share, weight in ranked])


def explain_decision(agent: AnyAgent, vector: np.ndarray, *, schema: SlotSchema | None = None) -> Decision:
    """Say how much each object and concept mattered to one decision, and what would change the action.

    Each object is hidden, moved by 1 to 64 pixels each way, and given other motions. The effect of such a change, from
    0 to 1, is the share of a softmax of the action values that goes to other actions. An object's importance is half
    the effect of hiding it, and half the mean effect of moving it. A concept's is the mean effect of letting it alone
    take the values that it has under those changes, or with zeros for the whole frame's entries. In a crowd, only the
    16 objects whose hiding matters most are moved, and the others count by their hiding alone.

    Args:
        agent: An agent, its name or folder, or an SB3 model. Not a recurrent one.
        vector: One observation.
        schema: For an SB3 model, its env's `schema`.

    Example:
        >>> from ocperception import make_env
        >>> vector, _ = make_env("Boxing").reset(seed=0)
        >>> decision = explain_decision("Boxing", vector)
        >>> sorted(decision.objects), decision.counterfactuals[0].action != decision.action
        (['Enemy', 'Player'], True)
    """
    agent = as_agent(agent, schema)
    vector, length = np.asarray(vector, np.float32), len(agent.schema.feature_names)
    if vector.shape != (length,) or not np.isfinite(vector).all():
        raise ValueError(f"Expected one observation of {length} finite numbers; got the shape {vector.shape}")
    return decide(agent, vector, action_names(agent.game))


def decide(agent: Agent, vector: np.ndarray, names: Sequence[str]) -> Decision:
    """`explain_decision`, for checked arguments. Actions without `names` are numbered."""
    probes = probes_of(vector, agent.schema, _worth_moving(agent, vector))
    without_readings = vector * (np.arange(len(vector)) < agent.schema.slot_entries)
    inputs, turned = agent.read(np.vstack([vector, probes.vectors, without_readings]))
    differs = np.abs(inputs - inputs[0]) > 1e-6
    # What the agent cannot see keeps the very same values, free of a batch's rounding errors.
    seen = differs.any(axis=1) | (turned != turned[0])
    own = agent.values(inputs[:1], turned[:1])[0]
    values = np.tile(own, (len(inputs), 1))
    if seen.any():
        values[seen] = agent.values(inputs[seen], turned[seen])
    action, effects = int(np.nanargmax(own)), _effects(values[1:-1], own)

    objects = {}
    for slot in np.unique(probes.slots):
        hiding, *moving = effects[probes.slots == slot]
        objects[agent.schema.slot_names[slot]] = float(hiding + np.mean(moving or hiding)) / 2
    shaken = jittered(np.tile(vector, (_JITTERS, 1)), agent.schema, np.random.default_rng(0))
    return Decision(
        action=action,
        values=own,
        objects=_ranked(objects),
        concepts=_ranked(_concept_weights(agent, inputs, differs, turned[0], own)),
        noise_floor=float(_effects(agent.values(*agent.read(shaken)), own).mean()),
        counterfactuals=_counterfactuals(probes, np.nanargmax(values, axis=1)[1:-1], action, agent.schema),
        action_names=names or [f"action {index}" for index in range(len(own))],
    )


def _worth_moving(agent: Agent, vector: np.ndarray) -> np.ndarray:
    if len(slots := slots_in_view(vector, agent.schema)) <= _MOST_MOVED:
        return slots
    values = agent.values(*agent.read(np.vstack([vector, probes_of(vector, agent.schema, slots[:0]).vectors])))
    return slots[np.argsort(-_effects(values[1:], values[0]), kind="stable")[:_MOST_MOVED]]


def _effects(values: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each row of `values`, the share of `own`'s preference that goes to other actions.

    It is bounded, so that an object does not win by the wild values of a state that the agent has never met.
    """
    temperature = _SOFTNESS * np.nanstd(own) + 1e-9
    preferences = softmax(np.nan_to_num(np.vstack([own, values]) / temperature, nan=-np.inf), axis=1)
    return np.abs(preferences[1:] - preferences[0]).sum(axis=1) / 2


def _concept_weights(
    agent: Agent, inputs: np.ndarray, differs: np.ndarray, turned: bool, own: np.ndarray
) -> dict[str, float]:
    columns = _concept_columns(tuple(entry.concept for entry in agent.inputs))
    weights, batches = dict.fromkeys(columns, 0.0), {}
    for concept, mine in columns.items():
        rows = np.flatnonzero(differs[:, mine].any(axis=1))
        if len(rows):
            rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _PROBES_PER_CONCEPT)).astype(int)]
            batches[concept] = np.tile(inputs[0], (len(rows), 1))
            batches[concept][:, mine] = inputs[np.ix_(rows, mine)]
    if batches:
        mixed = np.vstack(list(batches.values()))
        effects = _effects(agent.values(mixed, np.full(len(mixed), turned)), own)
        parts = np.split(effects, np.cumsum([len(batch) for batch in batches.values()])[:-1])
        weights |= {concept: float(part.mean()) for concept, part in zip(batches, parts, strict=True)}
    return weights


@functools.lru_cache(maxsize=16)
def _concept_columns(concepts: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Without presence, whose one extreme change would outweigh the rest. The objects' importance covers it."""
    weighed = (name for name in dict.fromkeys(concepts) if not name.endswith(".present"))
    return {name: np.flatnonzero(np.array(concepts) == name) for name in weighed}


def _counterfactuals(
    probes: Probes, actions: np.ndarray, action: int, schema: SlotSchema
) -> tuple[Counterfactual, ...]:
    found: dict[tuple[str, str], Counterfactual] = {}
    names, altered = schema.slot_names, np.flatnonzero(actions != action)
    sizes = np.where(probes.features == "present", np.inf, np.abs(probes.amounts))
    for row in altered[np.argsort(sizes[altered], kind="stable")]:
        key = names[probes.slots[row]], str(probes.features[row])
        if key not in found:
            found[key] = Counterfactual(*key, float(probes.amounts[row]), int(actions[row]))
    return tuple(found.values())


def _ranked(weights: dict[str, float]) -> dict[str, float]:
    return dict(sorted(weights.items(), key=lambda item: -item[1]))
