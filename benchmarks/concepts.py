"""The figures of docs/results/concepts.md: returns from pixels on held-out seeds, and how faithful explanations are.

python benchmarks/concepts.py returns Pong-aligned Pong-rules --variant lazy_enemy
python benchmarks/concepts.py faithfulness Pong Boxing SpaceInvaders
"""

import numpy as np
import tyro

from ocperception.agents import explain_decision, load_agent
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, summarize


def returns(names: tuple[str, ...], /, variant: tuple[str, ...] = (), episodes: int = 30) -> None:
    """Greedy play of whole episodes."""
    for name in names:
        agent = load_agent(name)
        with agent.make_env(variant=variant) as env:
            scores = summarize([play_episode(env, agent, HELD_OUT_SEED + index) for index in range(episodes)])
        print(name, *variant, scores, flush=True)


def faithfulness(names: tuple[str, ...], /, episodes: int = 3, steps: int = 600, every: int = 6) -> None:
    """How often hiding the top-ranked object changes the action, and how often hiding another does."""
    for name in names:
        agent, top, others = load_agent(name), [], []
        slot_of_entry = np.repeat(agent.schema.slot_names, len(agent.schema.features))
        with agent.make_env() as env:
            for index in range(episodes):
                vector, _ = env.reset(seed=HELD_OUT_SEED + index)
                for step in range(steps):
                    action = int(agent.predict(vector)[0])
                    if step % every == 0 and len(ranked := explain_decision(agent, vector).objects) > 1:
                        hidden = np.array([vector * (slot_of_entry != slot) for slot in ranked])
                        first, *rest = agent.predict(hidden)[0] != action
                        top.append(first)
                        others.append(np.mean(rest))
                    vector, _, terminated, truncated, _ = env.step(action)
                    if terminated or truncated:
                        break
        print(f"{name}: {len(top)} decisions, top {np.mean(top):.0%}, another {np.mean(others):.0%}", flush=True)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"returns": returns, "faithfulness": faithfulness})
