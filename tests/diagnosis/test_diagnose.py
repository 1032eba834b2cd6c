import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from diagnosis_corpora import corpus, write_corpus

from labdep_fast import InputError, LabdepWarning, Metric, ParsedSegment, read_segments
from labdep_fast.diagnosis import Classifier, Corpus, append_run, diagnose, read_record
from labdep_fast.diagnosis.sampling import split_aligned


@pytest.fixture(scope="module")
def native():
    return corpus()


@pytest.fixture(scope="module")
def subjectless(native):
    return diagnose(native, corpus(drop="nsubj"))


@pytest.fixture
def files(tmp_path):
    return write_corpus(tmp_path / "native.conllu"), write_corpus(tmp_path / "output.conllu", drop="nsubj")


def test_two_halves_of_one_corpus_give_an_interval_that_holds_zero():
    lines = corpus(1200)
    comparison = diagnose(lines[:600], lines[600:]).comparison
    for distance in comparison.distance, comparison.boosted, comparison.control, comparison.length_baseline:
        assert distance.low < 0 < distance.high


def test_a_corpus_is_at_no_distance_from_itself(native):
    comparison = diagnose(native, native).comparison
    assert (comparison.distance.value, comparison.boosted.value, comparison.features) == (0, 0, [])


@pytest.mark.parametrize(
    ("dropped", "names"),
    [("nsubj", {"zero_subjects", "zero_subject_share"}), ("det", {"determiners", "bare_nouns", "bare_noun_share"})],
)
def test_a_planted_fault_is_far_and_named_by_the_top_feature(native, dropped, names):
    comparison = diagnose(native, corpus(drop=dropped, rate=1)).comparison
    assert comparison.distance.low > 50
    assert comparison.distance.value == pytest.approx(2 * (comparison.distance.accuracy - 50))
    assert comparison.features[0].name in names
    assert comparison.length_baseline.high < comparison.distance.low


def test_the_leaves_hold_every_line_and_no_small_node_is_split():
    def smallest_split(branch):
        return min([sum(branch.training), *map(smallest_split, branch.children)]) if branch.children else np.inf

    output = corpus(1500, drop="nsubj", rate=0.6)[:750] + corpus(1500, drop="det", rate=0.6)[750:]
    tree = diagnose(corpus(1500), output).comparison.tree
    leaves = list(tree.leaves())
    assert len(leaves) > 2
    assert smallest_split(tree) >= 50
    for side in 0, 1:
        assert sorted(np.concatenate([leaf.lines[side] for leaf in leaves])) == list(range(1500))
        assert all(len(leaf.lines[side]) == leaf.training[side] + leaf.test[side] for leaf in leaves)


def test_the_test_lines_have_no_part_in_training(native, subjectless):
    _, test = split_aligned(subjectless.corpora[0].texts, seed=0)
    output = corpus(drop="nsubj")
    for line in test.lines[1]:
        output[line] = native[line]
    changed = diagnose(native, output).comparison
    assert changed.features == subjectless.comparison.features
    assert [tree.splits for tree in changed.boosted_trees.trees] == [
        tree.splits for tree in subjectless.comparison.boosted_trees.trees
    ]
    assert changed.distance.value == 0


def test_each_step_of_the_removal_curve_equals_a_run_without_those_features(native, subjectless):
    curve = subjectless.comparison.removal_curve
    assert len({step.feature for step in curve}) == 10
    assert curve[0].feature == subjectless.comparison.features[0].name
    rerun = diagnose(native, corpus(drop="nsubj"), exclude=[step.feature for step in curve[:3]]).comparison
    assert (rerun.distance, rerun.features[0].name) == (curve[2].distance, curve[3].feature)


def test_gain_from_transfer(native):
    source, output = corpus(drop="det", rate=1), corpus(drop="det", rate=0.3)
    result = diagnose(native, output, source=source, attribute_counts=False)
    source_distance, gain = result.comparison.transfer
    assert source_distance == diagnose(native, source, attribute_counts=False).distance
    assert 30 < gain.low < gain.value == source_distance.value - result.distance.value < gain.high
    assert not any(name.startswith("attributes_") for name in result.feature_set.names)


def test_the_matrix_holds_each_pairs_own_distance(native):
    corpora = native, corpus(drop="det"), corpus(drop="nsubj", rate=0.3)
    result = diagnose(*corpora)
    assert result.matrix[2, 1] == result.matrix[1, 2] == diagnose(*corpora[1:]).distance.value
    assert result.matrix[0, 1] > result.matrix[0, 2] > result.matrix[0, 0] == 0


