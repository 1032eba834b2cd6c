"""The built-in parser beside Stanza at its default layer sizes, from raw text.

Stanza's models are made here, so nothing is fetched. Its tokeniser is trained, since it decides how many words
there are; the tagger and parser take one step, since their weights hardly change their speed. They have no
pretrained vectors or character language models, and the lemmatiser is a dictionary, all of which favours Stanza.
"""

import gzip
import sys
from pathlib import Path

import pytest

from labdep_fast import Metric
from labdep_fast.syntax.reading import read_segments

stanza = pytest.importorskip("stanza")
sys.path.append(str(Path(__file__).parent.parent / "tests" / "support"))

ONE_STEP = "--no_pretrain --max_steps 1 --eval_interval 1 --batch_size 50"
DEFAULT_SIZES = {
    "tokenize": "--steps 300 --eval_steps 300 --lr0 0.01",
    "mwt": "--dict_only",
    "pos": ONE_STEP,
    "lemma": "--dict_only",
    "depparse": f"{ONE_STEP} --no_checkpoint",
}
TRAINING_SENTENCES = 250
LINES = 200


@pytest.fixture(scope="module")
def pipeline(data, tmp_path_factory):
    import torch
    from stanza_training import train_pipeline

    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("stanza")
    with gzip.open(data / "treebanks/en_ewt/dev.conllu.gz", "rt", encoding="utf-8") as file:
        sentences = file.read().split("\n\n")[:TRAINING_SENTENCES]
    treebank = folder / "train.conllu"
    treebank.write_text("\n\n".join([*sentences, ""]), encoding="utf-8")
    train_pipeline(folder, treebank, DEFAULT_SIZES)
    options = {"download_method": None, "device": "cpu", "depparse_resolve_head_constraints": False}
    return stanza.Pipeline("en", model_dir=str(folder), **options)


@pytest.mark.large
@pytest.mark.parametrize("parser", ["builtin", "stanza"])
def test_50_parses_against_stanzas_one(parser, pipeline, data, race):
    """Stanza runs in its own batches. The results are the numbers of words that each side found."""
    lines = read_segments(data / "parallel/ntrex/en.txt")[:LINES]

    def loaded_metric():
        metric = Metric("lfg-f", parser=pipeline if parser == "stanza" else parser, jobs=1)
        metric.parse(["This loads the parser."])
        return metric

    race(
        lambda metric: float(sum(map(len, metric.parse(lines)))),
        lambda: float(sum(document.num_words for document in pipeline.bulk_process(lines))),
        items=len(lines),
        setup=loaded_metric,
    )
