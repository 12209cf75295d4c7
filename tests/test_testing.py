from dataclasses import dataclass

import numpy as np
import pytest

import energy_repset as rep

CHECKS = {
    "feature_engineers": rep.testing.check_feature_engineer,
    "search_algorithms": rep.testing.check_search_algorithm,
    "representation_models": rep.testing.check_representation_model,
    "score_components": rep.testing.check_score_component,
    "explainers": rep.testing.check_explainer,
}
BUILT_INS = [entry for entry in rep.plugins.available() if entry.is_built_in]


@pytest.mark.parametrize("entry", BUILT_INS, ids=lambda entry: f"{entry.kind}-{entry.name}")
def test_every_built_in_conforms(entry, built_in):
    CHECKS[entry.kind](built_in(entry.kind, entry.name))


@dataclass
class Faulty:
    fault: str
    k: int = 3

    def search(self, context, features):
        regular = np.flatnonzero(context.regular)
        if self.fault == "state":
            self.last = len(context)
        if self.fault == "global":
            np.random.random()  # noqa: NPY002
        items = {
            "unseeded": np.random.default_rng().permutation(regular)[:3],
            "short": regular[:2],
            "irregular": [0, 1, 2],
            "twice": [1, 1, 2],
        }
        shares = np.ones((len(context), 3)) if self.fault == "shares" else None
        return rep.Choice(items.get(self.fault, regular[:3]), shares)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("state", "keeps state"),
        ("global", "global generator"),
        ("unseeded", "second run"),
        ("short", "2 representatives for k=3"),
        ("irregular", "partial days: it chose an irregular"),
        ("twice", "must be distinct"),
        ("shares", "invalid assignment"),
    ],
)
def test_faults_are_found(fault, words):
    with pytest.raises(AssertionError, match=words):
        rep.testing.check_search_algorithm(Faulty(fault))
