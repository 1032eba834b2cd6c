import csv
import io
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.reading import read_judgements
from labdep_fast.text.columns import system_names
from labdep_fast.text.numbers import read_numbers
from labdep_fast.text.table_inputs import parse_columns, read_table_inputs
from labdep_fast.text.tables import read_table

HEADER = ["id", "ref", "mt"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def rows_of(path, encoding="utf-8"):
    return [cells for _, cells in read_table(path, encoding, lambda keys: "mt" in keys, "mt").rows]


def numbered_rows(alphabet):
    pairs = st.lists(st.tuples(*2 * [st.text(alphabet, max_size=6).map(str.strip)]), min_size=1, max_size=5)
    return pairs.map(lambda rows: [[str(number), *row] for number, row in enumerate(rows)])


@given(numbered_rows('aé中 ",;|\n{'), st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_what_a_spreadsheet_writes_is_read_back(saved, rows, delimiter, ending, quote_all):
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    text = delimited([HEADER, *rows], delimiter=delimiter, lineterminator=ending, quoting=quoting)
    assert rows_of(saved(text, "utf-8-sig")) == rows
    assert rows_of(saved(text, "utf-16"), "utf-16") == rows


@given(numbered_rows('a ",'))
def test_stray_quotation_marks_in_tsv_are_text(saved, rows):
    rows.append(["last", 'a 5" nail', "b"])
    assert rows_of(saved("".join("\t".join(row) + "\n" for row in [HEADER, *rows]))) == rows


@given(numbered_rows(st.characters(exclude_categories=["Cs"])), st.booleans())
def test_json_is_read_back(saved, rows, as_list):
    records = [dict(zip(HEADER, row, strict=True)) for row in rows]
    assert rows_of(saved(json.dumps(records, indent=1) if as_list else "\n".join(map(json.dumps, records)))) == rows


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ('1\t"a\tb\n2\tc"\td\n', [["1", '"a', "b"], ["2", 'c"', "d"]]),
        ('1\t"a\n2\tc"\n', [["1", '"a'], ["2", 'c"']]),
        ('1\t"Go."\t"Go, now."\n', [["1", '"Go."', '"Go, now."']]),
        ('1\t"Yes, go."\t"Go, now."\r\n2\ta\tb\r\n', [["1", "Yes, go.", "Go, now."], ["2", "a", "b"]]),
        ('1\ta\t"b\nc"\r\n2\t"d\te"\t5" f\r\n', [["1", "a", "b\nc"], ["2", "d\te", '5" f']]),
    ],
    ids=["two stray marks", "trimmed too", "speech", "Excel's commas", "line break and tab"],
)
def test_tsv_is_quoted_only_where_the_file_shows_it(saved, body, rows):
    assert rows_of(saved("id\tref\tmt\n" + body)) == rows


def test_a_long_cell_is_read_and_the_csv_modules_limit_is_put_back(saved):
    limit = csv.field_size_limit()
    assert rows_of(saved(f"ref,mt\ra,{'b' * 200_000}\r")) == [["a", "b" * 200_000]]
    assert csv.field_size_limit() == limit


def error(index, cause):
    return InputError(f"{index}: {cause}")


@given(st.lists(st.none() | st.floats(-1e90, 1e90)), st.sampled_from(".,"), st.sampled_from("-−"))
def test_numbers_are_read_back(values, point, minus):
    cells = ["N/A" if value is None else repr(value).replace(".", point).replace("-", minus) for value in values]
    found = read_numbers(cells, error, decimal_commas=True)
    assert [None if math.isnan(value) else value for value in found] == values


@pytest.mark.parametrize("cell", ["1_000", "inf", "1e999", "1.2.3", "12%", "0x10", "1,234"])
def test_a_doubtful_number_is_refused(cell):
    with pytest.raises(InputError, match=r"^1: "):
        read_numbers(["1", cell], error)


def test_spellings_of_a_systems_name():
    names = ["Café", "cafe\u0301", "ＣＡＦÉ.", "a", "A"]
    assert system_names(names, [1, 2, 3, 1, 1], list("vwxyz")) == ["Café", "Café", "Café", "a", "A"]


def load(path, *columns):
    corpus = read_table_inputs(path, columns=parse_columns(columns)).load()
    return {name.replace(str(path), ""): texts for name, texts in corpus.systems.items()}, *corpus[1:]


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("Src;MT;Ref\ns;h;r\nt;;q\n", [], ({"": ["h", ""]}, [["r", "q"]], ["s", "t"])),
        ("ref1,ref2,hyp\nr,q,h\n", [], ({"": ["h"]}, [["r"], ["q"]], None)),
        ('{"refs":["r","q"],"mt":"h"}\n{"refs":["p"],"mt":null}', [], ({"": ["h", ""]}, [["r", "p"], ["q", ""]], None)),
        ('{"out": 7, "translation": {"de": "r"}}', ["ref=translation.de", "mt=out"], ({"": ["7"]}, [["r"]], None)),
        ("Old\tNew\tGold\nh\tg\tr\n", ["ref=gold,hyp=Old,hyp=New"], ({"Old": ["h"], "New": ["g"]}, [["r"]], None)),
        (
            "system,segment,ref,mt\nA,1,r,h\nB,2,q,f\nB,1,r,g\na,2,q,e\nA,1,r,h\n",
            [],
            ({"A": ["h", "e"], "B": ["g", "f"]}, [["r", "q"]], None),
        ),
        ("system,ref,mt\nA,r,h\nA,r,h\nB,r,g\nB,r,f\n", [], ({"A": ["h", "h"], "B": ["g", "f"]}, [["r", "r"]], None)),
    ],
    ids=["source", "numbered", "listed", "nested", "a column each", "a row each", "repeated reference"],
)
def test_tables_of_translations(saved, text, columns, expected):
    assert load(saved(text), *columns) == expected


@pytest.mark.parametrize("respelled", ["Zoe\u0308 isn't in", "Zoë isn’t in", "Zoë\xa0isn't  in"])
def test_spellings_of_a_reference_are_one_segment(saved, respelled):
    path = saved(f"system,ref,mt,score\nA,Zoë isn't in,h,1\nB,{respelled},g,2\n")
    assert read_table_inputs(path).load().systems == {"A": ["h"], "B": ["g"]}
    assert read_judgements(path).group.tolist() == [0, 0]


def test_systems_are_scored_on_the_segments_that_all_have(saved):
    with pytest.warns(LabdepWarning, match="1 of 2 segments.*B has the fewest"):
        inputs = read_table_inputs(saved("system,domain,ref,mt\nA,news,r,h\nA,law,q,g\nB,law,q,f\n"))
    assert (inputs.columns, inputs.load().systems) == ({"domain": ["law"]}, {"A": ["g"], "B": ["f"]})


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("gold,out\nr,h\n", [], "gold,out.*--columns reference=NAME"),
        ("ref,mt\nr,h\n", ["gold"], "ROLE=NAME"),
        ("ref,mt\nr,h\n", ["source=de"], "line 1: no column de"),
        ("ref,mt\n", [], "no segments"),
        ("ref\tmt\nr\th\nh again\n", [], "line 3: 1 cells"),
        ('{"ref": "r", "mt": ["h"]}', [], "line 1: the mt must be one text"),
        ("system,ref,mt\nA,r,h\nB,q,g\n", [], "only 0 of 2 segments"),
    ],
)
def test_what_is_wrong_with_a_table_is_named(saved, text, columns, message):
    with pytest.raises(InputError, match=message):
        load(saved(text), *columns)
