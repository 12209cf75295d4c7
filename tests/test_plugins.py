import sys
import textwrap

import pytest

import energy_repset as rep

FIRST_DAYS = """
    import energy_repset as rep

    class Search:
        def __init__(self, k, offset=0):
            self.k, self.offset = k, offset

        def search(self, context, features):
            return rep.Choice(range(self.offset, self.offset + self.k))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a distribution with one search visible to importlib.metadata."""
    modules = []

    def make(distribution, name, source=FIRST_DAYS):
        folder = tmp_path / distribution
        info = folder / f"{distribution}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n"
        )
        group = "[energy_repset.search_algorithms]"
        (info / "entry_points.txt").write_text(f"{group}\n{name} = {distribution}:Search\n")
        (folder / f"{distribution}.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(folder)
        modules.append(distribution)

    yield make
    for module in modules:
        sys.modules.pop(module, None)


def test_plugins_are_listed_without_being_imported(install):
    install("alpha", "first")
    assert ("first", "alpha") in [(e.name, e.distribution) for e in rep.plugins.available()]
    assert "alpha" not in sys.modules


def test_a_plain_class_works_by_name_and_is_saved_with_its_options(install, days, tmp_path):
    install("alpha", "first")
    result = rep.select(days, 2, method="first", offset=3)
    assert result.choice.items.tolist() == [3, 4]
    assert rep.load(rep.save(result, tmp_path / "saved")).workflow.run(days) == result
    with pytest.raises(rep.ConfigError, match=r"alpha.*ofset"):
        rep.select(days, 2, method="first", ofset=3)


def test_a_plugin_may_have_annotations_that_only_a_type_checker_resolves(install, days, tmp_path):
    install("alpha", "first", FIRST_DAYS.replace("(self, k,", "(self, k: NotImported,"))
    result = rep.select(days, 2, method="first")
    assert rep.load(rep.save(result, tmp_path / "saved")).workflow.run(days) == result


def test_a_result_loads_without_its_plugin(install, days, tmp_path, monkeypatch):
    install("alpha", "first")
    result = rep.select(days, 2, method="first")
    rep.save(result, tmp_path / "saved")
    monkeypatch.undo()
    with pytest.warns(rep.RepSetWarning, match="cannot run again"):
        assert rep.load(tmp_path / "saved") == result


def test_a_broken_plugin_harms_only_its_own_use(install, days):
    install("alpha", "first")
    install("beta", "broken", "raise RuntimeError('no licence')")
    assert rep.select(days, 2, method="first").choice.k == 2
    with pytest.raises(rep.ConfigError, match=r"'broken' of beta.*no licence"):
        rep.select(days, 2, method="broken")


def test_a_clash_names_both_distributions(install, days):
    install("alpha", "first")
    install("beta", "first")
    with pytest.raises(rep.ConfigError, match="alpha and beta"):
        rep.select(days, 2, method="first")


def test_a_built_in_keeps_its_name(install, days):
    install("alpha", "ward")
    assert isinstance(rep.select(days, 2, method="ward").workflow.search_algorithm, rep.WardSearch)
    with pytest.warns(rep.RepSetWarning, match="energy-repset and alpha"):
        rep.plugins.available()


def test_an_unknown_name_gets_the_nearest_match(days):
    with pytest.raises(rep.ConfigError, match="Did you mean 'kmedoids'"):
        rep.select(days, 2, method="k-medoids")
