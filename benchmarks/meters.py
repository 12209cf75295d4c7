"""How well the default groups of meters hold, and how well their rules predict them.

Agreement is the adjusted Rand index between the groups from odd and from even weeks, and F1 is the
rules' cross-validated macro-F1. Both are means over k = 2, 4, 6 and 8. In brackets is the recipe of
the load-profile study: median profiles, compared and explained slot by slot.
"""

import warnings

import inputs
import pandas as pd
from harness import parser, print_table
from sklearn.metrics import adjusted_rand_score

import energy_repset as rep

KS = (2, 4, 6, 8)
STUDY = (
    {"statistic": "median", "normalize": "l2"},
    {"features": "direct", "explainer": "axis_aligned"},
)


def measure(readings, profiling, options):
    """For each k, the agreement, the F1, and each meter's group."""
    odd = (readings.index - readings.index[0]).days // 7 % 2 == 1
    meters, *halves = (
        rep.meter_profiles(x, **profiling) for x in (readings, readings[odd], readings[~odd])
    )
    for k in KS:
        one, other = (
            rep.select(half, k, **options | {"explainer": False}).labels for half in halves
        )
        both = one.index.intersection(other.index)
        result = rep.select(meters, k, **options)
        yield {
            "agreement": adjusted_rand_score(one[both].map(str), other[both].map(str)),
            "f1": result.explanation.cv_f1,
            "groups": result.labels,
        }


def row(title, readings):
    ours, study = (pd.DataFrame(measure(readings, *recipe), KS) for recipe in (({}, {}), STUDY))
    few, many = (ours["groups"][k].value_counts() for k in (2, 8))
    return {
        "Meters": f"{few.sum()} {title}",
        "Agreement": f"{ours['agreement'].mean():.2f} ({study['agreement'].mean():.2f})",
        "At k = 2, 8": f"{ours['agreement'][2]:.2f}, {ours['agreement'][8]:.2f}",
        "F1": f"{ours['f1'].mean():.2f} ({study['f1'].mean():.2f})",
        "Sizes at k = 2": ", ".join(map(str, few)),
        "Sizes at k = 8": f"{many.max()} down to {many.min()}",
    }


def heating_purity(data, readings):
    """Of the Swiss homes with either common heating, the share whose group mostly has theirs."""
    heating = pd.read_csv(data / "meters" / "swiss_537_labels.csv", index_col=0)["heating_type"]
    groups = rep.select(rep.meter_profiles(readings), 2, explainer=False).labels
    counts = pd.crosstab(groups, heating.reindex(groups.index))[["heat pump", "electric heating"]]
    return counts.max(axis=1).sum() / counts.sum().sum()


def main():
    options = parser()
    options.add_argument("--file", help="your own readings")
    args = options.parse_args()
    warnings.simplefilter("ignore", rep.RepSetWarning)
    fleets = {"meters": rep.read_timeseries(args.file)} if args.file else inputs.fleets(args.data)
    print_table(row(*fleet) for fleet in fleets.items())
    if "Swiss homes" in fleets:
        purity = heating_purity(args.data, fleets["Swiss homes"])
        print(f"Two groups tell the heating of {purity:.0%} of the Swiss homes that gave it.")


if __name__ == "__main__":
    main()
