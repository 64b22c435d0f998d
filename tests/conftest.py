import numpy as np
import pytest
import torch
from hypothesis import settings
from support import toy_stack, write_toy_dataset

from ocperception.data.collect import collect_dataset

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def pong_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pong") / "data"
    collect_dataset(
        "Pong", folder, {"train": 160, "validation": 20, "test": 30}, seed=3, search_steps=0, progress=False
    )
    return folder


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    rng = np.random.default_rng(0)
    return write_toy_dataset(tmp_path_factory.mktemp("toy"), (toy_stack(rng)[0] for _ in range(200)))


@pytest.fixture(scope="session")
def rich_pong(tmp_path_factory):
    from support import save_rich_pong

    return save_rich_pong(tmp_path_factory.mktemp("rich-pong"))
