"""Any number agrees with itself in another notation, and conflicts with another number."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

wholes = st.integers(2, 9_999) | st.integers(2, 10**11)
cents = st.just("") | st.integers(1, 99).map("{:02}".format)
separators = st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")])
zeros = st.sampled_from("0０٠०๐")
notations = st.tuples(separators, zeros)

ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
ONES = ["", *ONES.split(), "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def in_digits(whole, fraction, notation):
    (thousands, point), zero = notation
    text = f"{whole:,}".replace(",", thousands) + (fraction and point + fraction)
    return "".join(chr(ord(zero) + int(character)) if character.isdigit() else character for character in text)


def in_english(number):
    for size, name in (10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"):
        if number >= size:
            return f"{in_english(number // size)} {name} {in_english(number % size)}".strip()
    return ONES[number] if number < 20 else f"{TENS[number // 10]}-{ONES[number % 10]}".strip("-")


def in_chinese(number):
    for size, name in (10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"):
        if number >= size:
            rest = number % size
            return in_chinese(number // size) + name + "零" * (0 < rest < size // 10) + in_chinese(rest)
    return " 一二三四五六七八九"[number].strip()


@pytest.fixture(scope="module")
def conflict(finder):
    def between(one, other, frame="The city counted {} visitors last summer."):
        [row] = finder.text_rows([frame.format(one)], [frame.format(other)])
        return row[finder.columns.index("meaning:number")] < 0

    return between


@given(wholes, cents, notations, notations, st.integers(101, 999))
def test_digits_are_read_by_value(conflict, whole, fraction, notation, other_notation, more):
    written = in_digits(whole, fraction, notation)
    assert not conflict(written, in_digits(whole, fraction, other_notation))
    assert conflict(
        in_digits(whole, fraction, (("", "."), "0")), in_digits(whole + more, "5", (("", "."), notation[1]))
    )


@pytest.mark.parametrize(
    ("in_words", "frame"),
    [(in_english, "The city counted {} visitors last summer."), (in_chinese, "去年夏天这座城市接待了{}名游客。")],
    ids=["en", "zh"],
)
@given(number=wholes)
def test_words_are_read_by_value(conflict, in_words, frame, number):
    assert not conflict(in_words(number), number, frame)
    assert conflict(in_words(number), number + 1, frame)


@pytest.mark.parametrize(
    ("words", "digits"), [("一万一千步", "11000步"), ("二十分", "20分"), ("五千米", "5公里"), ("一万一千米", "11000米")]
)
def test_a_scale_after_a_numeral_starts_no_other_word(conflict, words, digits):
    assert not conflict(words, digits, "我们昨天一共跑了{}才停下来。")


@given(st.lists(st.sampled_from([*"019.,:-/ %$€'点半", " million ", " and ", " half ", " km", " pm", "9" * 400])))
def test_any_run_of_numerals_agrees_with_itself(finder, parts):
    run = "".join(parts)
    [row] = finder.text_rows([f"Then we saw {run} there."], [f"Later we saw {run} there."])
    assert row[finder.columns.index("meaning:number")] == 0
