import pytest

from labdep_fast import InputError
from labdep_fast.text.languages import same_language, source_language, target_language

SPELLINGS = {
    "de": "de DE deu ger de-DE de_AT de-de de-CH deu_Latn en-de en_de EN-DE eng-deu eng_Latn-deu_Latn en_US-de_DE",
    "en": "en en-US en_us en-gb en-UK en_XX de_DE-en_XX eng_Latn de-en de-EN zh-Hans-en pt-BR-en pt-br-en",
    "pt": "pt-BR en-pt-BR en-pt-br por_Latn",
    "es": "es-419 en-es_MX en_XX-es_XX",
    "uk": "en-uk cs-uk uk-UA",
    "it": "de-it",
    "ar": "arb_Arab",
    "sr": "sr-Latn sr_Cyrl_RS",
    "grc": "grc",
    "zh": "zh zh-CN zh-cn en-zh cmn ja-zh",
    "zh-hans": "zh-Hans zh-hans zho_Hans en-zh-hans zh-Hans-CN zh-Hans-TW",
    "zh-hant": "zh-Hant zh-TW zh-hk eng_Latn-zho_Hant",
}


@pytest.mark.parametrize("target", SPELLINGS)
def test_every_spelling_gives_the_target(target):
    assert {code: found for code in SPELLINGS[target].split() if (found := target_language(code)) != target} == {}


@pytest.mark.parametrize(("code", "choices"), [("pt-br", "-l pt or -l br"), ("FR-CA", "-l fr or -l ca")])
def test_two_readings_are_not_guessed_between(code, choices):
    with pytest.raises(InputError, match=choices):
        target_language(code)


@pytest.mark.parametrize("code", ["", "english", "e", "en-", "de-en-fr", "en\n", "../en", "en-" * 10_000, 7])
def test_other_things_are_refused(code):
    with pytest.raises(InputError, match="unknown language"):
        target_language(code)


def test_only_a_pair_has_a_source():
    assert list(map(source_language, ["eng_Latn-deu_Latn", "zh-Hans-en", "de-DE"])) == ["en", "zh-hans", None]


def test_a_script_tells_languages_apart_only_where_both_name_one():
    assert same_language("zh", "zh-hans") and same_language("deu", "de")
    assert not same_language("zh-hans", "zh-hant") and not same_language("de", "en")
