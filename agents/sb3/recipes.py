"""The recipe for a game: the algorithm's own, changed for crowds, for that game and for a second run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ocperception.agents.agent.mirror import mirror_shows
from ocperception.agents.algorithms import sb3_algorithm
from ocperception.agents.features.egocentric import EgocentricView
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3.networks import layer_sizes
from ocperception.core.schema import SlotSchema
from ocperception.games import find_game

# For games with several objects of a class, whose points are large and come often.
_CROWD_REWARDS: dict[str, Any] = {"max_reward": 1.0, "life_penalty": 2.0}


def recipe_for(algorithm: str, game: str, schema: SlotSchema, refine: bool = False) -> AgentRecipe:
    """The default settings of a run.

    Args:
        algorithm: A key of `ALGORITHMS`.
        game: An ALE game.
        schema: That of the vectors which the agent will see.
        refine: Whether the run starts from a trained agent.
    """
    entry, profile = sb3_algorithm(algorithm), find_game(game)
    recipe = entry.recipe
    if any(kind.capacity > 1 for kind in schema.classes):
        recipe = recipe.changed(_CROWD_REWARDS).changed(entry.crowd_changes)
        recipe = replace(recipe, network={**layer_sizes(recipe.network), "nearest": 3})
    recipe = recipe.changed(profile.recipes.get(algorithm, {}))
    if "nearest" in recipe.network and (
        EgocentricView(schema).classes[0].capacity > 1 or "present" not in schema.features
    ):
        recipe = replace(recipe, network=entry.recipe.network)  # `SetFeatures` cannot read such a vector.
    if not {"present", "y", "dy"} <= set(schema.features) or len(schema.slot_names) < 2 or schema.frame_features:
        recipe = replace(recipe, mirror_row=None)
    return recipe.changed(entry.refinement or {}).changed(profile.refinement) if refine else recipe


def leaving_out(recipe: AgentRecipe, schema: SlotSchema, names: Sequence[str]) -> AgentRecipe:
    """The recipe for an agent that cannot see the classes and concepts in `names`, besides those that it lacks."""
    without = list(dict.fromkeys([*recipe.network.get("without", ()), *names]))
    if not without:
        return recipe
    mirror_row = None if mirror_shows(schema, without) else recipe.mirror_row
    return replace(recipe, network={**recipe.network, "without": without}, mirror_row=mirror_row)


def with_class_names(recipe: AgentRecipe, schema: SlotSchema, class_labels: Sequence[Sequence[str]]) -> AgentRecipe:
    """The recipe for a bundle whose classes the user may have renamed."""
    names = {label: name for name, labels in zip(schema.class_names, class_labels, strict=False) for label in labels}
    departures = tuple((names.get(name, name), top, bottom, reward) for name, top, bottom, reward in recipe.departures)
    return replace(recipe, departures=departures)
