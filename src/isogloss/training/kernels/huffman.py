"""The Huffman tree of hierarchical softmax."""

import numpy as np

from isogloss.training.kernels import kernel


@kernel
def join_rarest(weights: np.ndarray, parents: np.ndarray, depths: np.ndarray) -> None:
    """Build the tree over the n rising counts that start `weights`. Nodes n and up are inner; the last is the root.

    `parents[node]` is its parent, negated for the rarer of two children.
    """
    leaves = (len(weights) + 1) // 2
    leaf, inner = 0, leaves
    for node in range(leaves, len(weights)):
        for sign in range(-1, 2, 2):
            if leaf < leaves and (inner == node or weights[leaf] <= weights[inner]):
                child, leaf = leaf, leaf + 1
            else:
                child, inner = inner, inner + 1
            weights[node] += weights[child]
            parents[child] = sign * node
    for node in range(len(weights) - 2, -1, -1):
        depths[node] = depths[abs(parents[node])] + 1


def huffman_paths(counts: np.ndarray, root_row: int) -> tuple[np.ndarray, np.ndarray]:
    """`Sampler.path_starts` and `Sampler.paths`. Inner nodes get rows from `root_row` on, the most used first."""
    order = np.argsort(-counts, kind="stable")[::-1]
    weights = np.pad(np.maximum(counts[order], 1), (0, len(counts) - 1))
    parents, depths = np.zeros_like(weights), np.zeros_like(weights)
    join_rarest(weights, parents, depths)
    nodes = np.argsort(order)
    starts = np.concatenate([[0], np.cumsum(depths[nodes])])
    paths, words = np.empty(starts[-1], np.int32), np.arange(len(counts))
    while (below_root := depths[nodes] > 0).any():
        words, nodes = words[below_root], nodes[below_root]
        above = parents[nodes]
        paths[starts[words] + depths[nodes] - 1] = np.sign(above) * (root_row + len(weights) - 1 - abs(above))
        nodes = abs(above)
    return starts, paths
