"""`bench`."""

from ocperception.cli.options import agent_option
from ocperception.cli.output import report
from ocperception.evaluation.bench.report import benchmark, benchmark_tables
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
) -> None:
    """Time the wrappers against the bare env and OCAtari, side by side, on one thread. Keep the machine idle.

    Args:
        bundles: Shipped games' names or bundles' folders; the checked games by default.
        agent: Who plays: auto (the shipped agent, if any), none, or an agent's folder.
        steps: Steps that each variant takes in a turn.
        rounds: Turns that each variant gets.
        envs: Sizes of vector envs in which to time a frame as well, such as 1 8 64.
        json: Print the report as JSON.
        native: Also time ALE's native vector env of 16 on all cores, against its own time without the wrapper.
            Games that flicker cannot run in it.
    """
    names = bundles or [str(folder) for game, folder in shipped("bundle").items() if find_game(game).checked]
    results = []
    for name in names:
        loaded = load_bundle(name, device="cpu")
        player = agent_option(agent, loaded.game)
        if agent == "auto" and player is not None and player.schema.differences(loaded.schema, slot_order=False):
            player = None
        results.append(benchmark(name, player, steps=steps, rounds=rounds, envs=envs, native=native))
    report({"benchmarks": results}, "\n".join(map(benchmark_tables, results)), json)
