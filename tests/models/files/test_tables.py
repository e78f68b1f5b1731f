import numpy as np
import pytest

import eesim
from eesim_plugins.alternatives.columns import TableFile

CLEAN = "heat,time,ok\n1.5,20,1\n2.25,-3,0\n4,1e2,1\n"
MATRIX = [[1.5, 20], [2.25, -3], [4, 100]]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return TableFile(path=tmp_path / "t.csv", **{"standardise": False} | options).read()

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r").rstrip(), "utf-8"),
        (CLEAN.replace("heat", "heat °C"), "cp1252"),
        (CLEAN.replace(",", ";"), "utf-8"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
        (CLEAN.replace(",", "\t").replace("\n", "\t\n"), "utf-8"),
        (CLEAN.replace(",", "   ").replace("\n", " \n "), "utf-8"),
        (CLEAN.replace(",", " , ").replace("-", "\N{MINUS SIGN}"), "utf-8"),
        (CLEAN.replace("heat", '"heat, outer"').replace("20", '"20"'), "utf-8"),
        (CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'), "utf-8"),
        (CLEAN.replace("\n", "\n\n") + ",,\n", "utf-8"),
        ("Oven trials\nMarch, 2024\n\n" + CLEAN, "utf-8"),
        ("Oven trials,,\n" + CLEAN, "utf-8"),
        ("# made by a script\n" + CLEAN + "# end\n", "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "utf-8"),
        (CLEAN.partition("\n")[2], "utf-8"),
        (CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"), "utf-8"),
        (CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n").partition("\n")[2], "utf-8"),
        (CLEAN.replace(",1\n", ",+1.0\n").replace(",0\n", ",-1\n"), "utf-8"),
    ],
)
def test_a_table_as_people_save_it_reads_the_same(read, text, encoding):
    rows = read(text, encoding, label=-1)
    assert rows.matrix.tolist() == MATRIX
    assert rows.labels.tolist() == [1, -1, 1]


def test_features_are_standardised_and_constant_ones_left_out(read):
    rows = read("a,b,c\n1,5.000000000000001,10\n2,5,10\n3,5,40\n", standardise=True)
    assert rows.features == ("a", "c")
    np.testing.assert_allclose(
        rows.matrix.T, [np.array([-1, 0, 1]) * 1.5**0.5, np.array([-1, -1, 2]) / 2**0.5]
    )
    assert "constant, so left out: b" in rows.notes


def test_the_options_for_names_gaps_categories_and_classes(read):
    text = (
        "id,Recipe,heat,metal,grade\n1,a,1,Fe,good\n2,b,-999,Co,bad\n3,c,7,Fe,fine\n4,d,2,Co,bad\n"
    )
    options = {
        "name": "recipe",
        "drop": 1,
        "categories": "metal",
        "missing": ["-999"],
        "gaps": "median",
    }
    rows = read(text, label="grade", positive=["good", "fine"], **options)
    assert rows.names == ("a", "b", "c", "d")
    assert rows.features == ("heat", "metal_Fe", "metal_Co")
    assert rows.matrix.tolist() == [[1, 1, 0], [2, 0, 1], [7, 1, 0], [2, 0, 1]]
    assert rows.labels.tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("-3", "?"), {}, r"line 3, column 2 \(time\): The value is missing"),
        (CLEAN.replace("-3", ""), {}, r"line 3, column 2 \(time\): The value is missing"),
        (CLEAN.replace("-3", "long"), {}, r"line 3, column 2 \(time\): 'long' is not a number"),
        (CLEAN.replace("-3", "inf"), {}, "'inf' is not a number"),
        (CLEAN.replace("-3", "1e999"), {}, "'1e999' is not a number"),
        ("a,b\n1,Fe\n2,Co\n", {}, r"line 2, column 2 \(b\): 'Fe' is not a number.*categories"),
        (
            CLEAN.replace(",0\n", ",2\n"),
            {"label": 3},
            r"line 3, column 3 \(ok\): '2' is not clearly",
        ),
        (CLEAN + "5,5,-1\n", {"label": 3}, "line 5, column 3"),
        (
            "x,y\n1,M\n2,R\n3,R\n4,N\n",
            {"label": 2, "positive": "M"},
            "line 5, column 2.*holds M, R, N",
        ),
        (CLEAN.replace(",0\n", ",\n"), {"label": 3, "gaps": "median"}, "line 3.*needs a label"),
        (CLEAN.replace(",0\n", ",1\n"), {"label": 3}, "one class"),
        (CLEAN.replace("-3,", ""), {}, "line 3: It has 2 cells"),
        (CLEAN.replace("2.25", "2,25"), {}, "line 3: It has 4 cells"),
        ("1,2\n3,4,5\n6,7,8\n", {}, "line 1: It has 2 cells"),
        ("x\n1,5\n2,5\n", {}, "line 1: It does not fit"),
        ("1,oops,3\n4,5,6\n7,8,9\n", {}, "header = true or false"),
        ("0,1,2\n4,5,6\n7,8,9\n", {}, "header = true or false"),
        (",a\n0,5\n1,6\n", {}, "column 1: It has no name"),
        ("a,A\n0,5\n1,6\n", {}, "'A' is taken"),
        ('a,b\n"1,250",5\n"2,500",6\n', {}, "line 2, column 1.*thousands"),
        ("a;b\n1.250;5\n2.500;6\n", {}, "thousands"),
        ("a;b\n1,5;1.250\n2,5;6\n", {}, "'1.250' is not a number"),
        ("n,x\na,1\na,2\n", {"name": "n"}, "line 3.*Two alternatives"),
        ("x,gas\n1,CO\n2,Co\n", {"categories": "gas"}, "line 3.*'Co' may or may not be 'CO'"),
        ("n,x\na,1\nb,2\nTotal,3\n", {"name": "n"}, "line 4.*summary"),
        ('x,note\n1,ok\n2,"burnt\n3,ok\n4,ok\n', {"drop": "note"}, "line 3: A quote"),
        ('x,note\n1,ok\n2,"\n3,"\n4,ok\n', {"drop": "note"}, "line 3: A quote"),
        ("id,x\n1,1\n# 2,900\n3,3\n", {"drop": "id"}, "line 3.*comments = true or false"),
        ("0,1\n160,20\n180,25\n", {}, "header = true or false"),
        ("sample,400,450\na,0.1,0.2\nb,0.3,0.5\n", {"name": 1}, "header = true or false"),
        ("red,small\nblue,large\nblue,medium\n", {"categories": [1, 2]}, "header = true or false"),
        ("v;cost\n1.1;1.200\n1.2;950\n", {"name": "v"}, "thousands"),
        ("x\n1.5\n-999.0\n", {"missing": ["-999"]}, "line 3.*missing"),
        (CLEAN, {"label": "okk"}, "Did you mean 'ok'"),
        (CLEAN, {"drop": [0]}, "count from 1"),
        (CLEAN, {"label": 3, "drop": "ok"}, "Two options"),
        ("a,b\n", {}, "no rows"),
        ("", {}, "empty"),
        ("\0a\0,", {}, "not UTF-8"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, options, message):
    with pytest.raises(eesim.InputError, match=f"t.csv.*{message}"):
        read(text, **options)


def test_options_settle_what_is_ambiguous(read):
    assert read("a;b\n1,250;5\n2,500;6\n", decimal=",").matrix.tolist() == [[1.25, 5], [2.5, 6]]
    assert read("s,400,450\na,0.1,0.2\nb,0.3,0.5\n", name="s").features == ("400", "450")
    assert read("n,x\na,1\n#b,2\n", name="n", comments=False).names == ("a", "#b")
    assert read("n,x\na,1\n#b,2\n", name="n", comments=True).names == ("a",)
    assert len(read('x,note\n1,"two\nlines"\n2,ok\n', drop="note").matrix) == 2
    assert len(read("0,1,2\n4,5,6\n", header=False).matrix) == 2
    assert read("Trials\n1,2\n3,4\n", skip_lines=1).matrix.tolist() == [[1, 2], [3, 4]]
    assert read("x\n1,5\n2,5\n", separator=";").matrix.tolist() == [[1.5], [2.5]]
