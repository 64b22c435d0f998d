"""The shipped bundles and agents on HackAtari's variants of their games. Needs the hackatari extra."""

import warnings
from contextlib import closing

import gymnasium as gym
import numpy as np
import tyro

from ocperception import PerceptionWarning
from ocperception.agents import load_agent
from ocperception.envs.foreign.hackatari import make_hackatari
from ocperception.evaluation.detection.metrics import ClassTally
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.changed_game import noting_warnings, python_seeded
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, Episode
from ocperception.evaluation.rollout.gap import explain_gap

# All that run in HackAtari 0.0.6, but for those that only repeat the default game.
VARIANTS = {
    "Boxing": "one_armed drunken_boxing switch_positions color_player_black color_player_red color_player_blue "
    "color_player_green color_enemy_white color_enemy_red color_enemy_blue color_enemy_green",
    "Carnival": "no_flying_ducks unlimited_ammo missile_speed_small_increase missile_speed_medium_increase "
    "missile_speed_large_increase",
    "MsPacman": "set_level_1 set_level_2 end_game caged_ghosts disable_orange disable_red disable_cyan disable_pink",
    "Pong": "lazy_enemy up_drift down_drift left_drift right_drift",
    "Riverraid": "no_fuel",
    "SpaceInvaders": "disable_shield_left disable_shield_middle disable_shield_right relocate_shields_slight_left "
    "relocate_shields_off_by_one relocate_shields_right controlable_missile",
    "Tennis": "wind_effect always_upper_pitches always_lower_pitches always_upper_player always_lower_player",
}
WRONG, WRONG_CLASS = 10, 20
"""Points under the unchanged game's class F-score, or under that of its weakest class."""


class UnderWay(gym.Wrapper):
    """Starts after one idle step. A variant acts from its first step, so a reset's frame shows the unchanged game."""

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self.env.reset(seed=seed, options=options)
        frame, *_, info = self.env.step(0)
        return frame, info


def spread(episodes: list[Episode]) -> str:
    returns = [episode.score for episode in episodes]
    cut = "*" if any(episode.cut_short for episode in episodes) else ""
    return f"{np.mean(returns):,.0f} ± {np.std(returns, ddof=len(returns) > 1):,.0f}{cut}"


def measure(game: str, variants: list[str], seeds: range, max_steps: int, ram_play: bool) -> tuple[tuple, int, list]:
    agent, gaps, on_ram, warned = load_agent(game), [], [], 0
    for seed in seeds:
        with python_seeded(seed), closing(UnderWay(make_hackatari(game, variants))) as frames:
            ram = agent.make_env("ram", env=frames)
            with noting_warnings() as noted:
                gaps.append(explain_gap(ram, agent.make_env("pixels", env=frames), agent, seed, max_steps))
            warned += bool(noted)
            if ram_play:
                on_ram.append(play_episode(ram, agent, seed, max_steps))
    tally = ClassTally()
    vars(tally).update({name: sum((vars(gap.named)[name] for gap in gaps), zero) for name, zero in vars(tally).items()})
    scores = tally.summary()
    weakest = f"{scores['weakest_class']} {scores['class_f_scores'][scores['weakest_class']]:.0f}"
    cells = [f"{scores['class_f_score']:.1f}", weakest, f"{warned} of {len(seeds)}", on_ram and spread(on_ram)]
    both = scores["class_f_score"], min(scores["class_f_scores"].values())
    return both, warned, [*cells, spread([gap.episode for gap in gaps])]


def main(
    games: tuple[str, ...] = tuple(VARIANTS),
    only: tuple[str, ...] = (),
    episodes: int = 3,
    max_steps: int = 2000,
    seed: int = HELD_OUT_SEED,
    ram_play: bool = True,
) -> None:
    warnings.simplefilter("ignore", PerceptionWarning)  # They are counted.
    rows, seeds = [], range(seed, seed + episodes)
    for game in games:
        usual = None
        for name in ["", *(own for own in VARIANTS[game].split() if not only or own in only)]:
            score, warned, cells = measure(game, [name] if name else [], seeds, max_steps, ram_play)
            usual = usual or score
            is_right = score[0] >= usual[0] - WRONG and score[1] >= usual[1] - WRONG_CLASS
            verdict = "right" if is_right else "wrong, warned" if warned == episodes else "WRONG, SILENT"
            rows.append([game, name or "(unchanged)", *cells, verdict])
            print(*rows[-1], flush=True)
    print(table(["Game", "Variant", "Class F-score", "Weakest class", "Warned", "RAM", "Pixels", "By F-score"], rows))


if __name__ == "__main__":
    tyro.cli(main)
