"""The runtime for batches on a GPU. All but the tests marked `cuda` run it on CPU tensors."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from unittest.mock import create_autospec

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import TINY_MODEL, play
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from ocperception import MOCVectorWrapper, load_bundle, make_env
from ocperception.core.architecture import SlotSettings
from ocperception.games import checked_games
from ocperception.models.space import fixed_shapes
from ocperception.models.space.fixed_shapes import FixedShapeDetector, Room
from ocperception.models.space.model import Space
from ocperception.perception import runtimes
from ocperception.perception.bundle.network import Network
from ocperception.perception.runtimes import graph, place

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def on_cuda(device):
    return pytest.param(device, marks=[pytest.mark.cuda, needs_cuda])


both_devices = pytest.mark.parametrize("device", ["graph-cpu", on_cuda("cuda")])
SIZE, AREA = (37, 50), (6, 0, 40, 37)


@cache
def frames_of(game):
    return np.array([frame for frame, _ in play(gym.make(f"ALE/{game}-v5"), 240)[::16]])


def noise(count, seed=0):
    return np.random.default_rng(seed).integers(256, size=(count, *SIZE, 3), dtype=np.uint8)


def untrained(**changes):
    """Odd sizes throughout. Noise gives some hundred proposals."""
    torch.manual_seed(0)
    model = Space(replace(TINY_MODEL, **changes), SIZE)
    model(torch.from_numpy(noise(4)))  # Moves batch norm off its defaults.
    model.proposer.presence.bias.data.zero_()
    return model.eval()


def assert_alike(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours[0], theirs[0])
        for own, other in zip(ours, theirs, strict=True):
            assert (own.dtype, own.shape, own.flags.carray) == (np.float32, other.shape, True)
            np.testing.assert_allclose(own, other, atol=1e-4)


def reference(game, frames):
    return load_bundle(game, device="torch-cpu").runtime().propose(frames)


@pytest.mark.parametrize("device", ["graph-cpu", on_cuda("cuda"), on_cuda("torch-cuda")])
@pytest.mark.parametrize("game", checked_games())
def test_shipped_bundles_give_the_references_proposals(game, device):
    bundle, expected = load_bundle(game, device=device), reference(game, frames_of(game))
    assert bundle.device == device and sum(len(boxes) for boxes, _, _ in expected) > len(expected)
    assert_alike(bundle.runtime().propose(frames_of(game)), expected)


@both_devices
def test_a_crowded_frame_among_empty_ones_loses_nothing(device):
    maze = frames_of("MsPacman")[5]
    speckled = np.random.default_rng(0).permutation(maze.reshape(-1, 2, 3)).reshape(maze.shape)
    runtime = load_bundle("MsPacman", device=device).runtime()
    for frames in ([0 * maze], [0 * maze, maze, speckled], [maze]):
        found = runtime.propose(frames)
        assert_alike(found, reference("MsPacman", frames))
    assert len(found[0][0]) > 140


@both_devices
@pytest.mark.parametrize("changes", [{}, {"max_proposals": 1}, {"max_proposals": 70}, {"pixel_channels": 2}], ids=str)
def test_other_models_and_the_cap_on_proposals(device, changes):
    network = Network.of(untrained(**changes))
    expected = network.runtime(SIZE, AREA, "torch-cpu").propose(noise(3))
    assert all(len(boxes) for boxes, _, _ in expected)
    assert_alike(network.runtime(SIZE, AREA, device).propose(noise(3)), expected)


@both_devices
def test_every_proposal_may_be_an_object_and_ties_go_to_the_first(device):
    model = untrained(anchors=((1.0, 1.0),), max_proposals=60)
    for layer in (model.proposer.presence, model.proposer.head[-1]):
        layer.weight.data.zero_()
        layer.bias.data.fill_(0.1)
    network = Network.of(model)
    found = network.runtime(SIZE, AREA, device).propose(noise(2))
    assert len(found[0][0]) == 60
    assert_alike(found, network.runtime(SIZE, AREA, "torch-cpu").propose(noise(2)))


@both_devices
def test_batches_of_any_size_and_layout(device, monkeypatch):
    monkeypatch.setattr(graph, "_MOST_FRAMES", 8)
    monkeypatch.setattr(fixed_shapes, "WORKING_BYTES", 2**21)
    network, frames = Network.of(untrained()), noise(19)[:, ::-1]
    runtime, expected = network.runtime(SIZE, AREA, device), network.runtime(SIZE, AREA, "torch-cpu").propose(frames)
    first = runtime.propose(list(frames[:8]))
    for start in (0, 12, 16, 19):
        assert_alike(runtime.propose(frames[start:]), expected[start:])
    runtime.release()
    assert_alike([*first, runtime.propose_one(frames[8])], expected[:9])


@pytest.mark.parametrize("frame", [noise(1)[0, :1], noise(1)[0, ..., :1], noise(1)[0] / 255])
def test_wrong_frames_are_refused(frame):
    runtime = Network.of(untrained()).runtime(SIZE, AREA, "graph-cpu")
    for frames in (frame[None], [noise(1)[0], frame]):
        with pytest.raises(ValueError, match="Expected a uint8 frame of shape"):
            runtime.propose(frames)


@both_devices
def test_threads_may_share_a_runtime(device):
    network, batches = Network.of(untrained()), [noise(3, seed) for seed in range(12)]
    runtime, eager = network.runtime(SIZE, AREA, device), network.runtime(SIZE, AREA, "torch-cpu")
    with ThreadPoolExecutor(4) as pool:
        for found, frames in zip(pool.map(runtime.propose, batches), batches, strict=True):
            assert_alike(found, eager.propose(frames))


def address(tensor):
    return tensor.untyped_storage().data_ptr()


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def depends_on_values(operation, args, kwargs):
    """The meta device knows shapes only, so it fails where the host would have to wait for a GPU."""
    args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), (args, kwargs))
    try:
        operation(*args, **kwargs)
    except RuntimeError:
        return True
    return False


def count_traffic(compute):
    """What a GPU would see. Memory that Python or numpy can reach stands for the host's, and the rest for the GPU's."""
    host, uploads, counts = {}, {}, {"downloads": 0, "blocking reads": 0}
    written = set()

    class Operations(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            result = operation(*args, **kwargs or {})
            if operation is torch.ops.aten.lift_fresh.default:
                host[address(result)] = result
                return result
            sources = tensors_in(args[1:] if operation is torch.ops.aten.copy_.default else args, kwargs)
            results = {address(own) for own in tensors_in(result)} - {address(own) for own in sources}
            if results:
                uploads.update({address(own): own.dtype for own in sources if address(own) in host})
                written.update(results)
            if any(address(own) not in host for own in sources):
                counts["blocking reads"] += depends_on_values(operation, args, kwargs or {})
            return result

    class Reads(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function is torch.nn.functional.one_hot:  # It reads its input's range on the CPU only.
                return (args[0][..., None] == torch.arange(args[1])).long()
            counts["blocking reads"] += function is torch.Tensor.cpu
            if function in (torch.Tensor.numpy, torch.Tensor.tolist, torch.Tensor.__array__):
                counts["downloads"] += address(args[0]) in written
                host[address(args[0])] = args[0]
            return function(*args, **kwargs or {})

    with Reads(), Operations():
        compute()
    return {"uploads": list(uploads.values()), **counts}


ONE_ROUND_TRIP = {"uploads": [torch.uint8], "downloads": 1, "blocking reads": 0}


@pytest.mark.parametrize("game", ["Pong", "MsPacman"])
def test_a_batch_takes_one_upload_one_download_and_no_other_read(game):
    bundle, frames = load_bundle(game, device="graph-cpu"), frames_of(game)[-3:]
    bundle.perceive(frames)
    assert count_traffic(lambda: bundle.perceive(frames)) == ONE_ROUND_TRIP


def test_the_eager_path_fails_that_count():
    bundle = load_bundle("Pong", device="torch-cpu")
    bundle.perceive(frames_of("Pong")[-3:])
    traffic = count_traffic(lambda: bundle.perceive(frames_of("Pong")[-3:]))
    assert len(traffic["uploads"]) > 1 and traffic["blocking reads"] > 3 and traffic["downloads"] == 1


@pytest.mark.parametrize(
    "slip",
    [
        lambda boxes: boxes + boxes.new_tensor([0, 0, 0, 0]),
        lambda boxes: boxes[boxes[:, 0] == boxes[:, 0]],
        lambda boxes: boxes if boxes.any() else 0 * boxes,
        lambda boxes: boxes + 0 * boxes.max().item(),
        lambda boxes: boxes.cpu(),
    ],
    ids=["constant", "mask", "branch", "item", "cpu"],
)
def test_one_slip_fails_that_count(slip, monkeypatch):
    runtime, snap = Network.of(untrained()).runtime(SIZE, AREA, "graph-cpu"), fixed_shapes.snap
    runtime.propose(noise(1))
    monkeypatch.setattr(fixed_shapes, "snap", lambda boxes: snap(slip(boxes)))
    assert count_traffic(lambda: runtime.propose(noise(1))) != ONE_ROUND_TRIP


def test_outgrowing_the_room_costs_further_downloads_once():
    runtime = Network.of(untrained()).runtime(SIZE, AREA, "graph-cpu")
    first, second = (count_traffic(lambda: runtime.propose(noise(2))) for _ in range(2))
    assert first["downloads"] > 1 and first | {"downloads": 1} == second == ONE_ROUND_TRIP


def test_256_crowded_frames_need_no_values_and_no_large_tensor():
    class Sizes(TorchDispatchMode):
        most = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            result = operation(*args, **kwargs or {})
            assert all(own.is_meta for own in tensors_in(args, kwargs, result))
            self.most = max([self.most, *(own.untyped_storage().nbytes() for own in tensors_in(result))])
            return result

    model = copy.deepcopy(load_bundle("MsPacman", device="torch-cpu").runtime().model).to("meta")
    detector, frames = FixedShapeDetector(model, (0, 0, 160, 210)), torch.empty(256, 210, 160, 3, device="meta").byte()
    with torch.no_grad(), Sizes() as sizes:
        table = detector(frames, Room(1024, 1024))
    assert table.shape[:2] == (256, 1025) and sizes.most <= 2**27


class StandInGraph(TorchDispatchMode):
    """Like a CUDA graph, it repeats the operations that it saw on the same memory, and capture leaves no result."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operations.append((operation, args, kwargs or {}, operation(*args, **kwargs or {})))
        return self.operations[-1][-1]

    def replay(self):
        for operation, args, kwargs, result in self.operations:
            for old, new in zip(tensors_in(result), tensors_in(operation(*args, **kwargs)), strict=True):
                if address(old) != address(new):
                    old.copy_(new)

    def pool(self):
        return 0, 1


