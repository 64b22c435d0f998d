"""Named objects from Atari pixels, for reinforcement learning."""

from pathlib import Path
from typing import TYPE_CHECKING

import ale_py
import gymnasium

from ocperception.core.detections import Detections
from ocperception.core.exports import lazy_exports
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
__getattr__ = lazy_exports(
    __name__,
    {
        "MOCObjectWrapper": "ocperception.envs.pixel_wrapper",
        "MOCVectorWrapper": "ocperception.envs.vector_wrapper",
        "VecMOCWrapper": "ocperception.envs.sb3_wrapper",
        "ObjectWrapper": "ocperception.envs.wrapper",
        "RAMObjectWrapper": "ocperception.envs.ram_wrapper",
        "load_bundle": "ocperception.perception.bundle",
        "make_env": "ocperception.envs.make",
    },
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
