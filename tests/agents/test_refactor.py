from dataclasses import replace
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import DQN, PPO
from support import needs_gnn

from ocperception.agents import load_agent
from ocperception.agents.refactor import study
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.imitation import DataParameters, learning_rate
from ocperception.agents.refactor.observations import Observations
from ocperception.agents.refactor.presets import PRESETS
from ocperception.agents.refactor.proposals import DetectorProposer
from ocperception.agents.refactor.recipes import recipe_for, without_motion
from ocperception.agents.refactor.settings import Faults, GraphSettings
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.agents.refactor.tasks.multi_mnist import MultiMNISTTask
from ocperception.agents.refactor.teachers import as_teacher, learn_teacher
from ocperception.evaluation.rollout.driver import Step, play_episode
from ocperception.formats.files import write_json
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.models.outputs import Objects
from ocperception.runs.run_folder import RunFolder

pytestmark = needs_gnn


def random_graphs(frames, places):
    corners, present = torch.rand(frames, places, 2), torch.rand(frames, places) < 0.6
    return Graphs(torch.rand(frames, places, 5), torch.cat([corners, corners + 0.1], 2), present, ~present)


@settings(max_examples=20)
@given(
    layer=st.sampled_from(["edge-conv", "point-conv"]), pooling=st.sampled_from(["max", "sum"]), seed=st.integers(0, 99)
)
def test_a_graphs_output_depends_neither_on_order_nor_on_its_batch(layer, pooling, seed):
    torch.manual_seed(seed)
    network, graphs = GraphNetwork(GraphSettings(layer=layer, pooling=pooling, width=8), 5, 3), random_graphs(3, 4)
    graphs.present[1] = False
    outputs, order = network(graphs), torch.randperm(4)
    shuffled = Graphs(*(column[:, order] for column in vars(graphs).values()))
    apart = torch.cat([network(shuffled[torch.tensor([row])]) for row in range(3)])
    torch.testing.assert_close(apart, outputs)
    assert not outputs[1].any()


def test_faults_drop_objects_and_add_spare_proposals():
    torch.manual_seed(0)
    graphs = random_graphs(200, 40)
    assert graphs.with_faults(Faults(dropped=0.9)).present.sum() / graphs.present.sum() == pytest.approx(0.1, abs=0.02)
    assert ((graphs.with_faults(Faults(false=3)).present & ~graphs.present).sum(dim=1) == 3).all()


def test_data_parameters_mute_a_sample_that_cannot_be_fitted():
    data, losses = DataParameters(8), torch.tensor([9.0] + [0.1] * 7)
    weighted = [data.weighted(torch.arange(8), losses) for _ in range(30)]
    assert weighted[0] == pytest.approx(losses.mean()) and weighted[-1] < 0.15


def test_any_sb3_agent_or_function_teaches():
    env = gym.make("CartPole-v1")
    step = Step(env, 0, 0, *env.reset(seed=0))
    for model in (DQN("MlpPolicy", env, seed=0, device="cpu"), PPO("MlpPolicy", env, seed=0, device="cpu")):
        assert as_teacher(model)(step).argmax() == model.predict(step.observation, deterministic=True)[0]
    assert as_teacher(lambda _: 1)(step).tolist() == [0, 1]
    with pytest.raises(ValueError, match="an action or 2 finite values"):
        as_teacher(lambda _: 5)(step)


@pytest.mark.parametrize(
    ("name", "options", "least"), [("FallingDigit", {"targets": 9}, 8), ("Forager", {"dots": 10}, 9)]
)
def test_shipped_students_play_with_more_objects_than_they_saw(name, options, least):
    env = gym.make(f"ocperception/{name}-v0", **options)
    student = load_agent(name, env=env)
    assert np.median([play_episode(env, student, seed).score for seed in range(4242, 4247)]) >= least
    assert student.predict(np.zeros((2, *env.observation_space.shape), np.uint8))[0].shape == (2,)
    with pytest.raises(ValueError, match="uint8 frames"):
        student.predict(np.zeros(env.observation_space.shape))


