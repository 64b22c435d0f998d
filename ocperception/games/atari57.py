"""The games of the Atari-57 benchmark."""

from ocperception.games import atari100k

RANDOM_AND_HUMAN = atari100k.RANDOM_AND_HUMAN | {
    "Asteroids": (719.1, 47388.7),
    "Atlantis": (12850.0, 29028.1),
    "BeamRider": (363.9, 16926.5),
    "Berzerk": (123.7, 2630.4),
    "Bowling": (23.1, 160.7),
    "Centipede": (2090.9, 12017.0),
    "Defender": (2874.5, 18688.9),
    "DoubleDunk": (-18.6, -16.4),
    "Enduro": (0.0, 860.5),
    "FishingDerby": (-91.7, -38.7),
    "Gravitar": (173.0, 3351.4),
    "IceHockey": (-11.2, 0.9),
    "MontezumaRevenge": (0.0, 4753.3),
    "NameThisGame": (2292.3, 8049.0),
    "Phoenix": (761.4, 7242.6),
    "Pitfall": (-229.4, 6463.7),
    "Riverraid": (1338.5, 17118.0),
    "Robotank": (2.2, 11.9),
    "Skiing": (-17098.1, -4336.9),
    "Solaris": (1236.3, 12326.7),
    "SpaceInvaders": (148.0, 1668.7),
    "StarGunner": (664.0, 10250.0),
    "Surround": (-10.0, 6.5),
    "Tennis": (-23.8, -8.3),
    "TimePilot": (3568.0, 5229.2),
    "Tutankham": (11.4, 167.6),
    "Venture": (0.0, 1187.5),
    "VideoPinball": (16256.9, 17667.9),
    "WizardOfWor": (563.5, 4756.5),
    "YarsRevenge": (3092.9, 54576.9),
    "Zaxxon": (32.5, 9173.3),
}
"""The usual scores: DeepMind's, as Open RL Benchmark lists them."""
ATARI_57 = tuple(sorted(RANDOM_AND_HUMAN))


def human_normalized(game: str, score: float) -> float:
    """0 for random play, and 1 for the human.

    >>> human_normalized("Enduro", 430.25), human_normalized("Freeway", 14.8)
    (0.5, 0.5)
    """
    random, human = RANDOM_AND_HUMAN[game]
    return (score - random) / (human - random)
