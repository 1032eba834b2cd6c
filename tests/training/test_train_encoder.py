"""`labdep train-encoder`, from a tiny teacher and from the bundled model."""

import hashlib
import random
import string

import numpy as np
import pytest
import toy_treebank

from labdep_fast import Metric
from labdep_fast.model.model import load_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from labdep_fast._util import fitting  # noqa: E402
from labdep_fast.encoder.training import preferences  # noqa: E402
from labdep_fast.training.finishing import FIRST_WEIGHTS  # noqa: E402
from labdep_fast.training.judged import read_groups  # noqa: E402

STEP = 3072  # words


def write_table(path, rows, header="reference hypothesis score"):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]))
    return path


def one_word_changed(count, seed):
    """Sentences, each with a copy that has another adjective and one that has another noun."""
    rng = random.Random(seed)

    def changed(sentence, tag, choices):
        old = next(word.form for word in sentence.words if word.tag == tag)
        return sentence.text.replace(old, rng.choice([word for word in choices if word not in old]), 1)

    usable = [s for s in toy_treebank.sentences(10 * count, seed) if {"ADJ", "NOUN"} <= {w.tag for w in s.words}]
    return [
        (s.text, changed(s, "ADJ", toy_treebank.ADJECTIVES), changed(s, "NOUN", toy_treebank.NOUNS))
        for s in usable[:count]
    ]


