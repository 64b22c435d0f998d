"""A bundle.json that contradicts itself is refused, where it would otherwise find nothing."""

import json
import shutil

import pytest
from support import ROOT

from ocperception import load_bundle


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda m: m["schema"]["classes"][0].update(name="Puck"), "has Puck, which the classifier never reports"),
        (lambda m: m["renames"].update(ObjectB="Bar", ObjectZ="Square"), "has Square"),
        (lambda m: m["renames"].update(ObjectZ="Square"), "got ObjectZ: Square"),
        (lambda m: m.update(found_classes=["ObjectA", "ObjectA"]), "repeats a name"),
        (lambda m: m.update(optional=[{"name": "Pill", "capacity": 2}]), "has Pill"),
        (lambda m: m.update(playfield=[60, 10, 5, 60]), "x0 < x1"),
        (lambda m: m.update(playfield=[5, 30, 60, 30]), "y0 < y1"),
        (lambda m: m.update(flickers="false"), "flickers must be a bool"),
    ],
)
def test_refused(edit, cause, tmp_path):
    path = shutil.copytree(ROOT / "tests/fixtures/v1/bundle", tmp_path / "bundle") / "bundle.json"
    manifest = json.loads(path.read_text())
    edit(manifest)
    path.write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match=f"bundle.json is not valid: .*{cause}"):
        load_bundle(path.parent)
