"""Files as people have them give the clean files' score, or a message that names the cause."""

import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast import InputError, Metric, read_segments
from labdep_fast.cli import COMMANDS, main
from labdep_fast.syntax.reading import read_inputs

REFERENCES = ["The baker opens the shop at seven.", "Her brother sold two bicycles.", "Salt & pepper are missing."]
OUTPUTS = ["The baker opens his store at seven.", "Two bicycles were sold by her brother.", "We lack salt & pepper."]
OTHERS = ["Baker open seven.", "", "Salt is missing."]
SCORE = ("score", "-m", "lfg-f", "-k", 2, "-b", "-w", 6)


def lines(texts, ending="\n"):
    return "".join(text + ending for text in texts)


def tabbed(*columns):
    return lines(map("\t".join, zip(*columns, strict=True)))


def segs(texts):
    return lines(f'<seg id="{number}">{text}</seg>' for number, text in enumerate(texts, 1))


def sgml(root, texts, system="x", backwards=False):
    parts = enumerate([texts[:2], texts[2:]])
    documents = [f'<DOC docid=d{n} sysid="{system}">\n<p>\n{segs(part)}</p>\n</DOC>\n' for n, part in parts]
    return f'<{root} setid="t">\n{"".join(documents[:: -1 if backwards else 1])}</{root}>\n'


def wmt_xml(references, systems):
    def versions(tag, attribute, named):
        return lines(f'<{tag} {attribute}="{n}"><p>{segs(map(escape, t))}</p></{tag}>' for n, t in named.items())

    return (
        '<?xml version="1.0"?>\n<dataset id="t">\n<!-- <seg id="9">a note</seg> -->\n'
        f'<doc id="suite" testsuite="s">{versions("hyp", "system", dict.fromkeys(systems, "x"))}</doc>\n'
        f'<doc id="d">{versions("src", "lang", {"de": "abc"})}{versions("ref", "translator", references)}'
        f"{versions('hyp', 'system', systems)}</doc>\n</dataset>\n"
    )


@pytest.fixture(autouse=True)
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return name

    for name, texts in {"ref": REFERENCES, "sys": OUTPUTS, "other": OTHERS}.items():
        write(name, lines(texts))
    return write


@pytest.fixture
def score(labdep):
    return lambda *arguments, stdin=None: labdep(*SCORE, *arguments, stdin=stdin).stdout


REF, SYS = lines(REFERENCES), lines(OUTPUTS)
SAME = {
    "blank lines past the end": (REF, SYS + "\n \n\x1a"),
    "in the reference": (REF + "\n\n", SYS),
    "blank on every side": (lines(REFERENCES, "\n\n"), lines(OUTPUTS, "\n\n")),
    "BPE": (REF, SYS.replace("bicycles", "bi@@ cyc@@ les")),
    "SentencePiece": (REF, lines("▁" + text.replace(" ", " ▁").replace("cyc", " cyc ") for text in OUTPUTS)),
    "stray mark": (REF, SYS.replace("sold", "▁sold")),
    "phrase marks": (REF, lines(text.replace(" ", " |0-1| ", 1) + " |2-5|" for text in OUTPUTS)),
    "colours": (REF, lines(f"\x1b[1;32m{text}\x1b[0m" for text in OUTPUTS)),
    "CR": (lines(REFERENCES, "\r"), lines(OUTPUTS, "\r")),
    "stray tab": (REF, SYS.replace(" his ", "\this ")),
    "trailing tabs": (REF, lines(OUTPUTS, "\t\t\n")),
    "SGML": (sgml("refset", REFERENCES), sgml("tstset", OUTPUTS)),
    "SGML in another order": (sgml("refset", REFERENCES), sgml("tstset", OUTPUTS, backwards=True)),
    "SGML and text": (sgml("refset", REFERENCES), SYS),
    "XML": 2 * (wmt_xml({"A": REFERENCES}, {"x": OUTPUTS}),),
    "XML and text": (wmt_xml({"A": REFERENCES}, {}), SYS),
}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("case", SAME)
def test_the_same_score(score, save, case, windows):
    reference, system = ("\ufeff" + text.replace("\n", "\r\n") if windows else text for text in SAME[case])
    expected = score("ref", "-i", "sys")
    assert score(save("a", reference), "-i", save("b", system)) == expected
    assert score("a", stdin=system.encode()) == expected


