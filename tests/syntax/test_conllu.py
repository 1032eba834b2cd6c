import gzip
import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.syntax.conllu import Multiword, format_segment, read_conllu, read_sentences
from labdep_fast.syntax.conllu._reader import SegmentReader
from labdep_fast.syntax.reading import read_segments, stream_aligned
from labdep_fast.syntax.segment import ParsedSegment

TREEBANK = """\
# sent_id = 1
1\tZoë\tZoë\tPROPN\tNNP\tNumber=Sing\t4\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\tMD\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tRB\tPolarity=Neg\t4\tadvmod\t_\t_
4\tswim\tswim\tVERB\tVB\t_\t0\troot\t_\tSpaceAfter=No
4.1\tswim\tswim\tVERB\t_\t_\t_\t_\t4:conj\t_
5\t.\t.\tPUNCT\t.\t_\t4\tpunct\t_\t_

# text = Go!
1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_

"""


def content(segment):
    parses = [(segment.heads(rank), segment.relations(rank)) for rank in range(segment.nbest)]
    return segment.words, segment.lemmas, segment.tags, segment.feats, segment.sentence_ends, segment.logprobs, parses


def read(text, block=1 << 20, words_only=False):
    data = text if isinstance(text, bytes) else text.encode()
    reader = SegmentReader("x.conllu", words_only)
    found = [segment for start in range(0, len(data), block) for segment in reader.feed(data[start : start + block])]
    return [content(segment) for segment in found + reader.finish()]


def sentence(*heads, form="a", **comments):
    lines = [f"# {key} = {value}\n" for key, value in comments.items()]
    lines += [f"{n}\t{form}\t{form}\tX\t_\t_\t{head}\tdep\t_\t_\n" for n, head in enumerate(heads, 1)]
    return "".join(lines) + "\n"


@st.composite
def segments(draw):
    lengths = draw(st.lists(st.integers(1, 4), max_size=3))
    if not lengths:
        return ParsedSegment()
    ends = [sum(lengths[: n + 1]) for n in range(len(lengths))]

    def column(*values):
        return draw(st.lists(st.sampled_from(values), min_size=ends[-1], max_size=ends[-1]))

    def heads():
        spans = zip([0, *ends], ends, strict=False)
        return [draw(st.sampled_from([-1, *range(start, word)])) for start, end in spans for word in range(start, end)]

    parses = range(draw(st.integers(1, 4)))
    words = "a", "É", "_", "#", "10 000", "&"
    return ParsedSegment.from_parses(
        column(*words),
        column(*words),
        column("NOUN", "PUNCT"),
        column("_", "Number=Sing|PronType=Int,Rel"),
        [heads() for _ in parses],
        [column("obj", "obl:tmod") for _ in parses],
        ends,
        [draw(st.floats(-1e6, 0)) for _ in parses],
    )


def written(originals):
    return "".join(format_segment(segment, number) for number, segment in enumerate(originals, 1))


@given(st.lists(segments(), max_size=3), st.integers(1, 300))
def test_what_is_written_is_read_back(originals, block):
    assert read(written(originals), block) == [content(segment) for segment in originals]


@given(st.lists(segments(), min_size=1, max_size=2), st.data())
def test_a_damaged_file_is_read_or_refused_by_line(unless_refused, originals, data):
    pieces = re.split(rb"(\s)", written(originals).encode())
    junk = st.sampled_from([b"", b"\n", b"\n\n", b"\t", b"_", b"0", b"1", b"2", b"3", b"9" * 9, b"\xff", b"1-2", b"#"])
    for _ in range(data.draw(st.sampled_from([1, 1, 3]))):
        start = data.draw(st.integers(0, len(pieces)) | st.sampled_from(range(0, len(pieces), 2)))  # or a column
        pieces[start : start + data.draw(st.sampled_from([0, 1, 1, 20, 60]))] = [data.draw(junk)]
    with unless_refused(r"^x.conllu, line \d+: "), warnings.catch_warnings(action="ignore"):
        for words, lemmas, tags, feats, ends, logprobs, parses in read(b"".join(pieces)):
            rebuilt = ParsedSegment.from_parses(words, lemmas, tags, feats, *zip(*parses, strict=True), ends, logprobs)
            assert len(rebuilt) == len(words)


def test_multiword_tokens_and_empty_nodes_are_not_words():
    first, second = read(TREEBANK)
    assert first[0] == ["Zoë", "ca", "n't", "swim", "."]
    assert first[-1] == [([3, 3, 3, -1, 3], ["nsubj", "aux", "advmod", "root", "punct"])]
    assert second[0] == ["Go"]