def share_that_minds_adjectives(model):
    references, adjectives, nouns = map(list, zip(*one_word_changed(100, 9), strict=True))
    metric = Metric(model, jobs=1)
    return np.mean(metric.segment_scores(adjectives, [references]) < metric.segment_scores(nouns, [references]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("alice")


@pytest.fixture(scope="module")
def judged(folder):
    """Made-up judges who mind a wrong adjective more than a wrong noun, and a metric that counts errors as they do."""
    rows = [row for text, adj, noun in one_word_changed(60, 1) for row in ((text, adj, 20, 8), (text, noun, 80, 2))]
    return write_table(folder / "judged.tsv", rows, "reference hypothesis score MetricX")


def training(judged, output, *more, steps=1):
    return ["train-encoder", judged, "-o", output, "--words", steps * STEP, "-j", 1, "--device", "cpu", "-q", *more]


@pytest.fixture(scope="module")
def teacher(folder):
    """A tiny transformer with random weights and a Unigram vocabulary, in Hugging Face's layout."""
    words = sorted({word.form for sentence in toy_treebank.sentences(300, 1) for word in sentence.words})
    vocabulary = [(piece, 0.0) for piece in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    vocabulary += [(f"▁{word}", -4.0) for word in words] + [(letter, -9.0) for letter in string.ascii_lowercase + "▁."]
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(vocabulary), pad_token_id=1, **sizes)
    transformers.BertModel(config).save_pretrained(folder / "teacher")
    transformers.XLMRobertaTokenizer(vocab=vocabulary).save_pretrained(folder / "teacher")
    return folder / "teacher"


@pytest.fixture(scope="module")
def afresh(folder, teacher):
    (folder / "en.txt").write_text("\n".join(sentence.text for sentence in toy_treebank.sentences(200, 3)))
    treebank = toy_treebank.write_treebank(folder / "train.conllu", 400, 1)
    sources = ["--teacher", teacher, "--text", folder / "en.txt", "--treebank", "en", treebank]
    return [*sources, "--imitation-words", 120_000, "--work", folder / "work"]


@pytest.fixture(scope="module")
def taught(folder, judged, afresh, labdep):
    labdep(*training(judged, folder / "taught.model", *afresh, steps=3))
    return folder / "taught.model"


def test_a_teacher_gives_a_model_that_parses_and_scores(taught):
    metric = Metric(taught)
    sentences = toy_treebank.sentences(50, 7)
    sentences = [sentence for sentence in sentences if "cannot" not in sentence.text]
    encoded = metric.model.encoder.encode([sentence.text for sentence in sentences])
    found = [head + 1 for segment in encoded for head in segment.heads]
    assert np.mean(np.equal(found, [head for sentence in sentences for head in sentence.heads])) > 0.8

    reference = "The old farmer painted the house yesterday."
    outputs = [reference, "The farmer painted the house yesterday.", "Julie laughed."]
    same, near, far = metric.pairwise(outputs, [reference])[:, 0]
    assert same == 100 > near > far + 20
    assert metric.model.function.weights.min() > 0


def test_a_finished_run_is_repeated_without_the_teacher(folder, judged, afresh, taught, labdep, monkeypatch):
    monkeypatch.setattr("labdep_fast.encoder.training.teacher.Teacher", None)
    labdep(*training(judged, folder / "again.model", *afresh, steps=3))
    assert (folder / "again.model").read_bytes() == taught.read_bytes()


def test_the_record_has_settings_and_hashes_and_no_paths_or_text(folder, judged, taught):
    record = load_model(taught).training
    digest = hashlib.sha256(judged.read_bytes()).hexdigest()
    assert record["judgements"] == [{"file": "judged.tsv", "sha256": digest, "weight": 1}]
    assert [(file["file"], file["language"]) for file in record["treebanks"]] == [("train.conllu", "en")]
    assert (record["teacher"], record["words"], record["imitation_words"]) == ("teacher", 3 * STEP, 120_000)
    for private in folder.name, folder.parent.name, one_word_changed(1, 1)[0][0]:
        assert private.encode() not in taught.read_bytes()


@pytest.mark.parametrize("target", [[], ["--target", "MetricX", "--lower-is-better"]], ids=["people", "metric"])
def test_the_default_adapts(judged, target, tmp_path, labdep):
    labdep(*training(judged, tmp_path / "mine.model", *target, steps=20))
    before, after = map(share_that_minds_adjectives, ["default", tmp_path / "mine.model"])
    assert after > max(0.8, before)

    mine, default = Metric(tmp_path / "mine.model"), Metric()
    assert mine.model.training["init"] == default.model.encoder.identity != mine.model.encoder.identity
    # It keeps the languages that the judgements lack.
    outputs = ["他的妹妹买了一辆红色的车。", "大雨导致公路关闭。"]
    near, far = mine.pairwise(outputs, ["他的妹妹买了一辆红色的汽车。"])[:, 0]
    assert near > far + 20


def test_a_stopped_run_goes_on_to_the_same_model(judged, taught, tmp_path, labdep, monkeypatch):
    def arguments(name):
        return training(judged, tmp_path / f"{name}.model", "--init", taught, "--work", tmp_path / name, steps=4)

    def counted(*given):
        if len(steps) == stop_after:
            raise KeyboardInterrupt
        steps.append(None)
        return losses(*given)

    losses = preferences._judged_losses
    monkeypatch.setattr(fitting, "_LEAST_STEPS_A_REPORT", 2)
    labdep(*arguments("whole"))
    monkeypatch.setattr(preferences, "_judged_losses", counted)
    steps, stop_after = [], 3
    labdep(*arguments("stopped"), status=130)
    assert not (tmp_path / "stopped.model").exists()
    steps, stop_after = [], None
    labdep(*arguments("stopped"))
    assert len(steps) == 2
    assert (tmp_path / "stopped.model").read_bytes() == (tmp_path / "whole.model").read_bytes()


def test_several_runs_give_the_mean_of_what_each_seed_gives(judged, taught, tmp_path):
    sets = [preferences.JudgedSet(read_groups(judged), 1)]

    def tuned(*seeds):
        tuner = preferences.Tuner(Metric(taught).model.encoder.stored, FIRST_WEIGHTS, len(sets))
        schedule = fitting.Schedule(1024, batch_words=512, rate=1e-2, weight_decay=0.0, seed=seeds[0])
        checkpoints = [tmp_path / f"{seed}-of-{len(seeds)}.pt" for seed in seeds]
        preferences.tune_averaged(tuner, sets, [SENTENCES], schedule, checkpoints)
        return torch.nn.utils.parameters_to_vector(tuner.parameters())

    one, other = tuned(1), tuned(2)
    assert not torch.allclose(one, other, atol=1e-3)
    assert torch.allclose(tuned(1, 2), (one + other) / 2, atol=1e-6)


PARAGRAPHS = [" ".join(s.text for s in toy_treebank.sentences(14, seed)) for seed in range(4)]
SENTENCES = [sentence.text for sentence in toy_treebank.sentences(8, 2)]


@pytest.mark.parametrize(
    "rows",
    [
        [(text, output, score) for text in PARAGRAPHS for output, score in ((text[:-20], 1), (text[:99], 0))],
        [(text, text[: -2 * score - 2], -score) for score, text in enumerate(SENTENCES)],
        [(SENTENCES[0], SENTENCES[0][:-1], 1), (SENTENCES[0], SENTENCES[1], 0), (SENTENCES[0], "", 0)],
    ],
    ids=["paragraphs", "one output for each", "one reference"],
)
def test_files_of_other_shapes(rows, taught, tmp_path, labdep):
    labdep(*training(write_table(tmp_path / "odd.tsv", rows), tmp_path / "odd.model", "--init", taught))
    near, far = Metric(tmp_path / "odd.model").pairwise([SENTENCES[2][:-1], "Go."], [SENTENCES[2]])[:, 0]
    assert 100 > near > far


def test_mistakes_are_named_before_any_training(judged, teacher, afresh, tmp_path, refused, monkeypatch):
    monkeypatch.setattr(fitting, "_optimizers", None)
    output = tmp_path / "x.model"

    def message(*options, file=judged):
        return refused(*training(file, output, *options))

    assert "choose with --target from reference, hypothesis, score, metricx" in message("--target", "COMET")
    assert "no judgement file has the column COMET" in message("--metrics", "COMET")
    assert "has no encoder" in message("--init", "lfg-f")
    assert "neither a file nor" in message("--init", "defualt")
    assert "--treebank" in message("--teacher", teacher)
    assert "as a Hugging Face model" in message("--teacher", tmp_path, *afresh[2:])
    assert "--init" in message("--init", "default", *afresh)
    assert "--runs must be 1 or more" in message("--runs", 0)
    assert "not among the judgement files" in message("--weight", "other.tsv", 2)
    assert "judged.tsv" in message("--lexicon", judged)
    assert "cannot write" in refused(*training(judged, tmp_path / "missing/x.model"))
    assert "overwrite an input" in refused(*training(judged, judged))
    if not torch.cuda.is_available():
        assert "no GPU" in message("--device", "cuda")

    long = " ".join(4 * PARAGRAPHS)
    for rows, cause in [
        ([], "bad.tsv"),
        ([("A dog.", "A cat.", "good")], "line 2"),
        ([("A dog.", "A cat.", "")], "no row has both texts and a judgement"),
        ([("A dog.", "A cat.", 5), ("A dog.", "A car.", 5)], "same judgement"),
        ([(long, long[:-9], 1), (long, "A cat.", 0)], "over 256 words"),
    ]:
        assert cause in message(file=write_table(tmp_path / "bad.tsv", rows))
    spans = write_table(tmp_path / "bad.tsv", [("A dog.", "A cat.", 1, "2-5")], "reference hypothesis score spans")
    assert "spans must be JSON" in message(file=spans)
    (tmp_path / "en.txt").write_text(f"{long}\n{long}\n")
    assert "every line of the text" in message("--text", tmp_path / "en.txt")
    assert not output.exists()
