"""A bundle's model card."""

from ocperception.evaluation.detection import detection_table
from ocperception.evaluation.tables import as_text, table
from ocperception.perception.bundle import Bundle


def model_card(bundle: Bundle) -> str:
    made = bundle.provenance
    examples = made["examples"]
    classes = [(kind.name, kind.capacity, examples[kind.name]) for kind in bundle.spec.complete.schema.classes]
    unseen = [as_text(name) for name, _, count in classes if not count]
    command = "\n".join(f"    {line}" for line in (made["command"] or "train_bundle(...), from Python").splitlines())
    limits = [
        "Made for the game's default mode and difficulty, with its own colours and frame size.",
        "It knows the levels and poses of its training play only. Others may be missed or misnamed.",
        f"Objects centred outside the playfield {bundle.spec.playfield} count as HUD and are left out.",
        "An object that is hidden behind another, or has its background's colour, cannot be found.",
    ]
    if bundle.spec.flickers:
        limits.append(
            "Sprites may flicker. Use `make_env`, which looks at the last two emulator frames, as the scores do."
        )
    if unseen:
        limits.append(f"Training found no example of {', '.join(unseen)}, so their slots stay empty.")
    bullets = "\n".join(f"- {limit}" for limit in limits)
    return f"""# {as_text(bundle.game)} bundle

A compact SPACE detector trained by Motion and Object Continuity, and a ridge classifier on its encodings.

## How it was made

{command}

Seed {made["seed"]}; {made["settings"]["steps"]:,} steps on {made["data"]["stacks"]:,} stacks of four frames \
(play: {as_text(made["data"]["play"])}). The detector saw no labels.
The classifier and its box offsets come from these examples, labelled from RAM, and from
{examples["(rejects)"]} examples of things to reject:

{table(["Class", "Slots", "Labelled examples"], classes)}

## Scores

{detection_table(bundle.scores)}

The truth is the relevant RAM objects that are drawn. A detection counts if its centre is within half the true box's
diagonal. "Motion alone" takes each blob that differs from the mode image as an object.

## Limits

{bullets}
"""
