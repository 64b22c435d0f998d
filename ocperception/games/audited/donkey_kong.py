"""DonkeyKong."""

from ocperception.games.audited_game import AuditedGame

GAME = AuditedGame(
    name="DonkeyKong",
    classes={"Player": 1, "Hammer": 1, "Barrel": 4},
    scenery={"DonkeyKong": 1, "Girlfriend": 1, "Ladder": 10},
)