def test_calls_drop_marks_too():
    metric = Metric("lfg-f", nbest=2)
    marked = [SAME[case][1].splitlines() for case in ("BPE", "SentencePiece", "phrase marks", "colours")]
    assert len({metric.corpus_score(outputs, [REFERENCES]).score for outputs in [OUTPUTS, *marked]}) == 1


LAYOUTS = {
    "JSON Lines.*--table": lines(json.dumps({"text": text}) for text in OUTPUTS),
    "JSON": json.dumps(OUTPUTS, indent=1),
    r"fairseq.*grep \^D-": "2020 | INFO | loading\n" + lines(f"S-1\tx\nH-1\t-0.5\tx\nD-1\t-0.5\t{t}" for t in OUTPUTS),
    "2 columns.*-nr 2.*pipe": tabbed(OUTPUTS, OTHERS),
    "SRT": lines(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n" for n, text in enumerate(OUTPUTS, 1)),
    "n-best": lines(f"{n} ||| {text} ||| F= 1 ||| 1" for n, text in enumerate(OUTPUTS)),
    r"CoNLL-U.*\*.conllu": "# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n",
    "a table.*--table": "id,translation\n1,Go\n2,Stay\n",
    "XML": '<?xml version="1.0"?>\n<xliff version="1.2">\n</xliff>\n',
    "subtitles": lines(f"[00:0{n}.000 --> 00:0{n}.900]  {text}" for n, text in enumerate(OUTPUTS)),
    "quotation marks.*jq -r": lines(json.dumps(f"{text} Voilà.") for text in OUTPUTS),
    "Python values": lines(repr([{"translation_text": text}]) for text in OUTPUTS),
    "fields between.*awk": lines(f"{other} x ||| {text}" for other, text in zip(OTHERS, OUTPUTS, strict=True)),
    "TSV or CSV": ",0\n" + lines(f"{n},{text}" for n, text in enumerate(OUTPUTS)),
    "UTF-16.*--encoding": "Пекарь открыл лавку.\nСоли нет.\n".encode("utf-16-le").decode(),
    "line ends": "\r".join(OUTPUTS) + "\n",
}


@pytest.mark.parametrize("message", LAYOUTS)
def test_another_layout_is_named_unless_it_is_the_text(score, refused, save, message):
    name = save("odd", LAYOUTS[message])
    with pytest.raises(InputError, match=f"odd .*{message}.*--plain-text"):
        read_segments(name)
    assert "--plain-text" in refused(*SCORE, "ref", "-i", name)
    assert float(score(name, "-i", name, "--plain-text")) == 100


@pytest.mark.parametrize(
    "texts",
    [
        ["{name} left.", '{"a": 1}', "[1]"],
        ["<b>Save</b>", "<seg> is a tag", "<doc>"],
        ["a\tb", "c\td\te", "f"],
        ["Source, please", "a ||| b", "H-1 is a visa"],
        ['"Go."', '"No."', '"Yes."'],
        ["1. Go", "2. Stay", "3. Sit", "4. Eat"],
        ["1,5 km", "2,5 km", "3,5 km", "4,5 km"],
    ],
)
def test_ordinary_lines_are_no_layout(save, texts):
    assert read_segments(save("text", lines(texts))) == texts


@pytest.mark.parametrize(("name", "cure"), [("rows.xlsx", "as CSV"), ("rows.tsv.xz", "unpack")])
def test_a_file_that_is_no_text_is_not_blamed_on_its_encoding(refused, tmp_path, name, cure):
    (tmp_path / name).write_bytes(b"\xfd7zXZ")
    assert cure in refused(*SCORE, "--table", name)


BLANK_ENDS = {
    "tune": "tune nbest -r ref --restarts 1",
    "rerank": "tune nbest -r ref --rerank weights -o chosen",
    "extractor": "extractor -r ref -n nbest,nbest -S /dev/null -F /dev/null",
    "evaluator": "evaluator -R ref -C sys",
    "evaluator of lists": "evaluator -R ref -n nbest",
    "mbr": "mbr sys -n 3",
    "features": "features ref -i sys --targets targets",
}


@pytest.mark.parametrize("command", BLANK_ENDS.values(), ids=BLANK_ENDS)
def test_blank_lines_at_the_end_are_nothing_to_any_command(labdep, save, command):
    rows = [(n, text) for n, pair in enumerate(zip(OTHERS, OUTPUTS, strict=True)) for text in pair]
    files = {"nbest": lines(f"{n} ||| {text} ||| F= {len(text)} ||| {-len(text)}" for n, text in rows)}
    files |= {"ref": REF, "sys": SYS, "weights": "F= 1\n", "targets": "1\n2\n3\n"}
    for name, text in files.items():
        save(name, text)
    expected = labdep(*command.split()).stdout
    for name, text in files.items():
        save(name, text + "\n \n")
        assert labdep(*command.split()).stdout == expected
        save(name, text)


def test_the_evaluator_gives_blank_rows_no_points(labdep, save):
    gaps = [save(name, lines(texts, "\n\n")) for name, texts in [("a", REFERENCES), ("b", OUTPUTS)]]
    assert (
        labdep("evaluator", "-R", gaps[0], "-C", gaps[1]).stdout == labdep("evaluator", "-R", "ref", "-C", "sys").stdout
    )


def test_diagnose_aligns_what_score_aligns(labdep, save, examples):
    native, output = (read_segments(examples / "diagnosis" / name) for name in ("native.txt", "output.txt"))
    both = save("all.xml", wmt_xml({"A": native}, {"x": output}))
    plain = save("native", lines(native)), save("output", lines(output))
    results = [labdep("diagnose", *files) for files in (plain, (both, both), (save("a", lines(native) + "\n"), both))]
    assert len({json.dumps(json.loads(result.stdout)["distance"]) + result.stderr for result in results}) == 1


def test_tabs_on_standard_input_part_systems(score, refused, save):
    assert score("ref", stdin=tabbed(OUTPUTS, OTHERS)) == score("ref", "-i", "sys", "other")
    assert "line 10: expected 2 segments" in refused(*SCORE, save("many", 10 * "a\n"), stdin=9 * "a\tb\n" + "a\tb\tc\n")


def test_several_references_in_one_file(score, refused, save):
    expected = score("other", "sys", "-i", "ref")
    assert score(save("tabbed", tabbed(OTHERS, OUTPUTS)), "-nr", 2, "-i", "ref") == expected
    assert score(save("a.sgm", sgml("refset", OTHERS, "A") + sgml("refset", OUTPUTS, "B")), "-i", "ref") == expected
    assert score(save("a.xml", wmt_xml({"A": OTHERS, "B": OUTPUTS}, {})), "-i", "ref") == expected
    assert "-nr 2" in refused(*SCORE, "tabbed", "-i", "ref")
    assert "line 1: expected 3 segments" in refused(*SCORE, "tabbed", "-nr", 3, "-i", "ref")


def test_wmts_xml_holds_every_side(save):
    name = save("all.xml", wmt_xml({"A": REFERENCES}, {"x": OUTPUTS, "y": OTHERS}))
    assert read_inputs([name], [name], source=name).load() == ({"x": OUTPUTS, "y": OTHERS}, [REFERENCES], list("abc"))


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (sgml("tstset", OUTPUTS[:2]), "lacks segment 1 of document 'd1'"),
        (sgml("tstset", [*OUTPUTS, "x"]), "has segment 2 of document 'd1'"),
        (sgml("tstset", OUTPUTS).replace("</seg>", "", 1), "line 4: this <seg> is not closed"),
        (wmt_xml({"A": REFERENCES}, {}), "no <seg> elements inside <hyp>"),
        (SYS + "\nmore\n", "unequal numbers"),
    ],
    ids=lambda value: value[:12],
)
def test_a_system_that_does_not_fit_is_refused(refused, save, system, message):
    assert message in refused(*SCORE, save("a", sgml("refset", REFERENCES)), "-i", save("b", system))


