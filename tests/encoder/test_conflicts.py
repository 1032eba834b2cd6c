"""Errors of meaning under the default model. The sentences are model-written."""

import pytest

# Category, reference, a harmless rewording, and a near copy with one error.
CASES = [
    ("number", "Give him 5 mg a day.", "Give him 5mg daily.", "Give him 50 mg a day."),
    ("number", "It cost $2,500.", "The price was 2500 dollars.", "It cost €2,500."),
    ("number", "It was -4 degrees outside.", "It was minus four degrees outdoors.", "It was 4 degrees outside."),
    ("number", "Es kamen 3.000 Gäste.", "Dreitausend Gäste waren da.", "Es kamen 300 Gäste."),
    ("number", "Das kostet 12 Pfund.", "Der Preis beträgt £12.", "Das kostet 12 Euro."),
    ("number", "这里有三百个座位。", "这儿共有300个座位。", "这里有三千个座位。"),
    ("number", "Le prix est de 1 200 €.", "Cela coûte 1200 euros.", "Le prix est de 1 200 $."),
    ("negation", "Zavolal, ale nepřišel.", "Zavolal, avšak nedorazil.", "Nezavolal, ale přišel."),
    ("negation", "The roof is not safe.", "The roof isn't secure.", "The roof is safe."),
    ("negation", "Il ne travaille pas ici.", "Il n'est pas employé ici.", "Il travaille ici."),
    ("negation", "Vlak dnes jede.", "Vlak dneska pojede.", "Vlak dnes nejede."),
    ("negation", "今日は働きません。", "今日は仕事をしない。", "今日は働きます。"),
    ("opposite", "Yes.", "Yeah.", "No."),
    ("opposite", "Sales increased in the spring.", "Sales rose in spring.", "Sales decreased in the spring."),
    ("opposite", "Включить звук", "Активировать звук", "Выключить звук"),
    ("opposite", "Ta řeka je bezpečná.", "Tahle řeka je bezpečná.", "Ta řeka je nebezpečná."),
    ("name", "We met Johnson in the park.", "We saw Johnson at the park.", "We met Martinez in the park."),
    ("name", "Llego el lunes.", "Llegaré el lunes.", "Llego el jueves."),
    ("person", "She lost the key.", "She has mislaid the key.", "He lost the key."),
    ("roles", "Spain beat France.", "France was beaten by Spain.", "France beat Spain."),
    ("roles", "We drove from Rome to Milan.", "We went to Milan from Rome.", "We drove from Milan to Rome."),
    (
        "markup",
        "Hello {user}, you have %d tasks.",
        "Hi {user}, you've got %d tasks.",
        "Hello {User}, you have %d tasks.",
    ),
    ("markup", "Press <b>Stop</b> now.", "Hit <b>Stop</b> now.", "Press </b>Stop<b> now."),
    ("repetition", "Shut the gate.", "Close the gate.", "Shut the gate. Shut the gate."),
    (
        "untranslated",
        "Bitte schließen Sie das Fenster.",
        "Machen Sie bitte das Fenster zu.",
        "Please close the window.",
    ),
    ("untranslated", "Введите новый адрес.", "Укажите новый адрес.", "Введите новый address."),
    (
        "omission",
        "Stir the sauce and remove the bay leaves before serving.",
        "Stir the sauce, and take out the bay leaves before you serve it.",
        "Stir the sauce.",
    ),
    ("addition", "The shop is shut.", "The store is closed.", "Here is your English translation: The shop is shut."),
]
CONFLICTS_ONLY = {"number", "negation", "opposite", "name", "person", "roles", "markup", "repetition"}


def conflicts(finder, hypothesis, reference):
    row = zip(finder.columns, finder.text_rows([hypothesis], [reference])[0], strict=True)
    return {name.removeprefix("meaning:"): -value for name, value in row if name.startswith("meaning:") and value}


@pytest.mark.parametrize(("category", "reference", "good", "bad"), CASES)
def test_one_error_loses_to_a_rewording_and_is_named(metric, finder, category, reference, good, bad):
    right, wrong = metric.error_spans([good, bad], [[reference] * 2])
    assert right.score > wrong.score
    assert (wrong[0].category, wrong[0].severity) == (category, "major")
    assert category in conflicts(finder, bad, reference)
    assert CONFLICTS_ONLY.isdisjoint(conflicts(finder, good, reference))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The ratio was 1,49 in that group.", "The ratio was 1 · 49 in that group."),
        ("The track is 1.2 km long.", "The track is 1,200 metres long."),
        ("Es fielen 2 bis 3 Zoll Regen.", "Es fielen 5 bis 7,5 Zentimeter Regen."),
        ("By 2019, 27 states had joined.", "By 2019,27 states had joined."),
        ("The range was (51.5, 56.5).", "The range was (51.5,56.5)."),
        ("Ich sage das als Freund.", "Das sage ich als Freund."),
        ("The exam was not easy.", "The exam was hard."),
        ("She needs anti-hormone therapy.", "She needs antihormone therapy."),
        ("It spread because of COVID-19.", "It spread because of it in 2020."),
        ("Anna and Peter came late.", "Peter and Anna came late."),
    ],
)
def test_what_only_looks_like_an_error_is_no_conflict(finder, one, other):
    assert CONFLICTS_ONLY.isdisjoint(conflicts(finder, one, other) | conflicts(finder, other, one))


def test_missing_words_are_a_conflict_only_where_nothing_else_differs(finder):
    reference = "The council closed the old bridge on Monday after engineers found deep cracks."
    assert "omission" in conflicts(finder, "The council closed the old bridge on Monday.", reference)
    assert "omission" not in conflicts(finder, "On Monday the town shut its damaged crossing.", reference)


def test_a_preface_is_an_addition_before_a_free_translation_too(finder):
    reference, free = "The council closed the old bridge on Monday.", "On Monday the town shut its ancient crossing."
    assert "addition" in conflicts(finder, f"Certainly! {free}", reference)
    assert "addition" not in conflicts(finder, free, reference)
    assert "addition" not in conflicts(finder, f"Warning: {free}", f"Caution: {reference}")


def test_a_wrong_date_is_one_conflict(finder):
    reference = "It opened on 12.03.2020 at last."
    assert conflicts(finder, "It opened on 17.08.2021 at last.", reference) == conflicts(
        finder, "It opened on 17.03.2020 at last.", reference
    )


def test_a_synonym_of_one_word_is_not_untranslated(finder):
    assert "untranslated" in conflicts(finder, "Close", "Fermer")
    assert not conflicts(finder, "Quitter", "Fermer")


PARAGRAPH = " ".join(f"Ferry {number} leaves the harbour at noon." for number in range(60))


@pytest.mark.parametrize("reference", ["Yes.", PARAGRAPH, "渡轮中午离开港口。"], ids=["word", "paragraph", "unspaced"])
def test_runaway_text_scores_under_ten(metric, reference):
    assert metric.pairwise([" ".join([reference] * 40), reference + "." * 3000], [reference]).max() < 10
