import itertools
import math

import numpy as np
import pytest

from energy_repset.search.combinatorial.subsets import Subsets


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_filtering_all_combinations(seed):
    rng = np.random.default_rng(seed)
    group, least = rng.permutation(np.arange(10) % 3), rng.integers(0, 3, 3)
    kept, free = np.split(rng.permutation(10)[:9], [seed % 3])
    subsets = Subsets(kept, free, seed % 5 + 1, group, least)

    rows = (sorted([*kept, *added]) for added in itertools.combinations(free, subsets.size))
    valid = sorted(row for row in rows if (np.bincount(group[row], minlength=3) >= least).all())
    assert subsets.count() == len(valid)
    if valid:
        drawn = subsets.draw(rng)
        neighbours = [row for row in valid if len(set(row) - set(drawn)) == 1]
        assert sorted(subsets.every().tolist()) == valid
        assert drawn.tolist() in valid
        assert sorted(subsets.swaps(drawn, free).tolist()) == neighbours


def test_counts_past_the_range_of_machine_integers():
    none = np.array([], dtype=int)
    subsets = Subsets(none, np.arange(365), 40, np.arange(365) % 4, np.zeros(4, dtype=int))
    assert subsets.count() == math.comb(365, 40)
