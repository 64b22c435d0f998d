import numpy as np
from support import vectors

from ocperception import make_env
from ocperception.agents import load_agent


def test_a_mirrored_agent_answers_a_mirrored_scene_with_the_mirrored_action():
    agent, env = load_agent("Boxing"), make_env("Boxing", source="ram")
    meanings = env.get_wrapper_attr("get_action_meanings")()
    assert meanings[agent.mirror.actions[meanings.index("UPLEFTFIRE")]] == "DOWNLEFTFIRE"
    seen = vectors(env, 200, policy=agent)
    folded, turned = agent.mirror.fold(seen, env.schema)
    assert turned.any() and (folded[:, 7] >= folded[:, 2]).all()
    actions = agent.predict(seen)[0]
    np.testing.assert_array_equal(actions, agent.mirror.unfold(agent.predict(folded)[0], turned))
    assert [agent.action_values(vector).argmax() for vector in seen[:40]] == actions[:40].tolist()
