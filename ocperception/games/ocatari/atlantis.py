"""Atlantis. The city's buildings can be destroyed, and the two side guns cannot."""

from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Atlantis",
    classes={
        "Projectile": 2,
        "AcropolisCommandPost": 1,
        "Generator": 3,
        "DomedPalace": 1,
        "BridgedBazaar": 1,
        "AquaPlane": 1,
        "GorgonShip": 4,
        "BanditBomber": 4,
        "Deathray": 1,
    },
    scenery={"Sentry": 2},
)