def test_sentences_keep_what_a_tokeniser_needs(tmp_path):
    (tmp_path / "x.conllu.gz").write_bytes(gzip.compress(TREEBANK.encode()))
    first, second = read_sentences(tmp_path / "x.conllu.gz")
    assert (first.text, second.text) == ("Zoë can't swim.", "Go!")
    assert first.multiword == [Multiword(2, 3, "can't", True)]
    assert [word.head for word in first.words] == [4, 4, 4, 0, 4]
    assert first.comments == {"sent_id": "1"}


@pytest.mark.parametrize(("text", "message"), [(sentence(0, 3), "line 2: .* no word 3"), (sentence("_"), "line 1: ")])
def test_sentences_with_bad_heads_are_refused(tmp_path, text, message):
    (tmp_path / "x.conllu").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_sentences(tmp_path / "x.conllu"))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: "\n\n# newdoc\n\n" + text.replace("\n\n", "\n\t\t\n \n"),
        lambda text: text.replace("_\n", "_ \t\n").replace("\t_\t4", "\t\t4"),
        lambda text: text.replace("root", "ROOT").replace("PUNCT", "punct"),
        lambda text: text.replace("ë", "e\u0308").replace("'", "’"),
        lambda text: text.replace("'", "&apos;"),
    ],
)
def test_variants_are_read_alike(change):
    assert read(change(TREEBANK)) == read(TREEBANK)


def test_lines_may_end_in_cr(tmp_path):
    (tmp_path / "x.conllu").write_text(TREEBANK, "utf-8", newline="\r")
    assert list(map(content, read_conllu(tmp_path / "x.conllu"))) == read(TREEBANK)


def test_other_encodings_need_the_option(tmp_path):
    (tmp_path / "x.conllu").write_text(TREEBANK, "utf-16")
    assert [content(segment) for segment in read_conllu(tmp_path / "x.conllu", "utf-16")] == read(TREEBANK)
    with pytest.raises(InputError, match=r"line 1: .*--encoding"):
        list(read_conllu(tmp_path / "x.conllu"))


def test_ranks_may_go_sentence_by_sentence_and_files_may_be_joined():
    a1, b1, a2, b2 = (sentence(*h, segment=1, rank=r) for h, r in [((0, 1), 1), ((0,), 1), ((2, 0), 2), ((0,), 2)])
    assert read(a1 + a2 + b1 + b2) == read(a1 + b1 + a2 + b2)
    assert len(read(2 * (a1 + sentence(0, segment=2)))) == 4


def test_missing_lemmas_are_replaced_with_one_warning():
    with pytest.warns(LabdepWarning, match="no lemmas") as caught:
        found = read(2 * "1\tDogs\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n")
    assert len(caught) == 1 and found[1][1] == ["Dogs"]


def test_without_tags_the_relation_shows_punctuation():
    with pytest.warns(LabdepWarning, match="no UPOS"):
        [(_, _, tags, *_)] = read(token(1, "Go", 0, "_") + token(2, "!", 1, "_").replace("dep", "punct"))
    assert tags == ["_", "PUNCT"]


