import copy
import pickle

import numpy as np
import pytest
from numba import njit

from ocperception.kernels.block import Block, FloatRows


class Leaf(Block):
    rows: FloatRows
    calls: int


class Tree(Block):
    leaves: tuple[Leaf, ...]
    total: float


tree_at = Tree.finder()


@njit
def double(address):
    tree = tree_at(address)
    for index in range(len(tree.leaves)):
        leaf = tree.leaves[index]
        leaf.calls += 1
        leaf.rows[1, 2] *= 2
        tree.total += leaf.rows[1, 2]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
def test_kernels_and_python_share_a_block_and_a_copy_is_its_own(clone):
    read_only = np.broadcast_to(np.float32(0.25), (4, 5))
    tree = Tree(leaves=(Leaf(rows=np.arange(6).reshape(3, 2).T), Leaf(rows=read_only)), note="kept")
    double(tree.address)
    twin = clone(tree)
    double(twin.address)
    assert (tree.total, tree.leaves[0].calls, tree.leaves[0].rows[1, 2]) == (10.5, 1, 10)
    assert (twin.total, twin.leaves[0].calls, twin.note) == (31.5, 2, "kept")