def test_a_studys_student_learns_to_play(tmp_path, monkeypatch):
    """The shipped detector stands in for one that would take minutes to train."""
    monkeypatch.setattr(GameTask, "make_proposer", lambda *_: load_agent("Forager").proposer)
    monkeypatch.setitem(PRESETS, "Forager", replace(PRESETS["Forager"], tests={2: {}}))
    recipe = replace(recipe_for("Forager"), demonstrations=1000, steps=400, episodes=10)
    report = study.refactor("Forager", tmp_path, recipe, baselines=False, progress=False)
    means = {row["title"]: row["scores"][0]["mean"] for row in report["rows"]}
    assert means["Random"] < 0.5 and means["GNN student"] > 0.75 * means["Scripted teacher"] > 1.3
    env, student = gym.make("ocperception/Forager-v0", dots=4), load_agent(tmp_path)
    assert np.median([play_episode(env, student, seed).score for seed in range(4242, 4247)]) > 3


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("Pacman", {}, "Forager stands in"),
        ("Forager", {"digits": "mnist"}, "digits is for FallingDigit, MultiMNIST; not for Forager"),
        ("Forager", {"bundle": "Pong"}, "bundle is for ALE games;"),
        ("Forager", {"teacher": "Pong"}, "plays Pong, not Forager"),
        ("MultiMNIST", {"teacher": "Pong"}, "teacher is for .* not for MultiMNIST"),
        ("Forager", {"teacher": "Forager", "teacher_steps": 99}, "not both"),
        ("Pong", {"teacher_steps": 99}, "for FallingDigit, Forager; not for Pong"),
        ("MultiMNIST", {"rl": "dqn"}, "rl is for .* not for MultiMNIST"),
        ("Pong", {"background": "black"}, "background is for .* not for Pong"),
        ("Pong", {"robustness": True}, "robustness is for .* not for Pong"),
    ],
)
def test_a_task_refuses_what_it_does_not_have(tmp_path, task, options, cause):
    with pytest.raises(ValueError, match=cause):
        study.refactor(task, tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())