def test_unequal_corpora_are_balanced_with_a_warning(native):
    with pytest.warns(LabdepWarning, match="400 lines and B has 1,000"):
        comparison = diagnose(native, corpus(1000, seed=1, drop="nsubj")).comparison
    assert not comparison.aligned
    assert comparison.tree.probabilities == (0.5, 0.5)
    assert comparison.distance.low > 50


def test_an_output_of_empty_lines_is_as_far_as_can_be(native):
    assert diagnose(native, [ParsedSegment()] * len(native)).distance.value == 100


def test_mistakes_get_a_clear_message(native):
    with pytest.raises(InputError, match="too little data: A has 30 distinct lines; a diagnosis needs 100"):
        diagnose(native[:30] * 10, native[:300])
    with pytest.raises(InputError, match="too little data: tiny has 0 distinct"):
        diagnose(native, Corpus([], "tiny"))
    with pytest.raises(InputError, match="not one str"):
        diagnose("native.txt", "output.txt")
    with pytest.raises(InputError, match="line 2 is NoneType"):
        diagnose(native, ["text", None])
    with pytest.raises(InputError, match="source has 200 lines but B has 400"):
        diagnose(native, native, source=native[:200])
    with pytest.raises(InputError, match="source needs its language"):
        diagnose(native, native, source=["Text"] * 400)


def test_a_users_feature_is_ranked_and_needed_again_by_the_classifier(native):
    def letters(form):
        """letters in the content words"""
        return sum(len(node.lemma) for node in form.nodes) / len(form.nodes)

    def shortened(segment):
        lemmas = [lemma[:2] for lemma in segment.lemmas]
        columns = segment.words, lemmas, segment.tags, segment.feats
        return ParsedSegment.from_parses(*columns, [segment.heads()], [segment.relations()])

    result = diagnose(native, map(shortened, native), features={"letters": letters}, exclude="repeated_lemmas")
    assert result.comparison.features[0][:2] == ("letters", "letters in the content words")
    assert result.classifier.native_likeness(native[:5], features={"letters": letters}).min() > 90
    with pytest.raises(InputError, match=r"needs added features.*letters"):
        result.classifier.native_likeness(native)


def test_a_saved_classifier_scores_unseen_sentences(subjectless, tmp_path):
    subjectless.classifier.save(tmp_path / "classifier.json")
    loaded = Classifier.load(tmp_path / "classifier.json")
    unseen = [*corpus(50, seed=9), *corpus(50, seed=9, drop="nsubj", rate=1), ParsedSegment()]
    scores = loaded.native_likeness(unseen)
    assert scores.tolist() == subjectless.classifier.native_likeness(unseen).tolist()
    assert scores[:50].min() > 50 > scores[50:].max()
    assert scores[-1] == 0
    assert loaded.native_likeness(unseen[7:8]) == scores[7]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "[]", "not a classifier"),
        (lambda text: "9" * 5000, "not a classifier"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3"),
        (lambda text: text.replace('"version": 2', '"version": 1'), "checksum"),
        (lambda text: text.replace('"checksum"', '"chucksum"'), "checksum"),
        (lambda text: text.replace('"values": [', '"values": [-', 1).replace("--", ""), "checksum"),
        (lambda text: text.replace('"splits": [[0,', '"splits": [[7,'), "damaged"),
        (lambda text: text.replace('"values": [', '"values": [NaN, '), "damaged"),
        (lambda text: text.replace('"trees"', '"bushes"'), "damaged"),
    ],
)
def test_a_damaged_classifier_is_refused(subjectless, tmp_path, damage, message):
    path = tmp_path / "classifier.json"
    subjectless.classifier.save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        Classifier.load(path)


def test_a_classifier_from_a_trained_parser_is_not_given_the_builtin_ones_parses(subjectless):
    classifier = Classifier(subjectless.classifier.trees, "en", "file-en@12345678")
    with pytest.raises(InputError, match="name its file with --parser"):
        classifier.native_likeness(["She sold the house."])
    with pytest.warns(LabdepWarning, match="other parses"):
        assert classifier.native_likeness(["She sold the house."], parser="builtin") > 50
    assert classifier.native_likeness(corpus(1)) > 50


def test_concurrent_runs_all_reach_the_record(subjectless, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda label: append_run(tmp_path / "runs.jsonl", subjectless, label), "abcdefgh"))
    runs = read_record(tmp_path / "runs.jsonl")
    assert sorted(run.label for run in runs) == list("abcdefgh")
    assert runs[0].distance.value == round(subjectless.distance.value, 2)


def test_the_command_prints_what_python_gives(labdep, files, subjectless):
    printed = json.loads(labdep("diagnose", *files).stdout)
    assert printed["distance"] == round(subjectless.distance.value, 2)
    assert printed["leaves"] == subjectless.to_json()["leaves"]
    assert printed["leaves"][0]["rule"] == ["zero_subjects ≥ 1"]
    assert f"distance              {subjectless.distance}" in labdep("diagnose", *files, "-f", "text").stdout


