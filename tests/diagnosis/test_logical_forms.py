from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast import InputError, ParsedSegment
from labdep_fast.diagnosis import logical_form
from labdep_fast.diagnosis.features import BUILT_IN_FEATURES, FeatureSet, find_evidence


def parse(words):
    """From words written lemma/TAG/head/relation[/FEATS], with heads counted from 1."""
    rows = [[*word.split("/"), "_"][:5] for word in words.split()]
    lemmas, tags, heads, relations, feats = zip(*rows, strict=True)
    return ParsedSegment.from_parses(lemmas, lemmas, tags, feats, [[int(head) - 1 for head in heads]], [relations])


def triples(words):
    return logical_form(parse(words)).triples()


def features(words):
    return {name: values[0] for name, values in FeatureSet().measure([parse(words)]).items() if values[0]}


ACTIVE = "the/DET/2/det dog/NOUN/3/nsubj bite/VERB/0/root the/DET/5/det man/NOUN/3/obj ./PUNCT/3/punct"
PASSIVE = (
    "the/DET/2/det man/NOUN/4/nsubj:pass be/AUX/4/aux:pass/Tense=Past|VerbForm=Fin bite/VERB/0/root/VerbForm=Part "
    "by/ADP/7/case the/DET/7/det/Definite=Def dog/NOUN/4/obl:agent/Number=Sing ./PUNCT/4/punct"
)


@pytest.mark.parametrize("agent", ["obl:agent", "obl"])
def test_a_passive_gives_the_arcs_of_its_active(agent):
    expected = [("bite", "object", "man"), ("bite", "subject", "dog")]
    assert triples(PASSIVE.replace("obl:agent", agent)) == triples(ACTIVE) == expected


def test_function_words_and_morphology_become_attributes():
    assert {node.lemma: node.attributes for node in logical_form(parse(PASSIVE)).nodes} == {
        "bite": {"Voice": "Pass", "Tense": "Past", "VerbForm": "Fin"},
        "man": {"Determiner": "the"},
        "dog": {"Determiner": "the", "Definite": "Def", "Number": "Sing"},
    }


def test_phrases_make_one_lemma_or_attribute():
    form = logical_form(
        parse(
            "may/AUX/4/aux not/PART/4/advmod/Polarity=Neg have/AUX/4/aux give/VERB/0/root up/ADP/4/compound:prt "
            "because/ADP/8/case of/ADP/6/fixed New/PROPN/4/obl York/PROPN/8/flat City/PROPN/8/flat"
        )
    )
    assert [(node.lemma, node.attributes) for node in form.nodes] == [
        ("give up", {"Modals": "may have", "Negation": "not"}),
        ("New York City", {"Preposition": "because of"}),
    ]


@pytest.mark.parametrize(
    "words",
    [
        "Julie/PROPN/2/nsubj try/VERB/0/root to/PART/4/mark leave/VERB/2/xcomp",
        "Julie/PROPN/2/nsubj come/VERB/0/root and/CCONJ/4/cc leave/VERB/2/conj",
        "Julie/PROPN/2/nsubj run/VERB/0/root to/PART/4/mark leave/VERB/2/advcl/VerbForm=Inf",
    ],
)
def test_both_verbs_share_one_subject_node(words):
    first, second = (arc for arc in logical_form(parse(words)).arcs if arc.relation == "subject")
    assert first.dependent is second.dependent
    assert (first.dependent.lemma, second.head.lemma) == ("Julie", "leave")
    assert features(words)["shared_nodes"] == 1
    assert "zero_subjects" not in features(words)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            "Tom/PROPN/2/nsubj ask/VERB/0/root Julie/PROPN/2/obj leave/VERB/2/xcomp",
            "ask controlled leave, ask object Julie, ask subject Tom, leave subject Julie",
        ),
        (
            "Julie/PROPN/3/nsubj:pass be/AUX/3/aux:pass ask/VERB/0/root by/ADP/5/case Tom/PROPN/3/obl "
            "leave/VERB/3/xcomp",
            "ask controlled leave, ask object Julie, ask subject Tom, leave subject Julie",
        ),
        (
            "Julie/PROPN/2/nsubj want/VERB/0/root be/AUX/4/aux:pass pay/VERB/2/xcomp",
            "pay object Julie, want controlled pay, want subject Julie",
        ),
        (
            "Julie/PROPN/3/nsubj:pass be/AUX/3/aux:pass give/VERB/0/root tea/NOUN/3/obj",
            "give object tea, give recipient Julie",
        ),
        (
            "Tom/PROPN/3/nsubj:pass be/AUX/3/aux:pass arrest/VERB/0/root charge/VERB/3/conj/VerbForm=Part",
            "arrest coordinate charge, arrest object Tom, charge object Tom",
        ),
        (
            "Julie/PROPN/4/nsubj and/CCONJ/3/cc Tom/PROPN/1/conj leave/VERB/0/root",
            "Julie coordinate Tom, leave subject Julie, leave subject Tom",
        ),
        ("buy/VERB/0/root eat/VERB/1/conj pie/NOUN/1/obj", "buy coordinate eat, buy object pie, eat object pie"),
        ("buy/VERB/0/root pie/NOUN/1/obj leave/VERB/1/conj", "buy coordinate leave, buy object pie"),
        (
            "man/NOUN/0/root who/PRON/3/nsubj/PronType=Rel leave/VERB/1/acl:relcl",
            "leave subject man, man relative leave",
        ),
        ("su/DET/2/det/Poss=Yes casa/NOUN/0/root", "casa possessor su"),
        ("wait/VERB/0/root by/ADP/3/case door/NOUN/1/obl", "wait oblique door"),
    ],
)
def test_arguments(words, expected):
    assert ", ".join(map(" ".join, triples(words))) == expected


