"""A script as it would be written for OCAtari: a paddle that follows the ball. Only its import line has changed."""

import tyro

from ocperception.compat import OCAtari  # It was: from ocatari.core import OCAtari


def main(steps: int = 2000, seed: int = 0) -> None:
    env = OCAtari("ALE/Pong-v5", mode="ram", hud=False, obs_mode="obj")
    up, down = (env.get_action_meanings().index(name) for name in ("RIGHT", "LEFT"))
    observation, _ = env.reset(seed=seed)
    print(f"Observations of shape {observation.shape}, slots {env.max_objects_per_cat}")
    hits, was_coming = 0, False
    for _ in range(steps):
        player, ball, _ = env.objects
        action = 0
        if player and ball:
            offset = ball.center[1] + ball.dy - player.center[1] - player.dy
            action = up if offset < -6 else down if offset > 6 else 0
            hits += was_coming and ball.dx < 0 and ball.x > 100
            was_coming = ball.dx > 0
        observation, _, *ended, _ = env.step(action)
        if any(ended):
            env.reset()
    print(f"Returned the ball {hits} times. Last seen: {[thing for thing in env.objects if thing]}")
    env.close()


if __name__ == "__main__":
    tyro.cli(main)
