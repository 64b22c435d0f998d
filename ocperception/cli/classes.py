"""`classes`."""

from pathlib import Path

from ocperception.cli.output import report
from ocperception.evaluation.reports.tables import table
from ocperception.perception.bundle.bundle import Bundle
from ocperception.training.classes.editing import edit_classes


def class_table(bundle: Bundle) -> str:
    spec = bundle.spec.complete
    rows = (
        [
            kind.name,
            kind.capacity,
            kind.hold,
            ", ".join(own for own in bundle.ridge.names if spec.renamed(own) == kind.name),
        ]
        for kind in spec.schema.classes
    )
    return table(["Class", "Slots", "Hold", "Found as"], rows)


def classes(
    bundle: str, /, file: Path | None = None, out: Path | None = None, overwrite: bool = False, json: bool = False
) -> None:
    """Apply a bundle's classes.csv: rename, merge, split or ignore classes and size their slots.

    Args:
        bundle: A bundle's folder, or with --out, a shipped game's name.
        file: Another table than the folder's classes.csv, which is then rewritten to match.
        out: A new folder for the result; by default the bundle is changed in place.
        overwrite: Replace files that are in the way.
        json: Print the schema as JSON.
    """
    edited = edit_classes(bundle, file, out=out, overwrite=overwrite)
    report(edited.schema.to_dict(), f"{class_table(edited)}\n\nSaved the bundle in {out or bundle}.", json)
