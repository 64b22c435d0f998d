"""The way to PettingZoo's wrapper, which can be imported only where that package is."""

from collections.abc import Sequence
from typing import Any

from ocperception.core.extras import is_installed
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.schema import SlotOrder
from ocperception.envs.wrappers.bundle_choice import BundleName
from ocperception.envs.wrappers.class_choice import Classes


def wrap_parallel_env(
    env: Any,
    bundle: BundleName = None,
    *,
    frame_skip: int = DEFAULT_FRAME_SKIP,
    device: str = "auto",
    classes: Classes = "all",
    features: Sequence[str] | None = None,
    slot_order: SlotOrder | None = None,
    include: Sequence[str] = (),
    observation: str = "vector",
) -> Any:
    """`MOCObjectWrapper` for PettingZoo's Atari games. It gives a `ParallelEnv` with a `schema` and a `bundle`.

    The players share one screen, so each gets the same objects, under the names of the game for one.

    Args:
        env: As from `pettingzoo.make("parallel", "atari/pong-v3")`, with its RGB frames and without a frame skip.
        bundle: A shipped game's name or a bundle's folder; by default the env's game.
        frame_skip: Frames for which a step repeats the actions and adds up the rewards.
        device: Where the detector runs, as for `MOCObjectWrapper`.
        classes: Those that get slots, as for `MOCObjectWrapper`.
        features: The entries of each slot, and those of the whole frame; by default the bundle's.
        slot_order: "position" or "arrival", as in `SlotSchema`; by default the bundle's.
        include: Optional classes to add after the default ones.
        observation: The form of the observations: "vector", "tokens", or "planes".
    """
    if not is_installed("pettingzoo"):
        raise ModuleNotFoundError('This needs pettingzoo. Run: pip install "pettingzoo[atari]"', name="pettingzoo")
    from ocperception.compat.pettingzoo_wrapper import MOCParallelWrapper

    view = {"classes": classes, "features": features, "slot_order": slot_order, "include": include}
    return MOCParallelWrapper(env, bundle, frame_skip, device=device, observation=observation, **view)
