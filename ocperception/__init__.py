"""Named objects from Atari pixels, for reinforcement learning."""

from pathlib import Path
from typing import TYPE_CHECKING

import ale_py
import gymnasium

from ocperception.core.detections import Detections
from ocperception.core.exports import lazy_exports
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.core.warning import PerceptionWarning
from ocperception.formats.upgrades.env_spec import register_moved_wrappers

if TYPE_CHECKING:
    from ocperception.envs.make import make_env
    from ocperception.envs.wrappers.base import ObjectWrapper
    from ocperception.envs.wrappers.pixels import MOCObjectWrapper
    from ocperception.envs.wrappers.ram import RAMObjectWrapper
    from ocperception.envs.wrappers.sb3 import VecMOCWrapper
    from ocperception.envs.wrappers.vector import MOCVectorWrapper
    from ocperception.perception.bundle.bundle import load_bundle

# In a clone without symlinks, as on Windows, the links to agents/ and pretrained/ are text files.
if Path(__file__).with_name("agents").is_file():
    __path__.append(str(Path(__file__).parents[1]))

gymnasium.register_envs(ale_py)
register_moved_wrappers()
for _task, _module in (("FallingDigit", "falling_digit"), ("Forager", "forager")):
    gymnasium.register(
        f"ocperception/{_task}-v0", f"ocperception.agents.tasks.{_module}:{_task}", max_episode_steps=100
    )
gymnasium.register("ocperception/BigFish-v0", "ocperception.agents.tasks.bigfish:BigFish")

__version__ = "0.2.0"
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
__getattr__ = lazy_exports(
    __name__,
    {
        "MOCObjectWrapper": "ocperception.envs.wrappers.pixels",
        "MOCVectorWrapper": "ocperception.envs.wrappers.vector",
        "VecMOCWrapper": "ocperception.envs.wrappers.sb3",
        "ObjectWrapper": "ocperception.envs.wrappers.base",
        "RAMObjectWrapper": "ocperception.envs.wrappers.ram",
        "load_bundle": "ocperception.perception.bundle.bundle",
        "make_env": "ocperception.envs.make",
    },
    "agents",
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
