"""Runs a real Stanza pipeline, trained here on the toy treebank."""

import functools
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.importorskip("stanza", reason="needs the stanza extra, which CI installs")

import stanza
import torch
from stanza_training import TINY, train_pipeline
from toy_treebank import sentences, write_treebank

from labdep_fast import Metric
from labdep_fast.errors import InputError, MissingExtraError
from labdep_fast.syntax.stanza_parser import StanzaParser

TEXTS = [sentence.text for sentence in sentences(30, seed=1)]
# Out of the grammar, so that the parser is in doubt and its best heads make cycles.
ODD_TEXTS = [" ".join(sorted(text.rstrip(".").split())) for text in TEXTS]
PARAGRAPH = " ".join(TEXTS[:3])


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    return write_treebank(tmp_path_factory.mktemp("treebank") / "toy.conllu", 150)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, treebank):
    return train_pipeline(tmp_path_factory.mktemp("stanza"), treebank)


@pytest.fixture(scope="module")
def parser(folder):
    return StanzaParser("en", folder)


def open_pipeline(folder, **options):
    return stanza.Pipeline("en", model_dir=str(folder), download_method=None, **options)


def with_other_parser(folder, treebank, new_folder, options):
    train_pipeline(new_folder, treebank, {"depparse": f"{TINY['depparse']} --max_steps 5 --eval_interval 5 {options}"})
    model = str(new_folder / "en/depparse/trained.pt")
    return open_pipeline(folder, depparse_model_path=model, depparse_resolve_head_constraints=False)


def contents(segment):
    trees = [(segment.heads(rank), segment.relations(rank)) for rank in range(segment.nbest)]
    return segment.words, segment.lemmas, segment.tags, segment.feats, segment.sentence_ends, segment.logprobs, trees


def assert_first_parses_are_stanzas(pipeline, texts):
    for ours, document in zip(StanzaParser("en", pipeline).parse(texts, 50), pipeline.bulk_process(texts), strict=True):
        expected = []
        for sentence in document.sentences:
            start = len(expected)
            for word in sentence.words:
                head = start + word.head - 1 if word.head else -1
                expected.append((word.text, word.lemma, word.upos, word.feats or "_", head, word.deprel))
        columns = ours.words, ours.lemmas, ours.tags, ours.feats, ours.heads(), ours.relations()
        assert list(zip(*columns, strict=True)) == expected


def test_first_parse_is_stanzas_own_tree(folder):
    pipeline = open_pipeline(folder, depparse_resolve_head_constraints=False)
    assert_first_parses_are_stanzas(pipeline, [*TEXTS, "", *ODD_TEXTS, PARAGRAPH])


def test_a_parser_that_reads_backwards(folder, treebank, tmp_path):
    assert_first_parses_are_stanzas(with_other_parser(folder, treebank, tmp_path, "--reversed"), TEXTS[:8])


def test_lists_hold_50_different_parses_with_the_right_one_on_top(parser):
    right = 0
    for segment, gold in zip(parser.parse(TEXTS, 50), sentences(30, seed=1), strict=True):
        assert len({str(tree) for tree in contents(segment)[-1]}) == 50
        right += [head + 1 for head in segment.heads()] == gold.heads
    assert right >= 15


def test_contractions_and_sentences_are_split(parser):
    [segment] = parser.parse(["John cannot follow Maria. Peter waited."], 1)
    assert segment.words == ["John", "can", "not", "follow", "Maria", ".", "Peter", "waited", "."]
    assert (segment.sentence_ends, segment.lemmas[7]) == ([6, 9], "wait")


def test_nothing_depends_on_batch_or_threads(parser):
    texts = [*TEXTS[:6], "", PARAGRAPH, *ODD_TEXTS[:6]]
    threads = torch.get_num_threads()
    together = [contents(segment) for segment in parser.parse(texts, 50)]
    assert [contents(segment) for segment in parser.parse(texts[::-1], 50)][::-1] == together
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: contents(parser.parse([text], 50)[0]), texts)) == together
    assert torch.get_num_threads() == threads


def test_the_lemmatisers_cache_stays_unused(parser, folder):
    for each in parser, StanzaParser("en", open_pipeline(folder, lemma_store_results=True)):
        each.parse(["The zebras galloped."], 1)
        lemmatiser = each._pipeline.processors["lemma"]
        assert not lemmatiser.store_results
        assert not lemmatiser._results


def test_zh_is_stanzas_simplified_chinese(folder, tmp_path):
    shutil.copytree(folder / "en", tmp_path / "zh-hans")
    resources = {"zh-hans": json.loads((folder / "resources.json").read_text())["en"], "zh": {"alias": "zh-hans"}}
    (tmp_path / "resources.json").write_text(json.dumps(resources))
    pipeline = stanza.Pipeline("zh-hans", model_dir=str(tmp_path), download_method=None)
    for lang, source in ("zh", tmp_path), ("en-zh", pipeline):
        assert Metric("lfg-f", lang, source).parser.lang == "zh-hans"


