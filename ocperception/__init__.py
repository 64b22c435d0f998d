"""Named objects from Atari pixels, for reinforcement learning."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ale_py
import gymnasium

from ocperception.core.detections import Detections
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.core.warning import PerceptionWarning

if TYPE_CHECKING:
    from ocperception.envs.make import make_env
    from ocperception.envs.pixel_wrapper import MOCObjectWrapper
    from ocperception.envs.ram_wrapper import RAMObjectWrapper
    from ocperception.envs.sb3_wrapper import VecMOCWrapper
    from ocperception.envs.vector_wrapper import MOCVectorWrapper
    from ocperception.envs.wrapper import ObjectWrapper
    from ocperception.perception.bundle import load_bundle

# In a clone without symlinks, as on Windows, the links to agents/ and pretrained/ are text files.
if Path(__file__).with_name("agents").is_file():
    __path__.append(str(Path(__file__).parents[1]))

gymnasium.register_envs(ale_py)
for _task, _module in (("FallingDigit", "falling_digit"), ("Forager", "forager")):
    gymnasium.register(
        f"ocperception/{_task}-v0", f"ocperception.agents.tasks.{_module}:{_task}", max_episode_steps=100
    )
gymnasium.register("ocperception/BigFish-v0", "ocperception.agents.tasks.bigfish:BigFish")

__version__ = "0.1.0"
__all__ = [
    "Detections",
    "MOCObjectWrapper",
    "MOCVectorWrapper",
    "ObjectClass",
    "ObjectWrapper",
    "PerceptionWarning",
    "RAMObjectWrapper",
    "SlotSchema",
    "VecMOCWrapper",
    "load_bundle",
    "make_env",
]

# Imported on first use, so that `import ocperception` does not pay for numba or SB3.
_HOMES = {
    "MOCObjectWrapper": "envs.pixel_wrapper",
    "MOCVectorWrapper": "envs.vector_wrapper",
    "VecMOCWrapper": "envs.sb3_wrapper",
    "ObjectWrapper": "envs.wrapper",
    "RAMObjectWrapper": "envs.ram_wrapper",
    "load_bundle": "perception.bundle",
    "make_env": "envs.make",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
