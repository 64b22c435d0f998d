from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from support import TINY_MODEL, play

from ocperception import load_bundle
from ocperception.games import checked_games
from ocperception.kernels.compiling import kernel
from ocperception.models.space.model import Space
from ocperception.perception.bundle.network import Network
from ocperception.perception.cpu import memory
from ocperception.perception.cpu.matmul import Layer, apply_layer, apply_narrow, pack_layer


@pytest.mark.parametrize("game", checked_games())
def test_the_tuned_path_and_torch_give_the_same_detections(game):
    frames = np.array([frame for frame, _ in play(gym.make(f"ALE/{game}-v5"), 240)[::8]])
    tuned, reference = (
        load_bundle(game, device="cpu").perceive(frames),
        load_bundle(game, device="torch-cpu").perceive(frames),
    )
    assert sum(map(len, tuned)) > len(frames)
    for ours, theirs in zip(tuned, reference, strict=True):
        ours, theirs = (found[np.lexsort(found.boxes.T)] for found in (ours, theirs))
        assert ours.labels.tolist() == theirs.labels.tolist()
        np.testing.assert_array_equal(ours.boxes, theirs.boxes)
        np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-4)
        np.testing.assert_allclose(ours.encodings, theirs.encodings, atol=1e-4)


@pytest.fixture(scope="module")
def untrained():
    """Odd sizes throughout, and so many proposals that the cap applies."""
    torch.manual_seed(0)
    size = (37, 50)
    model = Space(type(TINY_MODEL)(**vars(TINY_MODEL) | {"dilations": (1, 3), "max_proposals": 40}), size)
    model(torch.randint(256, (4, *size, 3), dtype=torch.uint8))  # Moves batch norm off its defaults.
    model.proposer.presence.bias.data.zero_()
    network = Network(model.settings, {name: tensor.numpy() for name, tensor in model.state_dict().items()})
    return network, (size, (6, 0, 40, 37))


@settings(max_examples=25)
@given(seed=st.integers(0, 2**31), patches=st.lists(st.integers(0, 60), min_size=1, max_size=5))
def test_earlier_frames_never_change_a_result(untrained, seed, patches):
    network, view = untrained
    rng = np.random.default_rng(seed)
    running, reference = network.runtime(*view), network.runtime(*view, "torch-cpu")
    frame = rng.integers(256, size=(37, 50, 3), dtype=np.uint8)
    for side in patches:  # From no pixel to every pixel.
        y, x = (rng.integers(max(extent - side, 0) + 1) for extent in frame.shape[:2])
        patch = frame[y : y + side, x : x + side]
        patch[:] = rng.integers(256, size=patch.shape)
        found = running.propose_one(frame)
        assert len(found[0])
        without_memos = Network(network.settings, network.tensors).runtime(*view)
        for ours, fresh in zip(found, without_memos.propose_one(frame), strict=True):
            np.testing.assert_array_equal(ours, fresh)
        for ours, theirs in zip(found, reference.propose_one(frame), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize(
    "sizes", [{"window": 1, "glimpse": 2, "what_dim": 1}, {"trunk_channels": 70, "anchors": ((3.0, 4.0),) * 8}]
)
def test_unusual_sizes_agree_with_torch(sizes):
    torch.manual_seed(0)
    model = Space(type(TINY_MODEL)(**vars(TINY_MODEL) | sizes | {"max_proposals": 20}), (33, 40)).eval()
    model.proposer.presence.bias.data.zero_()
    frame = np.random.default_rng(0).integers(256, size=(33, 40, 3), dtype=np.uint8)
    found = [
        Network.of(model).runtime((33, 40), (0, 0, 40, 33), own).propose_one(frame) for own in ("cpu", "torch-cpu")
    ]
    assert len(found[0][0])
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_threads_can_share_a_fresh_stream():
    frames = [frame for frame, _ in play(gym.make("ALE/Pong-v5"), 40)]
    bundle = load_bundle("Pong")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bundle.stream(), frames)) == bundle.perceive(np.array(frames))


def test_memos_that_fill_up_never_change_a_result(untrained, monkeypatch):
    tiles = np.random.default_rng(1).integers(256, size=(3, 4, 4, 3), dtype=np.uint8)  # Few, so later memos fill first.
    network, view = untrained
    roomy = network.runtime(*view)
    roomy.propose_one(np.zeros((37, 50, 3), np.uint8))
    for name in ("_CELLS", "_WINDOWS", "_GLIMPSES"):
        monkeypatch.setattr(memory, name, 1)
    cramped, rng = Network(network.settings, network.tensors).runtime(*view), np.random.default_rng(0)
    frames = rng.integers(256, size=(2, 37, 50, 3), dtype=np.uint8)
    for step in range(300):
        frame, (y, x) = frames[step % 2], 4 * rng.integers(9, size=2)
        frame[y : y + 4, x : x + 4] = tiles[rng.integers(3)] if step < 200 else rng.integers(256, size=(4, 4, 3))
        found = cramped.propose_one(frame, stream=step % 2)
        for ours, fresh in zip(found, network.runtime(*view).propose_one(frame), strict=True):
            np.testing.assert_array_equal(ours, fresh)
    own = cramped._local.memory
    clearings = [memo.age % 2**40 for memo in (*own.layers, own.windows, own.glimpses)]
    assert 0 < clearings[0] < clearings[1] and all(clearings)  # Later memos were cleared alone too.


layer_at = Layer.finder()


@njit
def dense(address, narrow, row, target):
    layer = layer_at(address)
    if narrow:
        apply_narrow(row, layer.weights, layer.bias, target)
    else:
        apply_layer(layer, row, target)


@given(st.booleans(), st.integers(1, 70), st.integers(1, 140))
def test_the_matrix_product_equals_numpy(narrow, inputs, outputs):
    rng = np.random.default_rng(inputs)
    weight, bias = rng.normal(size=(outputs, inputs)), rng.normal(size=outputs)
    layer = pack_layer(weight, bias, narrow=narrow)
    row = np.float32(rng.normal(size=96) * rng.integers(2, size=96))
    product = np.empty(layer.bias.shape[1], np.float32)
    dense(layer.address, narrow, row, product)
    np.testing.assert_allclose(product[:outputs], weight @ row[:inputs] + bias, atol=1e-4)


def test_kernels_run_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # It has no file, so numba finds no place for a cache.
    assert kernel(namespace["double"])(4) == 8


def test_every_tensor_is_made_on_the_models_device():
    """With another default device, any tensor that is made without naming one would clash with the model's."""
    frames = np.array([frame for frame, _ in play(gym.make("ALE/Pong-v5"), 30)[-2:]])
    bundle = load_bundle("Pong", device="torch-cpu")
    expected = bundle.perceive(frames)
    with torch.device("meta"):
        assert bundle.perceive(frames) == expected
