"""Louvain communities (Blondel and others, 2008), revisiting only the nodes beside one that moved (Traag and others,
2019). That, and plain lists, make it several times as fast as NetworkX's."""

from collections import deque
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array


def louvain(links: csr_array, resolution: float, seed: int) -> np.ndarray:
    """Each node's community, numbered from 0, given a symmetric matrix of positive weights."""
    rng, labels = np.random.default_rng(seed), np.arange(links.shape[0])
    while links.nnz:
        kept, merged = np.unique(_moved(links, resolution, rng), return_inverse=True)
        if len(kept) == len(merged):
            break
        labels, edges = merged[labels], links.tocoo()
        links = csr_array((edges.data, (merged[edges.row], merged[edges.col])), shape=(len(kept), len(kept)))
    return labels


def _moved(links: csr_array, resolution: float, rng: np.random.Generator) -> list[int]:
    """Starting alone, each node joins the neighbouring community that adds most modularity, until none gains."""
    others, weights = links.indices.tolist(), links.data.tolist()
    edges = [(others[start:end], weights[start:end]) for start, end in pairwise(links.indptr.tolist())]
    degrees = links.sum(axis=1).tolist()
    labels, totals, price = list(range(len(edges))), degrees.copy(), resolution / sum(degrees)
    queue, waiting = deque(rng.permutation(len(edges)).tolist()), [True] * len(edges)
    while queue:
        node = queue.popleft()
        waiting[node], own, ties = False, labels[node], dict[int, float]()
        for other, weight in zip(*edges[node], strict=True):
            if other != node:
                label = labels[other]
                ties[label] = ties.get(label, 0.0) + weight
        totals[own] -= degrees[node]
        cost = price * degrees[node]
        best, most = own, ties.get(own, 0.0) - cost * totals[own] + 1e-9  # or rounding could move a node for ever
        for label, tie in ties.items():
            if (gain := tie - cost * totals[label]) > most:
                best, most = label, gain
        totals[best] += degrees[node]
        labels[node] = best
        if best != own:
            for other in edges[node][0]:
                if not waiting[other] and labels[other] != best:
                    waiting[other] = True
                    queue.append(other)
    return labels