def test_reparsing_gives_the_same_parses(parser):
    texts = [PARAGRAPH, "", TEXTS[5]]
    again = parser.reparse(parser.parse(texts, 1), 50)
    assert list(map(contents, again)) == list(map(contents, parser.parse(texts, 50)))


@pytest.mark.parametrize(
    "text", ["the old dog " * 100, "dog" * 1500, "🙂 שלום <UNK> 市政府"], ids=["long", "word", "odd"]
)
def test_nothing_is_dropped(parser, text):
    [segment] = parser.parse([text.strip()], 5)
    assert "".join(segment.words) == text.replace(" ", "")
    assert segment.heads().count(-1) == len(segment.sentence_ends)


def test_long_sentences_are_cut_into_equal_pieces(folder):
    [segment] = StanzaParser("en", open_pipeline(folder, tokenize_pretokenized=True)).parse(["dog " * 300], 2)
    assert segment.sentence_ends == [100, 200, 300]


def test_identity_follows_contents_and_settings(parser, folder, treebank, tmp_path):
    assert parser.identity.startswith("stanza-en@")
    assert StanzaParser("en", shutil.copytree(folder, tmp_path / "copy")).identity == parser.identity
    assert StanzaParser("en", open_pipeline(folder)).identity == parser.identity
    assert StanzaParser("en", open_pipeline(folder, tokenize_no_ssplit=True)).identity != parser.identity
    shutil.copy(
        train_pipeline(tmp_path, write_treebank(tmp_path / "few.conllu", 9), {"lemma": "--dict_only"})
        / "en/lemma/trained.pt",
        tmp_path / "copy/en/lemma",
    )
    assert StanzaParser("en", tmp_path / "copy").identity != parser.identity


def test_unusable_pipelines_are_refused(folder, treebank, tmp_path):
    with pytest.raises(InputError, match="lacks lemma, depparse"):
        StanzaParser("en", open_pipeline(folder, processors="tokenize,pos"))
    with pytest.raises(InputError, match="graph parser"):
        StanzaParser("en", with_other_parser(folder, treebank, tmp_path, "--model_type transition --batch_size 20"))


def test_missing_or_damaged_models_name_the_command(folder, tmp_path):
    damaged = shutil.copytree(folder, tmp_path / "damaged")
    (damaged / "en/pos/trained.pt").write_bytes(b"cut short")
    for lang, source in ("en", tmp_path), ("de", folder), ("en", damaged):
        with pytest.raises(InputError) as caught:
            StanzaParser(lang, source)
        assert f"stanza.download({lang!r}, model_dir={str(source)!r})" in str(caught.value)
        assert "\n" not in str(caught.value)


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "stanza", None)
    monkeypatch.delitem(sys.modules, "labdep_fast.syntax.stanza_models")
    with pytest.raises(MissingExtraError, match=r"pip install 'labdep_fast\[stanza\]'"):
        import labdep_fast.syntax.stanza_models  # noqa: F401


def test_models_are_fetched_once_as_stanza_does(parser, folder, tmp_path):
    site = shutil.copytree(folder, tmp_path / "site")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=site)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        resources = json.loads((site / "resources.json").read_text()) | {"url": url + "/{lang}/{filename}"}
        (site / f"resources_{stanza.__resources_version__}.json").write_text(json.dumps(resources))
        settings = {
            "STANZA_RESOURCES_URL": url,
            "STANZA_RESOURCES_DIR": str(tmp_path / "home"),
            "no_proxy": "127.0.0.1",
        }
        script = (
            "from labdep_fast.syntax.stanza_parser import StanzaParser as P; print(P('en').identity, P('en').identity)"
        )
        threading.Thread(target=server.serve_forever).start()
        try:
            result = subprocess.run(
                [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
            )
        finally:
            server.shutdown()
    assert result.stdout.split() == [parser.identity] * 2, result.stderr
    assert len(requests) == len(set(requests)) == 1 + len(TINY)


def test_the_metric_scores_with_a_pipeline(folder):
    metric = Metric("lfg-f", parser=open_pipeline(folder), nbest=1, jobs=2)
    hypotheses = ["Yesterday Julie waited.", "Peter waited today.", ""]
    moved, different, empty = metric.segment_scores(hypotheses, [["Julie waited yesterday."] * 3])
    assert moved == 100 > different > empty == 0


def test_the_command_line_scores_parses_as_their_text(labdep, parser, folder, tmp_path):
    reference, system, parsed = tmp_path / "reference.txt", tmp_path / "system.txt", tmp_path / "system.conllu"
    reference.write_text("\n".join(TEXTS[:4]))
    system.write_text("\n".join([ODD_TEXTS[0], "", PARAGRAPH, TEXTS[3]]))
    parsed.write_text(labdep("parse", system, "-k", 50, "--parser", folder).stdout)
    score = "score", reference, "--parser", folder, "-m", "lfg-f", "-i"
    assert labdep(*score, system, "-sl", "-b").stdout == labdep(*score, parsed, "-sl", "-b").stdout
    assert parser.identity in labdep(*score, system).stdout
