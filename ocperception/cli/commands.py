"""The table of commands. Each one's module is imported only when it runs, since most need torch."""

from typing import NamedTuple


class Command(NamedTuple):
    function: str
    """As MODULE:NAME, within this package. Its parameters are the flags, and its docstring is the help."""
    extra: str
    summary: str
    resumes: bool = False


COMMANDS = {
    "demo": Command("play:demo", "agents", "watch a shipped agent play from pixels, as a GIF"),
    "list": Command("listing:list_shipped", "train", "show the shipped bundles and agents"),
    "learn": Command("learn:learn", "agents", "learn a game's objects and how to play it, from pixels alone", True),
    "atari100k": Command("learn:atari100k", "agents", "run learn on the Atari-100k benchmark", True),
    "collect": Command("collect:collect", "train", "record a data set"),
    "train": Command("train:train", "train", "learn the objects of a game, an env or a recording, as a bundle", True),
    "train-games": Command("train_games:train_games", "train", "train a small bundle for each of many games", True),
    "classes": Command("classes:classes", "train", "rename, merge or ignore a bundle's classes, and size their slots"),
    "adapt": Command("train:adapt", "train", "fit a bundle to changed looks, with the same schema", True),
    "evaluate": Command("evaluate:evaluate", "train", "grade a bundle, and draw what its vector misses"),
    "layers build": Command("layers:build", "train", "build the emulator that tells evaluate what is on the screen"),
    "layers verify": Command("layers:verify", "train", "check that emulator against the released ALE"),
    "layers sheet": Command("layers:sheet", "train", "draw a game's sprites, to sort them into kinds"),
    "record": Command("play:record", "agents", "record a GIF of play with the objects drawn"),
    "bench": Command("bench:bench", "train", "time the wrappers against the bare env"),
    "agent train": Command("agent:train", "agents", "train an agent on object vectors", True),
    "agent transfer": Command("transfer:transfer", "agents", "compare an agent on RAM and on pixels"),
    "agent benchmark": Command("transfer:benchmark", "agents", "train on RAM and score on pixels, game by game", True),
    "agent concepts": Command("concepts:concepts", "agents", "list the concepts that an agent reads, or its rules"),
    "agent explain": Command("concepts:explain", "agents", "step through an agent's decisions"),
    "agent distill": Command("concepts:distill", "agents", "turn an agent into a few readable rules"),
    "refactor": Command("refactor:refactor", "agents", "distil a teacher into a GNN over objects", True),
    "reproduce": Command("reproduce:reproduce", "agents", "rerun the papers' experiments", True),
    "sweep": Command("sweep:sweep", "train", "run a command over games, seeds and settings, locally or on Ray", True),
}
