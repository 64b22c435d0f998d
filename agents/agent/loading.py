"""Opens a trained agent's folder: `agent.json` and one safetensors file."""

import os
from pathlib import Path

from ocperception.agents.agent.agent import FORMAT_VERSION, Agent, AnyEnv
from ocperception.agents.rules.agent import RuleAgent
from ocperception.agents.sb3.agent import SB3Agent
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.formats.files import read_manifest
from ocperception.formats.paths import user_path
from ocperception.formats.store import find_folder
from ocperception.perception.devices import torch_device


def load_agent(name_or_path: str | os.PathLike[str], *, env: AnyEnv | None = None, device: str = "cpu") -> Agent:
    """Open a shipped agent, or one that you trained.

    Args:
        name_or_path: A shipped agent's name, such as `"Pong"` or `"Pong-rules"`, or an agent's folder.
        env: If given, the agent must fit it. See `Agent.check_env`.
        device: Where the network runs.

    Returns:
        The agent, frozen.

    Raises:
        FileNotFoundError: There is no such agent, or its training has not finished.
        ValueError: Its files are damaged or too new, or it does not fit `env`.

    Example:
        >>> from ocperception import make_env
        >>> env = make_env("Pong")
        >>> agent = load_agent("Pong", env=env)
        >>> action, _ = agent.predict(env.reset(seed=0)[0])
        >>> agent.game, env.action_space.contains(action)
        ('Pong', True)
    """
    if Path(name_or_path).suffix == ".zip" and user_path(name_or_path).is_file():
        raise ValueError(
            f"{name_or_path} is not an agent's folder. Open an SB3 zip in Python with its algorithm's load(), such as "
            "DuelingDQN.load(); evaluate_transfer() takes the result."
        )
    folder = find_folder(name_or_path, "agent", "ocperception agent train {game} --out DIR")
    manifest = read_manifest(folder / "agent.json", FORMAT_VERSION)
    if manifest.get("algorithm") == "gnn":
        from ocperception.agents.refactor.student import Student

        agent: Agent = Student.load(folder, manifest, torch_device(device))
    elif manifest.get("algorithm") == RuleAgent.algorithm:
        agent = RuleAgent.load(folder, manifest)
    elif manifest.get("algorithm") == SetQAgent.algorithm:
        agent = SetQAgent.load(folder, manifest)
    else:
        agent = SB3Agent.load(folder, manifest, torch_device(device))
    if env is not None:
        agent.check_env(env)
    return agent
