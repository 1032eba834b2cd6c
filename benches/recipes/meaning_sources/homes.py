"""The languages in which each frequent word is at home. The encoder cannot tell the language of a word or two."""

from collections.abc import Iterator, Mapping

from labdep_fast.encoder.lexicon import Entry, Mark

# How many of a language's most frequent words are listed. Other scripts tell their languages apart by themselves.
LISTED = {"en": 9000, "de": 6000, "es": 5000, "fr": 5000, "cs": 5000, "ru": 3000}
LISTED |= dict.fromkeys(["it", "pt", "nl", "pl", "uk"], 1500)
LISTED |= dict.fromkeys(["bg", "ca", "da", "fi", "hr", "hu", "id", "is", "lt", "lv", "ro", "sk", "sl", "sv", "tr"], 300)
RANK_SLACK = 100  # added to ranks, since the first few differ by chance
# A word is also at home where it is up to so many times rarer. English strays into every language's text, whereas
# another word that is found at all in a second language, such as "alter", is mostly a word there too.
ENGLISH_RATIO, OTHER_RATIO = 5, 30
RAREST = 30_000  # past this rank, a list holds many strays from other languages
MOST_HOMES = 5  # a word with more belongs to every language, as names do


def home_entries(ranks: Mapping[str, Mapping[str, int]]) -> Iterator[Entry]:
    """`ranks` has each language's words, the most frequent first."""
    ranks = {language: own for language, own in ranks.items() if language in LISTED}
    words = {word for language, own in ranks.items() for word in list(own)[: LISTED[language]] if word.isalpha()}
    for word in words:
        places = {language: own[word] + RANK_SLACK for language, own in ranks.items() if word in own}
        best = min(places.values())
        rarest = min(best * (ENGLISH_RATIO if places.get("en") == best else OTHER_RATIO), RAREST)
        homes = [language for language, place in places.items() if place <= rarest]
        if len(homes) > MOST_HOMES:
            yield Entry(word, None, Mark.HOME)
        else:
            yield from (Entry(word, home, Mark.HOME) for home in homes)
