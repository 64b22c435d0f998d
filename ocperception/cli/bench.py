"""`bench`."""

from tqdm import tqdm

from ocperception.cli.options import agent_option
from ocperception.cli.output import report
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.evaluation.bench.report import benchmark, benchmark_tables, summary_table
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import load_bundle


def bench(
    bundles: tuple[str, ...] = (),
    /,
    agent: str = "auto",
    steps: int = 100,
    rounds: int = 20,
    envs: tuple[int, ...] = (),
    json: bool = False,
    native: bool = False,
    all: bool = False,
    brief: bool = False,
) -> None:
    """Time the wrappers against the bare env and OCAtari, side by side, on one thread. Keep the machine idle.

    Args:
        bundles: Shipped games' names or bundles' folders; the checked games by default.
        agent: Who plays: auto (the shipped agent of a checked game), none, or an agent's name or folder.
        steps: Steps that each variant takes in a turn.
        rounds: Turns that each variant gets.
        envs: Sizes of vector envs in which to time a frame as well, such as 1 8 64.
        json: Print the report as JSON.
        native: Also time ALE's native vector env of 16 on all cores, against its own time without the wrapper.
            Games that flicker cannot run in it.
        all: Time every shipped Atari game.
        brief: Time only the one line and OCAtari's two modes, those in four rounds, and print only a row for each game.
    """
    if all and bundles:
        raise ValueError(f"--all times every shipped game. Leave out either that or {' '.join(bundles)}.")
    games = {game: folder for game, folder in shipped("bundle").items() if is_ale_game(game)}
    names = bundles or [str(folder) for game, folder in games.items() if all or find_game(game).checked]
    results = []
    for name in tqdm(names, unit="game", leave=False, disable=None):
        loaded = load_bundle(name, device="cpu")
        player = agent_option(agent, loaded.game)
        if agent == "auto" and player is not None and player.schema.differences(loaded.schema, slot_order=False):
            player = None
        results.append(benchmark(name, player, steps=steps, rounds=rounds, envs=envs, native=native, brief=brief))
    tables = [benchmark_tables(own) for own in results if envs or not brief]
    if brief or len(results) > 1:
        tables.append(summary_table(results))
    report({"benchmarks": results}, "\n".join(tables), json)