def test_all_features_of_a_sentence():
    assert features(PASSIVE) == pytest.approx(
        {
            **{"nodes": 3, "arcs": 2, "roots": 1, "depth": 2, "width": 2, "predicates": 1, "passives": 1},
            **{"determiners": 2, "arcs_per_node": 2 / 3, "relations_per_verb": 2},
            **{"attributes_per_noun": 2, "attributes_per_verb": 3, "attributes_per_node": 7 / 3},
            **{"VERB_subject": 1, "VERB_object": 1, "subject_NOUN": 1, "object_NOUN": 1},
        }
    )


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("go/VERB/0/root", "zero_subjects zero_subject_share empty_verb_phrase"),
        ("dog/NOUN/0/root", "bare_nouns bare_noun_share verbless_root"),
        ("need/VERB/2/aux go/VERB/0/root", "non_modal_in_modals modals"),
        ("a/PRON/3/nsubj b/PRON/3/nsubj go/VERB/0/root", "double_subject"),
        ("go/VERB/0/root a/PRON/1/obj b/PRON/1/obj", "double_object"),
        ("dog/NOUN/3/nsubj/Number=Plur have/AUX/3/aux/Number=Sing go/VERB/0/root", "number_clash"),
        ("the/DET/3/det a/DET/3/det dog/NOUN/0/root", "stacked_markers"),
        ("be/AUX/2/aux:pass see/VERB/0/root day/NOUN/2/obl", "agentless_passives bare_obliques"),
        ("run/VERB/0/root and/CCONJ/3/cc run/NOUN/1/conj", "unlike_conjuncts repeated_lemmas conjunctions"),
        ("if/SCONJ/4/mark it/PRON/4/expl be/AUX/4/cop late/ADJ/0/root", "subordinators expletives copulas"),
    ],
)
def test_faults_have_features(words, names):
    assert all(features(words).get(name) == 1 and name not in features(ACTIVE) for name in names.split())


@pytest.mark.parametrize(("name", "words"), [("determiners", {0, 5}), ("passives", {3}), ("subject_NOUN", {3, 6})])
def test_a_feature_points_at_its_words(name, words):
    assert find_evidence(parse(PASSIVE), name) == words


RELATIONS = "nsubj nsubj:pass obj obl obl:agent xcomp conj acl:relcl advcl det case aux aux:pass cop flat punct odd"
FEATS = ["_", "PronType=Rel", "VerbForm=Part|Voice=Pass", "Poss=Yes", "Polarity=Neg", "Number=Plur", "Number"]
WORD = st.tuples(
    st.sampled_from(["by", "x", "y"]),
    st.sampled_from(["NOUN", "VERB", "PRON", "ADP", "PUNCT", "odd"]),
    st.sampled_from(FEATS),
    st.sampled_from(RELATIONS.split()),
    st.integers(0, 99),
)


@given(st.lists(WORD, min_size=1, max_size=30))
def test_compiled_counts_agree_with_the_python_view_of_any_tree(words):
    lemmas, tags, feats, relations, numbers = zip(*words, strict=True)
    heads = [number % (index + 1) - 1 for index, number in enumerate(numbers)]
    segment = ParsedSegment.from_parses(lemmas, lemmas, tags, feats, [heads], [relations])
    form = logical_form(segment)
    expected = Counter(nodes=len(form.nodes), arcs=len(form.arcs))
    for head, relation, dependent in form.arcs:
        expected.update([f"{head.pos}_{relation}", f"{relation}_{dependent.pos}"])
    measured = {name: values[0] for name, values in FeatureSet().measure([segment]).items()}
    assert all(measured[name] == expected[name] for name in measured if name in expected or name != name.lower())
    assert measured["attributes_per_node"] * len(form.nodes) == pytest.approx(
        sum(len(node.attributes) for node in form.nodes)
    )


def test_arcs_stay_linear_when_thousands_of_verbs_share_thousands_of_subjects():
    measured = features("go/VERB/0/root x/NOUN/1/nsubj " + "y/NOUN/2/conj z/VERB/1/conj " * 2500)
    assert measured["nodes"] == 5002
    assert measured["arcs"] < 10 * measured["nodes"]


def test_features_are_added_and_excluded():
    chosen = FeatureSet({"dogs": lambda form: sum(node.lemma == "dog" for node in form.nodes)}, ["*_PRON", "depth"])
    columns = chosen.measure([parse(ACTIVE), ParsedSegment()])
    assert columns["dogs"].tolist() == [1, 0]
    assert {"subject_PRON", "depth"} <= BUILT_IN_FEATURES.keys() - columns.keys()
    assert "PRON_subject" in columns


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"exclude": ["dept"]}, "no feature matches 'dept'"),
        ({"exclude": ["*"]}, "every feature"),
        ({"extra": {"depth": len}}, "built-in"),
        ({"extra": {"odd": lambda form: float("nan")}}, "'odd' gave nan for line 1"),
        ({"extra": {"odd": lambda form: None}}, "'odd' gave None"),
    ],
)
def test_bad_features_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        FeatureSet(**arguments).measure([parse(ACTIVE)])