@pytest.fixture
def captures(monkeypatch):
    """Runs the CUDA code on stand-ins that hold it to torch's signatures. Gives the graphs that it captures."""
    graphs = []

    @contextmanager
    def capture(own, **options):
        with own:
            yield
        own.operations[-1][-1].fill_(torch.nan)
        graphs.append(own)

    for name in ("Stream", "stream", "current_stream", "device", "graph"):
        monkeypatch.setattr(torch.cuda, name, create_autospec(getattr(torch.cuda, name)))
    torch.cuda.graph.side_effect = capture
    monkeypatch.setattr(torch.cuda, "CUDAGraph", StandInGraph)
    monkeypatch.setattr(graph._CudaQueue, "pins_memory", False)
    monkeypatch.setattr(graph, "_queue_for", graph._CudaQueue)
    return graphs


def test_a_few_graphs_serve_batches_of_all_sizes(captures):
    network = Network.of(untrained(max_proposals=3))
    for count in (*range(1, 17), 5, 16, 1):
        frames = noise(count, seed=count)
        found = network.runtime(SIZE, AREA, "graph-cpu").propose(frames)
        assert_alike(found, network.runtime(SIZE, AREA, "torch-cpu").propose(frames))
    assert 5 <= len(captures) <= 6  # For 1, 2, 4, 8 and 16 frames, and a first room that may have been too small.


