"""A bundle's model card."""

import re
from pathlib import Path
from typing import Any

from ocperception.envs.atari.inspection import is_ale_game
from ocperception.evaluation.detection.quality import SIGNS, quality_warnings
from ocperception.evaluation.detection.tables import detection_table
from ocperception.evaluation.reports.scores import score_tables, verdict
from ocperception.evaluation.reports.tables import as_text, table
from ocperception.formats.files import write_atomically
from ocperception.formats.store import is_shipped
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.grades import read_scores
from ocperception.training.classes.player import PLAYER

CARD, CARD_HEADING = "MODEL_CARD.md", rb"\A# .* bundle\r?\n"
_MODELS = {"space": "SPACE", "slot-attention": "Slot Attention"}
_SCHEMES = {"base": "reconstruction alone", "motion": "motion", "moc": "Motion and Object Continuity"}
_ORIGINS = {
    "ram": "To name the classes, {labels} labels were read from RAM. What those leave out are clusters of its "
    "encodings. The classifier and its box offsets keep these examples",
    "clusters": "The classes are clusters of its encodings, found without labels. The classifier has these examples",
    "adapted": "Its clusters took the classes of an earlier bundle by their size and place, without labels. The "
    "classifier has these examples",
}


def is_card(path: Path) -> bool:
    """Whether a file is a bundle's card, and not a user's own under that name."""
    return path.is_file() and bool(re.match(CARD_HEADING, path.read_bytes()[:1000]))


def write_card(bundle: Bundle, folder: Path) -> None:
    made, spec = bundle.provenance, bundle.spec.complete
    examples, graded = made["examples"], read_scores(folder)
    classes = [
        (
            kind.name,
            kind.capacity,
            _name_source(bundle, kind.name, is_shipped(folder)),
            sum(examples[name] for name in bundle.ridge.names if spec.renamed(name) == kind.name),
        )
        for kind in spec.schema.classes
    ]
    command = "\n".join(f"    {line}" for line in (made["command"] or "A call from Python").splitlines())
    signs = table(["Sign", "Percent"], ([wording, made["quality"][name]] for name, (wording, _) in SIGNS.items()))
    doubts = [] if graded else [f"**A sign of a poor result.** {warning}" for warning in quality_warnings(bundle)]
    limits = "\n".join(f"- {limit}" for limit in doubts + _limits(bundle))
    scheme = _SCHEMES[made["settings"].get("scheme", "moc")]
    origin = _ORIGINS[made["classes"]].format(
        labels=f"{made['labels_read']:,}" if "labels_read" in made else "up to 1,100"
    )
    card = f"""# {as_text(bundle.game)} bundle

A {_MODELS[bundle.network.architecture]} detector trained by {scheme}, and a ridge classifier on its encodings.
{_credit(bundle)}
{verdict(graded)}

## How it was made

{command}

Seed {made["seed"]}; {made["settings"]["steps"]:,} steps on {made["data"]["stacks"]:,} stacks of four frames \
(play: {as_text(made["data"]["play"])}; motion source: {as_text(made["motion"])}). The detector saw no labels.
{_time(bundle)}{origin}, and {examples["(rejects)"]} of things to reject:

{table(["Class", "Slots", "Name", "Examples"], classes)}

Its default features are {as_text(", ".join(bundle.spec.schema.chosen_features))}.{_left_out(bundle)}

## Scores

{_play_scores(graded) if graded else _scores(bundle)}{_player(bundle)}Signs of quality that need no labels:

{signs}

## Limits

{limits}
"""
    write_atomically(folder / CARD, card.encode())


def _name_source(bundle: Bundle, name: str, is_ours: bool) -> str:
    found = [own for own in bundle.ridge.names if bundle.spec.complete.renamed(own) == name]
    if bundle.has_ram_names and name in found and name not in bundle.spec.unnamed:
        return "from RAM"
    if name in found:
        return "by the actions" if name == PLAYER else "none yet"
    return "model-labelled" if is_ours else "from classes.csv"


