import pytest

from labdep_fast.errors import InputError
from labdep_fast.syntax.language import check_language

PROSE = {
    "en": [
        "The council said on Monday that the bridge will be closed for repairs.",
        "It is not yet known when they can open it, but work has started.",
        "Drivers who come from the north have to take a ferry.",
    ],
    "de": [
        "Die Stadt teilte am Montag mit, dass die Brücke für eine Reparatur gesperrt wird.",
        "Es ist noch nicht bekannt, wann sie wieder öffnet, aber die Arbeiten haben begonnen.",
        "Wer aus dem Norden kommt, muss auf eine Fähre ausweichen.",
    ],
    "fr": [
        "La mairie a annoncé lundi que le pont sera fermé pour des travaux.",
        "On ne sait pas quand il rouvrira, mais les ouvriers sont déjà sur place.",
        "Ceux qui viennent du nord doivent prendre un bac.",
    ],
    "es": [
        "El ayuntamiento dijo el lunes que el puente se cerrará por obras.",
        "No se sabe cuándo abrirá, pero los trabajos ya han empezado.",
        "Quienes vienen desde el norte tienen que cruzar en un barco con su coche.",
    ],
    "ru": ["Мост закроют на ремонт с понедельника.", "Пока неизвестно, когда он снова откроется для машин."],
    "zh": ["市政府周一表示，这座桥将关闭维修。", "目前还不知道何时重新开放，但工程已经开始。"],
    "ja": ["市は月曜日、橋を修理のため閉鎖すると発表した。", "いつ再開するかはまだ分からない。"],
}


@pytest.mark.parametrize("change", [str, str.lower, str.upper, lambda line: line.replace(".", " .")])
@pytest.mark.parametrize("lang", PROSE)
def test_prose_passes_only_in_its_own_language(lang, change):
    lines = [change(line) for line in PROSE[lang]]
    check_language(lines, lang)
    for other in {"en", "de", "es", "fr"} - {lang}:
        with pytest.raises(InputError, match=f"language is '{other}'; name their language with -l "):
            check_language(lines, other)


@pytest.mark.parametrize(("lang", "finding"), [("de", "look like German.*-l de "), ("zh", "mostly in Han script")])
def test_the_message_says_what_was_found(lang, finding):
    with pytest.raises(InputError, match=finding):
        check_language(PROSE[lang], "en")


def test_english_is_refused_under_a_parser_for_another_script():
    with pytest.raises(InputError, match="Latin script"):
        check_language(PROSE["en"] * 3, "zh-hans")


@pytest.mark.parametrize(
    ("lines", "lang"),
    [
        ([], "en"),
        (["", "12 345", "🙂🙂"] * 50, "en"),
        (["Das ist gut."], "en"),
        (["谢谢"], "en"),
        (["Save as", "Open file", "Invalid token", "die cast", "ES module", "MIT licence", "IM client"] * 20, "en"),
        (
            ["Ursula von der Leyen", "Rio de Janeiro", "Los Angeles", "Charles de la Tour", "Vincent van Gogh"] * 20,
            "en",
        ),
        (["for (i = 0; i < n; ++i) x[i] = α * y[i] + β;", '<a href="https://example.org/die/das/und">'] * 20, "en"),
        (["ＴＨＥ ＢＲＩＤＧＥ ＩＳ ＣＬＯＳＥＤ"] * 20, "en"),
        (["Click 保存 in Microsoft Visual Studio Code", "運行 docker compose up --detach"] * 20, "zh"),
        (PROSE["en"] * 5 + PROSE["de"] * 5, "en"),
        (PROSE["zh"] + PROSE["en"] * 40, "en"),
        (PROSE["de"], "gsw"),
        (PROSE["ru"], "sr"),
    ],
)
def test_doubtful_text_passes(lines, lang):
    assert check_language(lines, lang) is None


def test_the_sample_spans_the_corpus():
    with pytest.raises(InputError, match="German"):
        check_language(PROSE["en"] * 100 + PROSE["de"] * 30_000, "en")
