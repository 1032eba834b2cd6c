import random

import numpy as np
import pytest
import toy_treebank

from labdep_fast import Metric
from labdep_fast.syntax.builtin import BuiltinParser
from labdep_fast.syntax.engine import token_vectors
from labdep_fast.syntax.evaluation import evaluate_parser

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    toy_treebank.write_treebank(folder / "train.conllu", 500, 1)
    toy_treebank.write_treebank(folder / "dev.conllu", 60, 2)
    return folder


def arguments(folder, name, *more):
    return ["train-parser", folder / "train.conllu", "-l", "xx", "-j", 1, "-q", "-o", folder / name, *more]


@pytest.fixture(scope="module")
def teacher(folder):
    """A tiny encoder with random weights, in Hugging Face's layout."""
    words = sorted({word.form.lower() for sentence in toy_treebank.sentences(300, 1) for word in sentence.words})
    vocabulary = {piece: row for row, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *words])}
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(
        folder / "teacher"
    )
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder / "teacher")
    return folder / "teacher"


def test_a_treebank_alone_gives_a_parser_that_scores(folder, labdep):
    options = ["--epochs", 8, "--dev", folder / "dev.conllu", "--work", folder / "work"]
    assert "LAS" in labdep(*arguments(folder, "plain.parser", *options)).stdout
    parser = BuiltinParser(folder / "plain.parser")
    figures = evaluate_parser(parser, folder / "dev.conllu")
    assert min(figures["LAS"], figures["LAS from text"], figures["lemmas"]) > 93
    assert parser.parse(["Julie cannot walk."], 1)[0].words == ["Julie", "can", "not", "walk", "."]

    metric = Metric("lfg-f", lang="xx", parser=folder / "plain.parser")
    assert f"parser:{parser.identity}" in metric.signature
    near, far = metric.segment_scores(["Julie walked today.", "A cat laughed."], [2 * ["Julie walked yesterday."]])
    assert near > far

    # The checkpoint is complete, so this run trains nothing and must write the same parser.
    labdep(*arguments(folder, "again.parser", *options))
    assert (folder / "again.parser").read_bytes() == (folder / "plain.parser").read_bytes()


def test_a_teacher_text_and_judgements(folder, teacher, labdep, monkeypatch):
    from labdep_fast.syntax.training import recipe
    from labdep_fast.syntax.training import teacher as teaching
    from labdep_fast.syntax.training.inputs import WordTypes
    from labdep_fast.syntax.training.network import head_scores

    texts = [sentence.text for sentence in toy_treebank.sentences(200, 3)]
    (folder / "text.txt").write_text("\n".join(texts))
    others = random.Random(1).sample(texts, len(texts))
    rows = [f"{a}\t{b}\t{score}\n" for a, c in zip(texts, others, strict=True) for b, score in ((a[:-1], 1), (c, 0))]
    (folder / "judged.tsv").write_text("reference\thypothesis\tscore\n" + "".join(rows))
    learners = []
    export = recipe.export
    monkeypatch.setattr(recipe, "export", lambda learner, *rest: learners.append(learner) or export(learner, *rest))
    monkeypatch.setattr(teaching, "_EPOCHS", 4)
    options = ["--teacher", teacher, "--text", folder / "text.txt", "--judgements", folder / "judged.tsv"]
    labdep(*arguments(folder, "taught.parser", "--epochs", 3, *options))
    parser = BuiltinParser(folder / "taught.parser")
    assert parser.has_encoder
    assert evaluate_parser(parser, folder / "dev.conllu")["LAS"] > 85

    # The compiled 8-bit parser computes what the PyTorch network does.
    lexicon = recipe.ParserFile.load(folder / "taught.parser").lexicon()
    for parsed in parser.parse(["Old dogs of Maria near a student quickly book the red.", *texts[:5]], 1):
        rows = torch.arange(len(parsed))[None]
        with torch.no_grad():
            parts = learners[0](WordTypes.of([parsed.words], lexicon), rows, rows >= 0, 0)
            heads = torch.tensor([[word if head < 0 else head for word, head in enumerate(parsed.heads())]])
            arcs = head_scores(parts, rows >= 0).log_softmax(-1).gather(2, heads[..., None]).sum()
            labels = learners[0].network.label_scores(parts, heads).log_softmax(-1).amax(-1)[heads != rows].sum()
        assert parsed.logprobs[0] == pytest.approx(float(arcs + labels), abs=0.3, rel=0.15)
        vectors, costs = token_vectors(parsed)
        assert (vectors * torch.nn.functional.normalize(parts["vector"][0]).numpy()).sum(1).min() > 0.98
        scores = parts["costs"][0].numpy()
        assert costs == pytest.approx((scores + np.sqrt(scores**2 + 4)) / 2, rel=0.1)


def test_the_loss_sums_costs_as_the_soft_features_do():
    from labdep_fast.syntax.training.preferences import mismatch_costs

    metric = Metric("syntactic", nbest=1)
    pair = metric.parse(["Yesterday the officers held nobody.", "The police made no arrests on that day."])

    def parts(segment):
        vectors, costs = map(torch.tensor, token_vectors(segment))
        found = {"vector": vectors, "costs": costs - 1 / costs, "real": torch.ones(len(segment))}
        return {name: part[None, None] for name, part in found.items()}

    matrix, names = metric.features(pair[:1], [pair[1:]], "soft")
    compiled = matrix[0, [names.index("soft:precision"), names.index("soft:recall")]]
    assert mismatch_costs(*map(parts, pair))[0, 0].tolist() == pytest.approx(1 / compiled - 1, rel=0.01)


def test_a_script_without_spaces(tmp_path, labdep):
    pytest.importorskip("fugashi")
    lines = []
    for subject, verb in [(subject, verb) for subject in ("猫", "犬", "先生") for verb in ("走る", "歩く")] * 10:
        tree = [(subject, "NOUN", 3, "nsubj"), ("が", "ADP", 1, "case"), (verb, "VERB", 0, "root")]
        for number, (word, tag, head, relation) in enumerate(tree, 1):
            lines.append(f"{number}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{relation}\t_\tSpaceAfter=No")
        lines.append("")
    (tmp_path / "train.conllu").write_text("\n".join(lines))
    labdep(*arguments(tmp_path, "ja.parser", "--segmenter", "unidic", "--epochs", 60))
    [parsed] = BuiltinParser(tmp_path / "ja.parser").parse(["先生が歩く"], 1)
    assert (parsed.words, parsed.relations()) == (["先生", "が", "歩く"], ["nsubj", "case", "root"])


def test_mistakes_are_named_before_any_training(folder, tmp_path, refused):
    assert "--teacher" in refused(*arguments(folder, "x.parser", "--text", folder / "dev.conllu"))
    assert "cannot write" in refused(*arguments(folder, "missing/x.parser"))
    (tmp_path / "train.conllu").write_text("# nothing\n")
    assert "no sentences" in refused(*arguments(tmp_path, "x.parser"))
    (tmp_path / "train.conllu").write_text("1\tGo\tgo\tVERB\t_\t_\t0\tROOT\t_\t_\n")
    assert "'root'" in refused(*arguments(tmp_path, "x.parser"))
    assert not list(tmp_path.glob("*.parser"))