def test_a_table_stands_for_the_files(score, refused, save):
    expected = score("ref", "-i", "sys")
    rows = list(zip(REFERENCES, OUTPUTS, strict=True))
    assert score("--table", save("a.jsonl", lines(json.dumps({"mt": h, "ref": r}) for r, h in rows))) == expected
    save("a.csv", lines(["Gold,Ours", *(f'"{r}","{h}"' for r, h in rows)], "\r\n"))
    assert score("--table", "a.csv", "--columns", "reference=Gold,hypothesis=Ours", "--source", "other") == expected
    assert "takes the place of REF" in refused(*SCORE, "ref", "--table", "a.csv", status=2)


def parsed(*relations):
    words = zip(["Bakers", "sell", "bread"], ["NOUN", "VERB", "NOUN"], [2, 0, 2], relations, strict=True)
    return lines(f"{n}\t{w}\t{w}\t{tag}\t_\t_\t{h}\t{r}\t_\t_" for n, (w, tag, h, r) in enumerate(words, 1))


def test_a_file_named_conll_is_parsed(score, save):
    text, other = parsed("nsubj", "root", "obj"), save("one", "Bakers sell cakes\n")
    assert score(save("a.CONLL", text), "-i", other) == score(save("a.conllu", text), "-i", other)


def test_other_relations_cannot_meet_universal_ones(score, refused, save):
    stanford = save("a.conllu", parsed("nsubj", "ROOT", "dobj"))
    for universal in save("one", "Bakers sell cakes\n"), save("b.conllu", parsed("nsubj", "root", "obj")):
        assert "dobj cannot meet Universal Dependencies" in refused(*SCORE, stanford, "-i", universal)
        assert "dobj" in refused(*SCORE, universal, "-i", stanford)
    assert (
        0 < float(score(stanford, "-i", save("c.conllu", parsed("nsubj", "ROOT", "dobj").replace("bread", "x")))) < 100
    )
    with pytest.raises(InputError, match="dobj"):
        Metric("lfg-f").sentence_score("Bakers sell cakes", read_segments(stanford))


