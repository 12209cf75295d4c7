import pytest

import energy_repset as rep
from energy_repset.reading.attributes import read_attributes


@pytest.fixture
def attributes(tmp_path):
    def attributes(text, encoding="utf-8"):
        (tmp_path / "known.csv").write_text(text, encoding)
        return read_attributes(tmp_path / "known.csv")

    return attributes


@pytest.mark.parametrize(
    "text",
    [
        "meter,heating,kW\n007,None,1.5\n8,gas,2\n9,gas,n/a\n",
        "\ufeffmeter;heating;kW\n007;None;1,5\n8;gas;2\n9;gas;\n",
        "Homes in 2024\n\nmeter\theating\tkW\n007\tNone\t1.5\n8\tgas\t2\n9\tgas\n",
        "Homes,,\nmeter, heating, kW\n 007 , None,1.5,\n8,gas ,2,\n,,\n9,gas,,\n,,\n",
        ";meter;heating;kW;area\n;007;None;1,5;1.400\n;8;gas;2;90\n;9;gas;;\n",
        ',heating,kW\n"007","None","1.5"\n8,gas,2\n9,gas,\n',
    ],
)
def test_each_way_to_save_them_gives_the_same_attributes(attributes, text):
    table = attributes(text)
    assert table["heating"].to_dict() == {"007": "None", "8": "gas", "9": "gas"}
    assert table["kW"].dropna().to_dict() == {"007": 1.5, "8": 2}
    assert "area" not in table or table["area"].max() == 1400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("meter\n1\n2\n", "at least one more"),
        ("meter,kW,roof\n1,2,flat\n2,1,5,flat\n", "more cells than names: line 3"),
        ("meter,kW\n1,2\n,3\n", "no meter in line 3"),
        ("meter,roof\n1,schräg\n", "UTF-8"),
    ],
)
def test_faults_are_named(attributes, text, message):
    with pytest.raises(rep.DataError, match=message):
        attributes(text, "cp1252")


def test_repeated_names_are_refused(attributes):
    with pytest.raises(rep.DataError, match="several columns named rooms"):
        attributes("meter,rooms,rooms\na,1,5\nb,2,6\n")
