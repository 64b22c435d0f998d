"""Named objects from Atari pixels, for reinforcement learning."""

from pathlib import Path
from typing import TYPE_CHECKING

import ale_py
import gymnasium

from ocperception.core.exports import lazy_exports
from ocperception.formats.upgrades.env_spec import register_moved_wrappers

if TYPE_CHECKING:
    from ocperception.core.detections import Detections as Detections
    from ocperception.core.schema import ObjectClass as ObjectClass
    from ocperception.core.schema import SlotSchema as SlotSchema
    from ocperception.core.warning import PerceptionWarning as PerceptionWarning
    from ocperception.envs.make import make_env as make_env
    from ocperception.envs.wrappers.base import ObjectWrapper as ObjectWrapper
    from ocperception.envs.wrappers.pixels import MOCObjectWrapper as MOCObjectWrapper
    from ocperception.envs.wrappers.ram import RAMObjectWrapper as RAMObjectWrapper
    from ocperception.envs.wrappers.sb3 import VecMOCWrapper as VecMOCWrapper
    from ocperception.envs.wrappers.vector import MOCVectorWrapper as MOCVectorWrapper
    from ocperception.perception.bundle.bundle import load_bundle as load_bundle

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

# Imported on first use, so that `import ocperception` does not pay for numba or SB3.
_HOMES = {
    "Detections": "core.detections",
    "MOCObjectWrapper": "envs.wrappers.pixels",
    "MOCVectorWrapper": "envs.wrappers.vector",
    "ObjectClass": "core.schema",
    "ObjectWrapper": "envs.wrappers.base",
    "PerceptionWarning": "core.warning",
    "RAMObjectWrapper": "envs.wrappers.ram",
    "SlotSchema": "core.schema",
    "VecMOCWrapper": "envs.wrappers.sb3",
    "load_bundle": "perception.bundle.bundle",
    "make_env": "envs.make",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES, "agents")
