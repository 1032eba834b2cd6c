"""How the encoder cuts text into words."""

import re
import unicodedata
from itertools import pairwise

import pytest
from any_text import texts
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def words(finder):
    return lambda text: finder.encode([text])[0].words


def is_space(character):
    return character.isspace() or unicodedata.category(character) == "Cc"


@given(texts)
def test_spans_tile_all_but_the_spaces_in_order(finder, text):
    [segment] = finder.encode([text])
    assert all(start < end for start, end in segment.spans)
    edges = [(0, 0), *segment.spans, (len(text), len(text))]
    for (_, end), (start, _) in pairwise(edges):
        assert end <= start and all(map(is_space, text[end:start]))
    assert not any(is_space(word[0]) or is_space(word[-1]) for word in segment.words)
    assert len(segment.heads) == len(segment.relations) == len(segment)
    assert all(-1 <= head < len(segment) for head in segment.heads)


@given(st.lists(st.sampled_from(["dog", "Müller", "дом", "λόγος", "בית", *"?!;:()\"'-/", ", ", ". ", " ", " 42 "])))
def test_tokenised_and_plain_text_split_alike(finder, words, parts):
    plain = "".join(parts)
    tokenised = re.sub(r"([^\w\s])", r" \1 ", plain)
    assert words(plain) == words(tokenised)
    assert not finder.text_rows([plain], [tokenised]).any()


@given(st.lists(st.tuples(st.sampled_from("政府计划明年建设新医院はのですカタナภาษ\U00020000"), st.booleans())))
def test_spaces_between_ideographs_do_not_matter(words, characters):
    spaced = "".join(character + " " * space for character, space in characters)
    assert [word.replace(" ", "") for word in words(spaced)] == words(spaced.replace(" ", ""))


@pytest.mark.parametrize(
    "markup",
    [
        *["<b>", "</b>", '<a href="x y">', "<1/>", "{name}", "{{ user }}", "${total}", "%d", "%1$s", "%(count)d"],
        *["https://example.org/a?b=1", "www.example.org", "ann.lee@example.org"],
    ],
)
def test_markup_is_one_word(words, markup):
    assert words(f"See ({markup}).") == ["See", "(", markup, ")", "."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a < b > c", "a < b > c"),
        ("an <unk> word", "an < unk > word"),
        ("50% of {a b}", "50 % of { a b }"),
        ("1,234.5, then 3.", "1,234.5 , then 3 ."),
        ("Wait... don't", "Wait ... don ' t"),
        ("e\u0301a 😀\ufe0f\ud800", "e\u0301a 😀\ufe0f \ud800"),
    ],
    ids=ascii,
)
def test_what_only_looks_like_more(words, text, expected):
    assert words(text) == expected.split()
