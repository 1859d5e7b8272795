"""The search of the tree, against all distances."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from classical.assignment.auto.candidates import MIN_LENGTH, WINDOW, Candidates
from classical.assignment.auto.tree import ROOT, DualPotentials, build_tree


@given(st.integers(0, 10**6), st.integers(2, 40))
def test_the_tree_lists_exactly_the_cheapest_targets(seed, count):
    rng = np.random.default_rng(seed)
    targets, points = rng.normal(size=(count, 3)).round(seed % 3), rng.normal(size=(5, 3))
    tree = build_tree(targets)
    leaves = tree.size == 1
    assert tree.size[ROOT] == count
    assert sorted(tree.centre[leaves].tolist()) == sorted(targets.tolist())
    duals = DualPotentials(
        leaves, rng.normal(size=len(leaves)), rng.normal(size=tree.centre.shape), np.empty(len(leaves))
    )
    starts, nodes = Candidates(points, 1.0, tree, duals, 0.3).lists
    for agent, costs in enumerate(
        np.where(leaves, cdist(points, tree.centre, "sqeuclidean") + duals.potentials, np.inf)
    ):
        listed = min(count, max(MIN_LENGTH, (costs < costs.min() + WINDOW * 0.3).sum()))
        assert nodes[starts[agent] : starts[agent + 1]].tolist() == costs.argsort()[:listed].tolist()
