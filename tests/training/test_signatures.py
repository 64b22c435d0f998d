import gymnasium as gym
import numpy as np
from support import play

from ocperception import load_bundle
from ocperception.training.classes.signatures import signature_colors


def test_a_boxer_wears_black_though_the_frames_border_does_too_and_nobody_wears_the_ring():
    bundle = load_bundle("Boxing", device="cpu")
    frames = np.array([frame for frame, _ in play(gym.make("ALE/Boxing-v5"), 100)[1::2]])
    colors = signature_colors(frames, bundle.runtime(), bundle.ridge, bundle.spec, ("Player", "Enemy"))
    assert colors == {"Player": 0xD6D6D6, "Enemy": 0}
