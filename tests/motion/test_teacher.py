import numpy as np
import pytest
from support import toy_stack

from ocperception.data.dataset import Stacks
from ocperception.motion import MotionTeacher, TeacherSettings
from ocperception.motion.targets import FIRST_PART
from ocperception.training.scoring import score_teacher


def test_the_teacher_alone_finds_the_boxes_of_new_frames(toy_data):
    teacher, rng = MotionTeacher.fit(Stacks(toy_data, "train")), np.random.default_rng(1)
    stacks = [toy_stack(rng) for _ in range(30)]
    assert sum(sorted(teacher.boxes(stack, 3).tolist()) == sorted(truth.tolist()) for stack, truth in stacks) >= 28


def test_its_thresholds_reach_the_blobs_the_source_and_the_sprites(toy_data, monkeypatch):
    def count(sprites=False, **thresholds):
        teacher = MotionTeacher.fit(stacks, sprites=sprites, settings=TeacherSettings(**thresholds))
        return len(teacher.boxes(stacks[0], 0))

    stacks = Stacks(toy_data, "train")
    assert count() == count(sprites=True) == 2
    assert count(join_columns=64, join_rows=64) == 1
    assert count(scenery_length=0.1) == 1  # The bar becomes scenery.
    monkeypatch.setattr("ocperception.motion.teacher._MIN_RECURRING_SHARE", 0.1)
    teacher = MotionTeacher.fit(stacks, settings=TeacherSettings(max_sprite_side=8))
    assert sorted(own >= FIRST_PART for own in teacher.example(stacks[0], 0).identities)[:2] == [False, True]


@pytest.mark.parametrize(
    "wrong", [{"join_rows": 0}, {"scenery_length": 2}, {"flow_speed": -1}, {"max_still_side": 1.5}]
)
def test_impossible_thresholds_are_refused(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} should be"):
        TeacherSettings(**wrong)


def test_it_is_scored_against_ram_objects(pong_data):
    def scores(source="auto", **thresholds):
        teacher = MotionTeacher.fit(
            Stacks(pong_data, "train"), source, sprites=False, settings=TeacherSettings(**thresholds)
        )
        return score_teacher(teacher, Stacks(pong_data, "test"))

    usual = scores()
    assert usual["f_score"] > 90 and usual["class_recalls"].keys() == {"Ball", "Enemy", "Player"}
    assert scores("scenery", join_columns=64, join_rows=64)["f_score"] < 70