def _left_out(bundle: Bundle) -> str:
    count = list(bundle.spec.renames.values()).count(None)
    return f" {count} more clusters are left out of the vector, as displays, decoration or scenery." if count else ""


def _credit(bundle: Bundle) -> str:
    """What carries the results, beyond the method's name."""
    settings, lines = bundle.provenance["settings"], []
    if settings.get("sprites") and settings.get("scheme") != "base" and bundle.network.architecture == "space":
        lines.append(
            "Its boxes are learned almost wholly from a teacher that finds recurring sprites by their motion; SPACE's "
            "own loss adds little to them."
        )
    if bundle.has_ram_names and find_game(bundle.game).checked:
        lines.append("The playfield and the slots are written by hand, and the box offsets are fitted to the RAM's.")
    return "".join(f"{line}\n" for line in lines)


def _play_scores(scores: dict[str, Any]) -> str:
    return f"""{score_tables(scores)}

These are from `ocperception evaluate`; the manual's guide to scoring explains them. The kinds are model-labelled.

"""


def _time(bundle: Bundle) -> str:
    minutes = bundle.provenance.get("cpu_minutes", {})
    stages = ", ".join(f"{own:.1f} for {stage}" for stage, own in minutes.items() if own is not None)
    return f"CPU minutes: {stages}.\n" if stages else ""


def _player(bundle: Bundle) -> str:
    if (check := bundle.provenance.get("player_without_ram")) is None:
        return ""
    verdict = "finds the player and puts it first" if check["found"] else "does not find the player"
    evidence = (
        f"its first class has an F-score of {check['f_score']:.1f} against the RAM's player"
        if "f_score" in check
        else "no class follows the actions"
    )
    return f"Without RAM, clustering this network's encodings {verdict}: {evidence}.\n\n"


def _scores(bundle: Bundle) -> str:
    if not bundle.scores:
        return ""
    last_row = (
        "The last row scores the\nboxes of the motion teacher from which the network learned; it names nothing."
        if "teacher_only" in bundle.scores
        else '"Motion alone" takes each blob that differs\nfrom the mode image as an object.'
    )
    return f"""{detection_table(bundle.scores)}

The truth is the relevant RAM objects that are drawn, under the names that training gave. A detection counts if its
centre is within half the true box's diagonal. The class F-score is the mean, over all classes that are true or found,
of the F-score with the right name; the other scores match without names. {last_row}

"""


def _reach(bundle: Bundle) -> str:
    data = bundle.provenance["data"]
    score = (
        f"The highest score in its training play was {data['highest_score']:,.0f}. " if "highest_score" in data else ""
    )
    levels = find_game(bundle.game).levels
    if "highest_level" not in data or levels is None:
        return score
    noun, level = levels.noun, data["highest_level"]
    held_out = "".join(f"{noun.capitalize()} {own} was held out. " for own in data.get("held_out_levels", ()))
    return f"{score}It reached {noun} {level}, and saw no later one. {held_out}"


def _limits(bundle: Bundle) -> list[str]:
    variant = ", ".join(f"{name} {value}" for name, value in bundle.variant.items()) or "default settings"
    looks = "sprites" if bundle.provenance["settings"].get("repainted") else "colours"
    limits = [
        f"Made for the game with {as_text(variant)}, and the {looks} and frame size of its training frames.",
        f"{_reach(bundle)}Levels and poses that training never saw may be missed or misnamed.",
        f"Objects centred outside the playfield {bundle.spec.playfield} count as HUD and are left out.",
        "An object that is hidden behind another, or has its background's colour, cannot be found.",
    ]
    if bundle.shrink.factor > 1:
        limits.append(f"The network sees one pixel in {bundle.shrink.factor} each way; the playfield is in those.")
    unseen = ", ".join(map(as_text, bundle.unseen_classes))
    if unseen:
        limits.append(f"Training found no {unseen}, so those slots stay empty.")
    elif is_ale_game(bundle.game):
        limits.append("Training found every class.")
    else:
        limits.append("Nothing has checked that no kind of object is missing: `evaluate --truth` can.")
    return limits
