"""The games of the Atari-57 benchmark."""

from ocperception.games.atari100k import RANDOM_AND_HUMAN

_BEYOND_ATARI_100K = """
    Asteroids Atlantis BeamRider Berzerk Bowling Centipede Defender DoubleDunk Enduro FishingDerby Gravitar IceHockey
    MontezumaRevenge NameThisGame Phoenix Pitfall Riverraid Robotank Skiing Solaris SpaceInvaders StarGunner Surround
    Tennis TimePilot Tutankham Venture VideoPinball WizardOfWor YarsRevenge Zaxxon
"""
ATARI_57 = tuple(sorted([*RANDOM_AND_HUMAN, *_BEYOND_ATARI_100K.split()]))
