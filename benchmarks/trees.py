"""How well both trees explain eight clusterings of a fleet, against scikit-learn's tree.

The clusterings are those of examples/load_profile_study.py. The oblique tree gets k + 2 rules of
at most five terms; the axis-aligned tree and scikit-learn's get 2k leaves. Macro-F1 counts
all clusters alike, so scikit-learn's tree weighs them alike too, and its folds are stratified.
Each cell is the mean cross-validated macro-F1, and in brackets the one in-sample.
"""

import warnings

import inputs
import numpy as np
from harness import parser, print_table
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import energy_repset as rep

SEARCHES = (rep.KMeansSearch, rep.KMedoidsSearch, rep.FuzzyCMeansSearch, rep.GMMSearch)
SPACES = (  # each with the study's k for the four searches
    (rep.DirectProfileFeatureEngineer(), (8, 9, 3, 4)),
    (rep.PCAFeatureEngineer(0.95, min_gain=0.01, standardize=True), (8, 8, 3, 5)),
)
TREES = ("Oblique, k + 2 rules", "Axis-aligned, 2k rules", "scikit-learn's tree, 2k leaves")


def measure(result):
    """The macro-F1 of each tree, cross-validated and in-sample."""
    k, labels = len(result.selection), result.choice.labels
    oblique = rep.SparseObliqueTreeExplainer(max_rules=k + 2, max_terms=5).explain(result)
    axis = rep.AxisAlignedTreeExplainer(max_rules=2 * k).explain(result)

    profiles = result.context.to_frame().to_numpy()
    cart = DecisionTreeClassifier(max_leaf_nodes=2 * k, class_weight="balanced", random_state=0)
    cart.fit(profiles, labels)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        held_out = cross_val_predict(cart, profiles, labels, cv=folds)
    tested = np.bincount(labels)[labels] > 1  # as in cv_f1: a cluster of one cannot be held out
    groups = np.unique(labels[tested])
    return [
        (oblique.cv_f1, oblique.f1),
        (axis.cv_f1, axis.f1),
        (
            f1_score(labels[tested], held_out[tested], labels=groups, average="macro"),
            f1_score(labels, cart.predict(profiles), average="macro"),
        ),
    ]


def row(title, readings):
    meters = rep.meter_profiles(readings, statistic="median", normalize="l2")
    scores = [
        measure(rep.Workflow(features, search(k)).run(meters))
        for features, ks in SPACES
        for search, k in zip(SEARCHES, ks, strict=True)
    ]
    cells = [f"{held_out:.3f} ({fitted:.3f})" for held_out, fitted in np.mean(scores, axis=0)]
    return {"Meters": f"{len(meters)} {title}"} | dict(zip(TREES, cells, strict=True))


def main():
    fleets = inputs.fleets(parser().parse_args().data, ["Swiss homes", "UCI clients"])
    print_table(row(*fleet) for fleet in fleets.items())


if __name__ == "__main__":
    main()
