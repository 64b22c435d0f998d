import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from ocperception import SlotSchema
from ocperception.agents import DuelingDQN, RelativeFeatures
from ocperception.agents.dqn.policy import DuelingHead
from ocperception.agents.dqn.replay import PrioritizedReplay


class Corridor(gym.Env):
    """Walk to the end that the second entry points at. Only the last step is rewarded."""

    observation_space = gym.spaces.Box(-4, 4, (2,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([0, self.np_random.choice([-1, 1])], np.float32)
        return self.state.copy(), {}

    def step(self, action):
        self.state[0] += 2 * action - 1
        done = bool(abs(self.state[0]) == 4)
        return self.state.copy(), float(done * np.sign(self.state.prod())), done, False, {}


def corridor():
    return Monitor(gym.wrappers.TimeLimit(Corridor(), 20))


@pytest.mark.parametrize("prioritized", [False, True])
def test_it_learns_a_toy_task_and_survives_saving(tmp_path, prioritized):
    model = DuelingDQN(
        "MlpPolicy",
        corridor(),
        learning_rate=3e-3,
        gamma=0.8,
        target_update_interval=50,
        exploration_fraction=0.5,
        prioritized=prioritized,
        policy_kwargs={"net_arch": [32, 32]},
        seed=0,
    )
    model.learn(1600, callback=CheckpointCallback(800, str(tmp_path)))
    loaded = DuelingDQN.load(tmp_path / "rl_model_1600_steps.zip", env=corridor())
    assert evaluate_policy(loaded, corridor(), 20) == (1, 0)
    assert isinstance(loaded.learn(10).replay_buffer, PrioritizedReplay if prioritized else NStepReplayBuffer)


def test_three_layers_and_a_dueling_head():
    network = DuelingDQN("MlpPolicy", corridor()).q_net
    assert sum(isinstance(layer, torch.nn.Linear) for layer in network.modules()) == 3
    head = DuelingHead(1, 2)
    head.linear.load_state_dict({"weight": torch.zeros(3, 1), "bias": torch.tensor([10.0, 1, 3])})
    assert head(torch.zeros(1, 1)).tolist() == [[9, 11]]


@pytest.mark.parametrize("prioritized", [False, True])
def test_the_target_of_worked_cases(prioritized):
    model = DuelingDQN("MlpPolicy", corridor(), gamma=0.5, n_steps=3, buffer_size=20, prioritized=prioritized, seed=0)
    # The online network prefers action 0. The target network values it at ten times the state's number.
    model.q_net = lambda states: torch.tensor([1.0, 0]).expand(len(states), 2)
    model.q_net_target = lambda states: torch.stack([10 * states[:, 0], torch.full((len(states),), 999.0)], dim=1)
    endings = [None, None, None, "time limit", None, "game over", None]
    for state, ending in enumerate(endings):
        model.replay_buffer.add(
            np.array([[state, 0]]),
            np.array([[state + 1, 0]]),
            np.array([0]),
            np.array([state + 1.0]),
            np.array([ending is not None]),
            [{"TimeLimit.truncated": ending == "time limit"}],
        )
    batch = model.replay_buffer.sample(200)
    assert dict(zip(batch.observations[:, 0].tolist(), model.td_target(batch)[:, 0].tolist(), strict=True)) == {
        0: 1 + 2 / 2 + 3 / 4 + 30 / 8,
        1: 2 + 3 / 2 + 4 / 4 + 40 / 8,
        2: 3 + 4 / 2 + 40 / 4,  # A time limit ends the sum of rewards, but the last state keeps its value.
        3: 4 + 40 / 2,
        4: 5 + 6 / 2,  # After a game over there is nothing more.
        5: 6,
        6: 7 + 70 / 2,  # The newest transition has no successor yet.
    }


def test_surprising_transitions_are_replayed_more_and_weigh_less():
    buffer = DuelingDQN("MlpPolicy", corridor(), prioritized=True, buffer_size=10, seed=0).replay_buffer
    for state in range(10):
        buffer.add(np.array([[state, 0]]), np.zeros((1, 2)), np.array([0]), np.zeros(1), np.zeros(1), [{}])
    buffer.reprioritize(np.where(buffer.sample(500).observations[:, 0] == 3, 1.0, 0.01))
    surprising = buffer.sample(500).observations[:, 0] == 3
    assert 0.5 < surprising.float().mean() < 0.75
    assert buffer.weights[surprising].max() < buffer.weights[~surprising].min()


def test_relative_features_are_offsets_in_pixels_and_zero_for_absent_objects():
    schema = SlotSchema({"Player": 1, "Ball": 1}, features=("present", "x", "y"))
    extract = RelativeFeatures(gym.spaces.Box(*schema.bounds()), schema)
    features = extract(torch.tensor([[1, 0.5, 0.2, 1, 0.6, 0.2], [1, 0.5, 0.2, 0, 0, 0]]))[:, 6:]
    np.testing.assert_allclose(features, [[*np.tanh([8 / 4, 8 / 16, 8 / 64]), 0, 0, 0], [0] * 6], atol=1e-5)


def test_intercepts_say_when_and_by_how_much_an_object_will_miss():
    schema = SlotSchema({"Player": 1, "Ball": 1})
    extract = RelativeFeatures(gym.spaces.Box(*schema.bounds()), schema, intercepts=True)
    # The ball is 32 pixels left of the player and level with it. It moves 8 pixels a step across, and 2 down.
    coming, leaving = extract(torch.tensor([[1, 0.5, 0, 0, 0, 1, 0.1, 0, dx, 0.25] for dx in (1, -1)]))[:, 16:]
    np.testing.assert_allclose(coming, [*np.tanh([8 / 4, 8 / 16, 8 / 64]), 0, 0, 0, 0.5, 0], atol=1e-5)
    assert not leaving.any()


def test_a_gap_weight_widens_the_lead_of_the_best_action():
    def lead(gap_weight):
        options = {"gamma": 0.8, "target_update_interval": 50, "policy_kwargs": {"net_arch": [32]}, "seed": 0}
        model = DuelingDQN("MlpPolicy", corridor(), 3e-3, n_steps=1, gap_weight=gap_weight, **options).learn(1200)
        return model.q_net(torch.tensor([[2.0, 1], [-2, -1]])).diff().abs().mean()

    assert lead(0.7) > 1.5 * lead(0)


def test_the_buffer_follows_n_steps_unless_it_is_the_users(tmp_path):
    DuelingDQN("MlpPolicy", corridor()).save(tmp_path / "model")
    assert not isinstance(DuelingDQN.load(tmp_path / "model", n_steps=1).replay_buffer, NStepReplayBuffer)
    assert DuelingDQN.load(tmp_path / "model", n_steps=7).replay_buffer.n_steps == 7
    own = {"replay_buffer_class": NStepReplayBuffer, "replay_buffer_kwargs": {"n_steps": 5}}
    assert DuelingDQN("MlpPolicy", corridor(), n_steps=1, **own).replay_buffer.n_steps == 5
    with pytest.raises(ValueError, match="needs n_steps=1"):
        DuelingDQN("MlpPolicy", corridor(), optimize_memory_usage=True)


@pytest.mark.parametrize("prioritized", [False, True])
def test_a_loaded_buffer_brings_its_transitions_but_not_its_settings(tmp_path, prioritized):
    first = DuelingDQN("MlpPolicy", corridor(), buffer_size=50, n_steps=5, prioritized=not prioritized).learn(40)
    first.save_replay_buffer(tmp_path / "buffer")
    model = DuelingDQN("MlpPolicy", corridor(), n_steps=2, prioritized=prioritized, learning_starts=0)
    model.load_replay_buffer(tmp_path / "buffer")
    buffer = model.learn(4).replay_buffer
    assert (isinstance(buffer, PrioritizedReplay), buffer.n_steps, buffer.size()) == (prioritized, 2, 44)
    np.testing.assert_array_equal(buffer.observations[:40], first.replay_buffer.observations[:40])


def test_a_plain_dqn_trains_on(tmp_path):
    DQN("MlpPolicy", corridor(), learning_starts=0).save(tmp_path / "model")
    model = DuelingDQN.load(tmp_path / "model", corridor())
    before = model.policy.parameters_to_vector()
    assert (model.learn(8).policy.parameters_to_vector() != before).any()


@pytest.mark.parametrize(("name", "value"), [("n_steps", 0), ("gap_weight", -3), ("huber_delta", 0)])
def test_bad_keywords_are_refused(name, value):
    with pytest.raises(ValueError, match=name):
        DuelingDQN("MlpPolicy", corridor(), **{name: value})