def test_a_study_runs_every_variant_and_resumes(tmp_path, monkeypatch):
    recipe = recipe_for("Forager")
    recipe = replace(recipe, demonstrations=100, steps=2, episodes=1, detector=replace(recipe.detector, steps=3))
    options = {"background": "black", "robustness": True, "rl": "dqn", "rl_steps": 16, "progress": False}
    trained, train_and_score = [], study._train_and_score

    def interrupt_once(learner, *rest):
        trained.append(learner.title)
        if len(trained) == 2:
            raise KeyboardInterrupt
        return train_and_score(learner, *rest)

    monkeypatch.setattr("ocperception.agents.refactor.tasks.game.MAX_STEPS", 3)
    monkeypatch.setitem(PRESETS, "Forager", replace(PRESETS["Forager"], tests={3: {"dots": 3}}))
    monkeypatch.setattr(study, "_train_and_score", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        study.refactor("Forager", tmp_path, recipe, **options)
    rows = {row["title"]: row for row in study.refactor("Forager", tmp_path, recipe, **options)["rows"]}
    assert trained.count("GNN student") == 1 and {"Relation Net by DQN", "CNN student"} < set(rows)
    assert set(rows["GNN student"]["faults_in_play"]) == {"10% dropped", "50% dropped", "90% dropped", "25 false"}
    assert "recall" in (tmp_path / "scores.md").read_text()
    assert not load_agent(tmp_path).make_env().reset(seed=0)[0][0].any()  # The background is black again.


def test_a_teacher_by_dqn_learns_from_rewards_and_is_trained_once(tmp_path):
    class Bright(gym.Env):
        """The second action pays on a bright frame, and the first on a dark one."""

        observation_space, action_space = gym.spaces.Box(0, 255, (4, 4, 3), np.uint8), gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.frame = np.full((4, 4, 3), 255 * self.np_random.integers(2), np.uint8)
            return self.frame, {}

        def step(self, action):
            return self.frame, float(action == self.frame.any()), True, False, {}

    for make_env in (Bright, None):
        teacher = learn_teacher(make_env, 1500, 0, tmp_path / "teacher.safetensors", progress=False)
        values = [teacher(np.full((4, 4, 3), shade, np.uint8)) for shade in (0, 255)]
        np.testing.assert_allclose(values, np.eye(2), atol=0.3)


def test_the_paper_preset_has_the_supplements_schedules():
    fish, digits = recipe_for("BigFish", "paper"), recipe_for("MultiMNIST", "paper")
    assert [learning_rate(fish, step) for step in (0, 559_999, 560_000, 750_000)] == pytest.approx(
        [8e-4, 8e-4, 8e-5, 8e-6]
    )
    assert [learning_rate(digits, step) for step in (99_999, 100_000, 499_999)] == [1e-3, 5e-4, 1e-3 / 16]
    annealed = [digits.detector.elbo.at(step / digits.detector.steps) for step in (10_000, 30_000, 50_000, 90_000)]
    assert [own.temperature for own in annealed] == pytest.approx([2, 1.05, 0.1, 0.1])
    assert [own.presence_prior for own in annealed] == pytest.approx([0.1, 0.001**0.5, 0.01, 0.01])


def test_the_paper_preset_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("ocperception.agents.refactor.tasks.game.MAX_STEPS", 3)
    recipe = recipe_for("Forager", "paper")
    detector = replace(recipe.detector, steps=2, pairs=1)
    recipe = replace(recipe, demonstrations=64, steps=2, batch=8, episodes=1, detector=detector, threshold=0.9)
    report = study.refactor("Forager", tmp_path, recipe, teacher_steps=16, baselines=False, progress=False)
    written = (tmp_path / "scores.md").read_text()
    assert report["recipe"]["detector"]["scheme"] == "base" and "motion" not in written
    assert "16 steps of DQN" in written and "Scripted" not in written


def test_of_two_proposals_that_overlap_too_much_the_surer_stays():
    boxes = torch.tensor([[0.0, 0, 10, 10], [2, 2, 6, 6], [8, 0, 18, 10], [2, 2, 6, 6]])
    found = Objects(torch.tensor([0, 0, 0, 1]), torch.arange(4), boxes, torch.tensor([0.6, 0.9, 0.5, 0.2]), boxes)
    model, seen = Mock(anchors=boxes, detect=lambda *_: found), Observations(np.zeros((2, 20, 20, 3), np.uint8))
    assert DetectorProposer(model, (20, 20), 4, 0.1)(seen).present.sum() == 4
    graphs = DetectorProposer(model, (20, 20), 4, 0.1, max_overlap=0.4)(seen)
    torch.testing.assert_close(20 * graphs.boxes[graphs.present], boxes[1:])


def test_a_multi_mnist_study_also_scores_the_training_distribution(tmp_path):
    recipe = replace(recipe_for("MultiMNIST"), demonstrations=64, steps=2, baseline_steps=2, episodes=4)
    recipe = replace(recipe, detector=replace(without_motion(recipe.detector), steps=2))
    report = study.refactor("MultiMNIST", tmp_path, recipe, progress=False)
    assert sum("as_trained" in row for row in report["rows"]) == 5
    task, counts = MultiMNISTTask("MultiMNIST", {}), set()
    task.score(lambda seen: counts.update(map(len, seen.boxes)) or np.zeros((30, 1)), {}, 30)
    assert counts == {1, 2, 3}
    assert "As trained" in (tmp_path / "scores.md").read_text()
    assert load_agent(tmp_path).proposer.max_overlap == recipe.max_overlap < 1


def test_an_unfinished_run_keeps_the_first_releases_recipe(tmp_path):
    run, recipe = RunFolder.inside(tmp_path, "agent"), replace(recipe_for("MultiMNIST"), episodes=7)
    assert with_earlier_defaults(recipe, run.record, "MultiMNIST", "recipe.") == recipe
    run.work.mkdir()
    write_json(run.record, {"format_version": 1, "settings": {"recipe.threshold": 0.3, "recipe.episodes": 7}})
    resumed = with_earlier_defaults(recipe, run.record, "MultiMNIST", "recipe.")
    assert (resumed.steps, resumed.graph.patch, resumed.max_overlap, resumed.episodes) == (8000, 12, 1, 7)
    assert with_earlier_defaults(recipe_for("MultiMNIST"), run.record, "MultiMNIST", "recipe.") == recipe_for(
        "MultiMNIST"
    )


def test_only_the_compact_detector_without_motion_starts_with_free_encodings():
    recipes = recipe_for("Forager", motion=False), recipe_for("Forager"), recipe_for("Forager", "paper")
    assert [recipe.detector.elbo.at(0).what_weight for recipe in recipes] == [0, 1, 1]


def test_without_motion_only_a_task_of_tiny_objects_gets_other_anchors():
    assert recipe_for("Forager", motion=False).detector.space.anchors == ((4, 4),)
    assert recipe_for("BigFish", motion=False).detector.space.anchors == recipe_for("BigFish").detector.space.anchors