def test_words_alone_suffice_for_parsing_afresh():
    assert read("1\tDogs" + "\t_" * 8, words_only=True)[0][0] == ["Dogs"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Plain text.", "line 1: .*10 columns"),
        (sentence(0, "_"), "line 2: .*needs a head"),
        (sentence(0).replace("dep", "_"), "line 1: .*needs a head and a relation"),
        (sentence(0, 3), "line 1: the head of word 2 is outside"),
        (sentence(0, 3, 2), "line 1: .*cycle"),
        (sentence(0)[:-1] + sentence(0), "line 2: expected word 2"),
        (sentence(0, segment=1) + sentence(0, segment=3), "expected segment 2, not 3"),
        (sentence(0, segment=1) + sentence(0), "no `# segment` comment"),
        (sentence(0, rank=2), "rank 2 must follow"),
        (sentence(0, rank=1025), "from 1 to 1,024"),
        (sentence(0, logprob="nan"), "finite"),
        (sentence(0) + sentence(0, rank=2, form="b"), "must have the words"),
        (sentence(0) + sentence(0, 1, rank=2), "must have the words"),
        (sentence(0, 1) + sentence(0, rank=2), "fewer words"),
        (2 * sentence(0, segment=1) + sentence(0, segment=1, rank=2), "fewer sentences at rank 2"),
        (sentence(0, 1, form="a" * 500_001), "line 2: .*1,000,000"),
        ("a" * (1 << 25), "line 1: longer"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def file_of(tmp_path, text, name="x.conllu"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def token(number, form, head, tag="X"):
    return f"{number}\t{form}\t{form}\t{tag}\t_\t_\t{head}\tdep\t_\t_\n"


@pytest.mark.parametrize("space", [" ", "  ", "\xa0", "\u3000", "\t", "\n", "\r\n", " \n\n"])
@pytest.mark.parametrize("tag", ["SPACE", "X"])
def test_spacys_white_space_tokens_are_not_words(space, tag):
    spaced = token(1, space, 2, tag) + token(2, "a", 4) + token(3, space, 4, tag) + token(4, "b", 0) + token(5, "c", 3)
    plain = token(1, "a", 2) + token(2, "b", 0) + token(3, "c", 2)
    assert read(spaced + token(6, space, 5, tag) + "\n" + sentence(0)) == read(plain + "\n" + sentence(0))


def test_a_line_of_white_space_is_an_empty_segment():
    assert [words for words, *_ in read(token(1, " ", 0, "SPACE") + "\n" + sentence(0))] == [[], ["a"]]


PARAGRAPHS = "# newdoc\n# newpar\n" + 2 * sentence(0) + "# newpar id = p2\n" + sentence(0) + "# newdoc\n" + sentence(0)


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        (PARAGRAPHS, [2, 1, 1]),
        ("# newdoc\n# newpar\n" + 3 * sentence(0), [1, 1, 1]),
        (2 * sentence(0, segment="intro") + sentence(0, segment="0:01-0:04") + sentence(0), [1, 1, 1, 1]),
        (sentence(0) + sentence(0, segment="b"), [1, 1]),
        (sentence(0, segment=17) + sentence(0, segment=4), [1, 1]),
        (2 * sentence(0, segment=0) + sentence(0, segment=1), [2, 1]),
        (2 * sentence(0, segment=1) + "# segment = 2\n\n" + sentence(0, segment=3), [2, 0, 1]),
    ],
    ids=["paragraphs", "one mark", "names", "late name", "other numbers", "from 0", "by hand"],
)
def test_other_tools_comments(tmp_path, text, lengths):
    assert list(map(len, read_segments(file_of(tmp_path, text)))) == lengths


@pytest.mark.parametrize(
    ("text", "lengths"),
    [(PARAGRAPHS, [2, 1, 1]), (PARAGRAPHS, [1, 1, 1, 1]), ("# newpar\n" + 2 * sentence(0), [2])],
    ids=["paragraphs", "sentences", "one line"],
)
def test_the_file_beside_it_settles_what_a_paragraph_is(tmp_path, text, lengths):
    for peer in (
        file_of(tmp_path, "a\n" * len(lengths), "a.txt"),
        file_of(tmp_path, sentence(0) * len(lengths), "a.conll"),
    ):
        assert [len(parsed) for parsed, _ in stream_aligned([file_of(tmp_path, text), peer])] == lengths


def test_unequal_files_do_not_become_one_paragraph_each(tmp_path):
    paths = [file_of(tmp_path, "# newpar\n" + count * sentence(0), f"{count}.conllu") for count in (2, 3)]
    with pytest.raises(InputError, match="unequal"):
        list(stream_aligned(paths))


@given(segments(), st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('"\\\n\r\t e\u0301')))
def test_the_original_line_is_kept(segment, text):
    reader = SegmentReader("x.conllu", False)
    first, second = reader.feed(written([segment.with_text(text), segment]).encode()) + reader.finish()
    assert (first.text, second.text) == (text, None)


def test_other_tools_text_comments_give_the_line(tmp_path):
    assert [segment.text for segment in read_segments(file_of(tmp_path, TREEBANK))] == [None, "Go!"]


def test_the_formats_validator_accepts_what_parse_writes(labdep, tmp_path):
    validator = pytest.importorskip("udtools.validator")
    text = "Zoe\u0308  left.\tShe “ran”. \n\n\u200b\nIt rained.\n"
    labdep("parse", "-k", 2, "-o", tmp_path / "x.conllu", stdin=text)
    state = validator.Validator(lang="en", level=2).validate_files([str(tmp_path / "x.conllu")])
    assert state.passed(), str(state)
    assert [segment.text for segment in read_segments(tmp_path / "x.conllu")] == text.split("\n")[:-1]
    assert all(sentence.words[0].form != "_" for sentence in read_sentences(tmp_path / "x.conllu"))