def test_the_room_shrinks_again_without_a_new_capture(captures, monkeypatch):
    monkeypatch.setattr(graph, "_REMEMBERED_BATCHES", 2)
    bundle = pickle.loads(pickle.dumps(load_bundle("MsPacman", device="graph-cpu")))  # With a runtime of its own.
    maze, runtime, replayed = frames_of("MsPacman")[5], bundle.runtime(), []
    replay = StandInGraph.replay
    monkeypatch.setattr(StandInGraph, "replay", lambda own: replayed.append(captures.index(own)) or replay(own))
    for frame in (0 * maze, maze, 0 * maze, 0 * maze, 0 * maze):
        runtime.propose_one(frame)
    assert replayed == [0, 0, 1, 1, 1, 0] and len(captures) == 2


def test_which_runtime_a_device_gets(monkeypatch):
    def split(device):
        runtime, _, where = device.rpartition("-")
        return runtime, where.replace("auto", "cuda")

    monkeypatch.setattr(runtimes, "split_device", split)
    models = TINY_MODEL, replace(TINY_MODEL, pixel_channels=2), SlotSettings()
    for device, expected in {
        "cpu": ["tuned", "torch", "torch"],
        "cuda": ["graph", "graph", "torch"],
        "cuda:1": ["graph", "graph", "torch"],
        "torch-cuda": ["torch", "torch", "torch"],
        "mps": ["torch", "torch", "torch"],
        "auto": ["fastest", "graph", "torch"],
    }.items():
        assert [place(model, device).runtime for model in models] == expected
    assert [place(model, "auto").name for model in models] == ["auto", "cuda", "torch-cuda"]
    with pytest.raises(ValueError, match="The graph runtime cannot run this model on cuda"):
        place(SlotSettings(), "graph-cuda")


