"""What a class is in its game. Tracking and features go by this, so that a name is only a name."""

import re
from typing import Literal, get_args

Role = Literal["player", "player_shot", "shot", "other"]
ROLES: tuple[Role, ...] = get_args(Role)
_SHOT_NAME = re.compile(r"((?i:missile|bullet|projectile|torpedo|laser)|(?<![A-Za-z])shot|Shot|SHOT)$")


def suggest_role(name: str) -> Role:
    """For a class that is made without a role. Classes that were stored without one rely on these very answers.

    >>> [suggest_role(name) for name in ("Player", "PlayerMissile", "Bullet", "Slingshot")]
    ['player', 'player_shot', 'shot', 'other']
    """
    if _SHOT_NAME.search(name):
        return "player_shot" if name.lower().startswith("player") else "shot"
    return "player" if name == "Player" else "other"