def test_raw_text_gives_what_its_parses_give_and_the_faults_are_named(labdep, examples, tmp_path):
    texts = [examples / "diagnosis" / name for name in ("native.txt", "output.txt")]
    parses = [tmp_path / name for name in ("native.conllu", "output.conllu")]
    for text, parse in zip(texts, parses, strict=True):
        labdep("parse", text, "-k", 2, "-o", parse)
    from_text, from_parses = (json.loads(labdep("diagnose", *files).stdout) for files in (texts, parses))
    assert from_text["leaves"] == from_parses["leaves"]
    assert from_text["distance"] > 40
    named = " ".join(feature["name"] for feature in from_text["features"][:2])
    assert "subject" in named
    assert "bare_noun" in named or "determiners" in named


def test_given_parses_beside_text_are_parsed_afresh(examples):
    """With the other parser's habit kept, equal texts would be told apart."""
    lines = read_segments(examples / "diagnosis/native.txt")
    featureless = [
        ParsedSegment.from_parses(s.words, s.lemmas, s.tags, ["_"] * len(s), [s.heads()], [s.relations()], text=s.text)
        for s in Metric("lfg-f", nbest=1).parse(lines)
    ]
    with pytest.warns(LabdepWarning, match="B is parsed afresh like A"):
        assert diagnose(lines, featureless).distance.value == 0
    with pytest.warns(LabdepWarning, match="different parsers"):
        assert diagnose(lines, Corpus(featureless, lang="de")).comparison.told_apart


def test_the_verdict_comes_first_and_chance_gives_no_rules(labdep, files):
    assert labdep("diagnose", *files, "-f", "text").stdout.startswith("The two texts can be told apart.")
    alike = labdep("diagnose", files[0], files[0], "-f", "text").stdout
    assert alike.startswith("The two texts cannot be told apart.")
    assert "importance" not in alike
    printed = json.loads(labdep("diagnose", files[0], *files).stdout)
    assert next(iter(printed.items())) == ("verdict", "A decision tree tells apart 2 of the 3 pairs of texts.")
    same = printed["comparisons"][0]
    assert (same["told_apart"], same["features"], same["leaves"], same["removal_curve"]) == (False, [], [], [])


def test_text_in_another_language_is_refused(examples):
    english = read_segments(examples / "diagnosis/native.txt")
    german = ["Er hat nicht gesagt, dass sie mit dem Zug und auch mit der Bahn von hier auf die Insel ist."] * 200
    with pytest.raises(InputError, match="the lines of B look like German"):
        diagnose(english, german)


def test_the_command_takes_several_languages_a_source_and_exclusions(labdep, files):
    options = "-l", "en,ja,de", "--source", files[1], "-x", "zero_*,depth", "--no-attribute-counts"
    printed = json.loads(labdep("diagnose", *files, files[0], *options).stdout)
    assert [corpus["lang"] for corpus in printed["inputs"]] == ["en", "ja", "de"]
    assert printed["matrix"][0] == [0, printed["comparisons"][0]["distance"], 0]
    assert printed["comparisons"][0]["transfer"]["gain"] == 0
    assert printed["settings"]["excluded_features"] == ["attributes_per_*", "depth", "zero_*"]
    assert "VERB_subject" in labdep("diagnose", "--list-features").stdout


def test_the_commands_save_and_apply_a_classifier(labdep, files, tmp_path, subjectless):
    labdep("diagnose", *files, "--save-classifier", tmp_path / "classifier.json")
    scores = labdep("native-likeness", tmp_path / "classifier.json", files[1]).stdout.split()
    assert scores == [f"{score:.1f}" for score in subjectless.classifier.native_likeness(corpus(drop="nsubj"))]


def test_the_command_refuses_mistakes_and_harms_no_file(refused, files, tmp_path):
    notes, record = tmp_path / "notes.txt", tmp_path / "runs.jsonl"
    notes.write_text("my notes\n")
    assert "line 1: not a run" in refused("diagnose", *files, "--record", notes)
    assert "would overwrite an input" in refused("diagnose", *files, "--html", files[1])
    assert "folder does not exist" in refused("diagnose", *files, "--record", record, "--html", tmp_path / "no/a.html")
    assert "at least two" in refused("diagnose", files[0], status=2)
    assert "3 values for 2 inputs" in refused("diagnose", *files, "-l", "en,de,fr", status=2)
    assert "--source-lang" in refused("diagnose", *files, "--source", notes, status=2)
    assert "too little data" in refused("diagnose", notes, notes)
    assert notes.read_text() == "my notes\n"
    assert not record.exists()
