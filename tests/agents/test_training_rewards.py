from dataclasses import replace

import pytest

from ocperception import make_env
from ocperception.agents.sb3.recipes import recipe_for
from ocperception.agents.sb3.rewards import TrainingRewards


def test_a_shot_is_judged_by_where_it_was_last_seen():
    env = make_env("Carnival", source="ram")
    zones = (("PlayerMissile", 0, 59, -1.0), ("PlayerMissile", 59, 180, 1.0))
    shaped = TrainingRewards(env, replace(recipe_for("ppo", "Carnival", env.schema), reward_unit=1e4, departures=zones))
    shaped.reset(seed=0)
    rewards = [shaped.step(int(step % 12 == 0))[1] for step in range(300)]
    assert sum(reward != 0 for reward in rewards) <= 2 * 25 and -1 in rewards
    scoring = [reward for reward in rewards if reward % 1]
    assert len(scoring) > 3 and sorted(scoring)[len(scoring) // 2] == pytest.approx(1, abs=0.01)
