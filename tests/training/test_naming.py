"""Which sightings RAM's labels name."""

from types import SimpleNamespace

import numpy as np

from ocperception import Detections, SlotSchema
from ocperception.training.classes.fewshot import name_appearances, widen_to_named
from ocperception.training.classes.looks import divide_by_looks
from ocperception.training.classes.sightings import Sightings

FRAMES = 20


def always(*boxes):
    """Each box has a look of its own, and is in every frame."""
    looks = np.tile(np.arange(len(boxes)), FRAMES)
    return Sightings(
        np.arange(FRAMES).repeat(len(boxes)), np.array(boxes, float)[looks], looks, np.eye(len(boxes)), FRAMES
    )


class SameLabels:
    def __init__(self, **boxes):
        self.visible = Detections(list(boxes.values()), list(boxes))

    def __getitem__(self, _):
        return SimpleNamespace(visible=self.visible)


def test_the_largest_piece_names_a_thing_unless_the_whole_is_found():
    labels = SameLabels(Diver=(10, 10, 20, 30), Boat=(50, 10, 70, 20))
    fins, eye, boat, flag = (12, 24, 18, 28), (14, 19, 16, 21), (50, 11, 70, 21), (57, 13, 63, 17)
    assert name_appearances(always(fins, eye, boat, flag), labels, ["Diver", "Boat"], 16, 0).kinds.tolist() == [
        0,
        2,
        1,
        2,
    ]


def test_a_lines_parts_get_its_name_and_keep_their_size():
    parts = [(30, top, 31, top + 8) for top in range(16, 56, 8)]
    named = name_appearances(always(*parts), SameLabels(Rope=(30, 16, 31, 56)), ["Rope"], 16, 0)
    assert not named.kinds.any() and not np.any([example.offsets for example in named.examples])


def test_a_thing_in_the_middle_of_a_large_one_keeps_its_own_name():
    labels = SameLabels(Platform=(20, 40, 60, 50), Skull=(38, 38, 46, 51))
    assert name_appearances(always((37, 38, 44, 51)), labels, ["Platform", "Skull"], 16, 0).kinds.tolist() == [1]


def test_the_playfield_grows_to_what_ram_names_and_to_nothing_else():
    sightings, schema = always((70, 162, 86, 168), (70, 190, 78, 198)), SlotSchema({"Treasure": 1})
    labels = SameLabels(Treasure=(70, 162, 86, 168), Score=(70, 190, 78, 198))
    assert widen_to_named((0, 0, 160, 160), sightings, labels, schema, 0) == ((0, 0, 160, 168), 8)


def test_rare_looks_merge_before_common_ones():
    looks = np.repeat(np.arange(4), [500, 400, 5, 5])
    sightings = Sightings(np.arange(len(looks)), np.tile([0.0, 0, 8, 8], (len(looks), 1)), looks, np.eye(4), len(looks))
    assert divide_by_looks(sightings, np.zeros(4, int), 0, 3, 0).tolist() == [0, 1, 2, 2]