@both_devices
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_copies_of_a_wrapper_run_on_its_device(device, clone):
    env = make_env("Boxing", device=device)
    expected = play(env, 3)[-1][0]
    twin = clone(env)
    assert twin.device == device and expected.any()
    np.testing.assert_array_equal(play(twin, 3)[-1][0], expected)


@both_devices
def test_a_vector_env_sees_what_the_tuned_path_sees(device):
    def vectors(device):
        envs = MOCVectorWrapper(gym.make_vec("ALE/Boxing-v5", 3, "sync"), device=device)
        return [envs.reset(seed=0)[0], *(envs.step(np.array([2, 3, 5]))[0] for _ in range(5))]

    np.testing.assert_array_equal(vectors(device), vectors("cpu"))


@pytest.mark.cuda
@needs_cuda
def test_cuda_copies_once_each_way_and_launches_one_graph():
    runtime, frames = load_bundle("Pong", device="cuda").runtime(), frames_of("Pong")
    runtime.propose(frames)
    with torch.profiler.profile() as profile:
        runtime.propose(frames)
    names = [event.name for event in profile.events()]
    starts = "Memcpy HtoD (Pinned", "Memcpy HtoD", "Memcpy DtoH", "cudaGraphLaunch", "cudaLaunchKernel"
    assert [sum(name.startswith(start) for name in names) for start in starts] == [1, 1, 1, 1, 0]


@pytest.mark.cuda
@needs_cuda
def test_cuda_makes_the_host_wait_only_for_the_download(monkeypatch):
    @contextmanager
    def on_a_wait(mode):
        before = torch.cuda.get_sync_debug_mode()
        torch.cuda.set_sync_debug_mode(mode)
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode(before)

    frames, waits, wait = frames_of("Pong"), [], on_a_wait("default")(graph._CudaQueue.wait)
    runtime, eager = (load_bundle("Pong", device=device).runtime() for device in ("cuda", "torch-cuda"))
    expected, uploaded = runtime.propose(frames), torch.from_numpy(frames).cuda()
    monkeypatch.setattr(graph._CudaQueue, "wait", lambda queue: waits.append(wait(queue)))
    with torch.no_grad(), on_a_wait("error"):
        found = runtime.propose(frames)
        runtime._detector(uploaded, Room(64, 22))  # The steps that the graph replays.
        with pytest.raises(RuntimeError, match="synchronizing"):
            eager.propose(frames)
    assert len(waits) == 1
    assert_alike(found, expected)


@pytest.mark.cuda
@needs_cuda
def test_cuda_memory_for_256_crowded_frames():
    bundle, frames = copy.deepcopy(load_bundle("MsPacman", device="cuda")), frames_of("MsPacman")[:16]
    torch.cuda.empty_cache()
    before = torch.cuda.memory_reserved()
    found = bundle.runtime().propose(np.tile(frames, (16, 1, 1, 1)))
    assert torch.cuda.memory_reserved() - before < 2**31
    assert_alike(found, reference("MsPacman", frames) * 16)


@pytest.mark.cuda
@needs_cuda
@pytest.mark.parametrize("device", ["cuda", "torch-cuda"])
def test_cuda_autocast_and_tf32_change_nothing(device):
    bundle, frames = copy.deepcopy(load_bundle("SpaceInvaders", device=device)), frames_of("SpaceInvaders")
    torch.set_float32_matmul_precision("high")
    try:
        with torch.autocast("cuda"):
            found = bundle.runtime().propose(frames)
        assert torch.backends.cuda.matmul.allow_tf32 and torch.backends.cudnn.allow_tf32
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_alike(found, reference("SpaceInvaders", frames))
