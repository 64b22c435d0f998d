import numpy as np
import pytest

from ocperception import Detections, load_bundle, make_env
from ocperception.agents import load_agent
from ocperception.data.collect import collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.evaluation.detection.metrics import ClassTally, Tally
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import Episode, retention, summarize
from ocperception.evaluation.rollout.gap import Gap
from ocperception.games import checked_games


def boxes(*objects, ids=None):
    """6 by 8 pixels, so the diagonal is 10."""
    return Detections([(x, 0, x + 6, 8) for _, x in objects], [name for name, _ in objects], track_ids=ids)


def test_a_worked_frame():
    tally = Tally()
    # A hit at the limit, its double, a hit with the wrong name, and a near miss.
    tally.add(boxes(("A", 5), ("A", -5), ("A", 51), ("B", 105.1)), boxes(("A", 0), ("B", 50), ("B", 100)))
    tally.add(Detections(), Detections())
    expected = {
        "objects": 3,
        "precision": 50,
        "recall": 66.667,
        "f_score": 57.143,
        "class_accuracy": 50,
        "position_error": 3,
    }
    assert tally.overall.scores() == expected
    assert tally.classes["B"].scores()["recall"] == 50


def test_the_gap_counts_swaps_and_keeps_the_worst_frame():
    gap, frame, ram = Gap(("A",)), np.zeros((8, 80, 3), np.uint8), boxes(("A", 0), ("A", 50), ids=[0, 1])
    for pixels in (ram, boxes(("A", 0), ("A", 51), ids=[1, 0]), boxes(("A", 0), ids=[1])):
        gap.add(frame, ram, pixels, pixels == ram)
    summary = gap.summary()
    assert summary["classes"]["A"] == {
        "objects": 6,
        "misses": 1,
        "false_objects": 0,
        "wrong_classes": 0,
        "slot_swaps": 2,
        "position_error": 0.2,
    }
    assert (summary["worst_steps"], summary["equal_vectors"]) == ([2], 1)  # Step 1 is too close to count as well.
    for pixels in [ram] * 20 + [boxes(("A", 0), ("A", 51), ids=[0, 1])]:
        gap.add(frame, ram, pixels, pixels == ram)
    assert gap.summary()["worst_steps"] == [2, 23]


def test_intervals_and_retention():
    summary = summarize([Episode(1, 5, False), Episode(2, 5, False), Episode(3, 5, True)])
    assert summary["ci95"] == pytest.approx([2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5], abs=1e-3)
    assert summary["cut_short"] == 1
    assert retention(np.full(3, 20.0), np.full(3, 10.0), np.full(3, -20.0)) == {"value": 0.75, "ci95": [0.75, 0.75]}
    assert retention(np.zeros(3), np.ones(3), np.zeros(3))["value"] is None
    assert retention(np.array([-3.0, 0, 4]), np.ones(3), np.zeros(3))["value"] is None


def test_a_stalling_episode_is_cut_short():
    assert play_episode(make_env("Pong"), None, seed=0, max_steps=20) == Episode(0, 20, cut_short=True)


def test_users_text_stays_text_in_a_table():
    assert table(["Class"], [["a|b\n<i>"]]).splitlines()[2] == r"| a\|b \<i\> |"


TARGETS = {
    "AirRaid": 95,
    "Boxing": 98,
    "Carnival": 96,
    "MsPacman": 96,
    "Pong": 99.5,
    "Riverraid": 90,
    "SpaceInvaders": 96,
    "Tennis": 95,
}


@pytest.mark.parametrize("game", checked_games())
def test_shipped_bundles_meet_their_targets_on_fresh_play(tmp_path, game):
    agent = load_agent(game)
    collect_dataset(game, tmp_path / "data", {"test": 80}, seed=77, agent=agent, search_steps=0, progress=False)
    report = evaluate_bundle(load_bundle(game), Stacks(tmp_path / "data", "test"))
    scores, shown = report["overall"], [name for name, own in report["classes"].items() if own["objects"]]
    repainted = np.mean([report["repainted"]["class_f_scores"][name] for name in shown])
    assert 88 < repainted < 90 if game == "Tennis" else repainted >= 90  # Tennis misses the target, by its shadow.
    assert scores["f_score"] >= 100 - 1.5 * (100 - TARGETS[game])  # These frames are few, and come from two episodes.
    assert scores["class_accuracy"] >= 95 and scores["position_error"] <= 1.5


def test_the_class_f_score_hides_no_class():
    tally = ClassTally()
    crowd = [("A", x) for x in range(0, 160, 20)]
    tally.add(boxes(*crowd, ("A", 200), ("Z", 300)), boxes(*crowd, ("B", 200)))
    summary = tally.summary()
    assert summary["class_f_scores"] == {"A": pytest.approx(1600 / 17, abs=1e-3), "B": 0, "Z": 0}
    assert (summary["class_f_score"], summary["weakest_class"]) == (pytest.approx(1600 / 17 / 3, abs=1e-3), "B")
