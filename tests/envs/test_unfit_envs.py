"""Envs whose observations are not bare frames are refused with the cause."""

import gymnasium as gym
import pytest

from ocperception import MOCObjectWrapper, MOCVectorWrapper, RAMObjectWrapper
from ocperception.core.shrink import Shrink


@pytest.mark.parametrize("wrapper", [MOCObjectWrapper, RAMObjectWrapper])
def test_sound(wrapper):
    with pytest.raises(ValueError, match=r"got a dict of image, sound\. Make the env without sound_obs"):
        wrapper(gym.make("ALE/Pong-v5", sound_obs=True))


def test_sound_in_a_vector_env():
    with pytest.raises(ValueError, match=r"got a dict of image, sound.*sound_obs"):
        MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 1, "sync", sound_obs=True))


@pytest.mark.parametrize("size", [(16, 1100), (2100, 47)])
def test_frames_too_narrow_to_shrink(size):
    with pytest.raises(ValueError, match=r"too narrow.*Crop"):
        Shrink.choose(size, None)