def test_other_relations_are_found_past_the_first_line_and_the_first_system(refused, save):
    shared, text = parsed("nsubj", "root", "dep") + "\n", save("two", 2 * "Bakers sell cakes\n")
    systems = [save(f"{name}.conllu", shared + parsed("nsubj", "root", name)) for name in ("obj", "dobj")]
    assert "dobj cannot meet" in refused(*SCORE, text, "-i", text, *systems)


@pytest.mark.filterwarnings("ignore::labdep_fast.LabdepWarning")
@pytest.mark.parametrize(("column", "name"), [(2, "lemmas"), (3, "UPOS tags"), (5, "features")])
def test_parses_without_a_column_meet_only_their_like(labdep, score, refused, save, examples, column, name):
    def without_column(path):
        rows = [line.split("\t") for line in labdep("parse", path, "-k", 1).stdout.splitlines()]
        blanked = ([*row[:column], "_", *row[column + 1 :]] if len(row) > 1 else row for row in rows)
        return save(f"{path.stem}.conllu", lines(map("\t".join, blanked)))

    reference, system = examples / "reference.txt", examples / "system-a.txt"
    bare_reference, bare_system = without_column(reference), without_column(system)
    assert f"without {name}" in refused(*SCORE, reference, "-i", bare_system)
    assert f"without {name}" in refused(*SCORE, bare_reference, "-i", system)
    assert float(score(bare_reference, "-i", bare_system)) > 70
    assert (
        labdep("score", reference, "-i", bare_system, "-b").stdout
        == labdep("score", reference, "-i", system, "-b").stdout
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_with_systems_reads_them_alike(name):
    flags = {flag for parameter in main.get_command(None, name).params for flag in parameter.opts}
    if {"-i", "references"} <= flags:
        assert {"--table", "--columns", "-nr", "--source", "--plain-text", "--encoding"} <= flags


def test_the_limit_on_a_segment(save):
    assert read_segments(save("long", "a" * 1_000_000 + "\r\n")) == ["a" * 1_000_000]
    for text, columns in ("a" * 1_000_001, 1), ("a\t" + "a" * 1_000_001, 2), (segs(["a\n" * 500_001]), 1):
        with pytest.raises(InputError, match=r"line 1: .*limit of 1,000,000"):
            read_inputs(["sys"], [save("long", text)], references_per_line=columns)


segment_texts = st.lists(st.text("ab é&<>\"'/=", max_size=8).map(str.strip), min_size=3, max_size=3)


@given(segment_texts, segment_texts, st.integers(0, 3), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_texts_come_back_from_every_format(save, references, outputs, blank_lines, ending):
    formats = [
        (lines(references), lines(outputs) + "\n" * blank_lines),
        (sgml("refset", references), sgml("tstset", outputs, backwards=True)),
        2 * (wmt_xml({"A": references}, {"x": outputs}),),
    ]
    for reference, system in formats:
        inputs = read_inputs([save("b", system.replace("\n", ending))], [save("a", reference.replace("\n", ending))])
        assert (inputs.count, *inputs.load()) == (3, {"b": outputs}, [references], None)
