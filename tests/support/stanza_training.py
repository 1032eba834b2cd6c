"""Trains a real Stanza pipeline with Stanza's own modules, and lays it out as a downloaded one."""

import contextlib
import hashlib
import io
import json
import logging

from stanza.models import lemmatizer, mwt_expander, parser, tagger, tokenizer
from stanza.utils.datasets import contract_mwt, prepare_tokenizer_data

# Importing the trainers turns on debug messages.
logging.getLogger("stanza").setLevel(logging.WARNING)

PACKAGE = "trained"

_TINY_NETWORK = (
    "--no_pretrain --no_char --num_layers 1 --hidden_dim 32 --deep_biaff_hidden_dim 16 --word_emb_dim 16 "
    "--tag_emb_dim 8 --word_cutoff 0 --dropout 0 --word_dropout 0.05 --optim adam --lr 0.02 --no_second_optim"
)
TINY = {
    "tokenize": "--emb_dim 16 --hidden_dim 16 --no-hierarchical --dropout 0 --unit_dropout 0.05 --lr0 0.03 "
    "--batch_size 8 --steps 100",
    "mwt": "--dict_only",
    "pos": f"{_TINY_NETWORK} --composite_deep_biaff_hidden_dim 8 --batch_size 32 --max_steps 50 --eval_interval 50",
    "lemma": "--dict_only",
    "depparse": f"{_TINY_NETWORK} --no_checkpoint --batch_size 250 --max_steps 70 --eval_interval 70",
}


def train_pipeline(folder, treebank, options=TINY):
    """Write the English processors named in `options` to `folder`. Each value is that trainer's command line."""
    work = folder / "training"
    work.mkdir(parents=True)
    text, labels, expansions, contracted = (work / name for name in ("text.txt", "labels", "mwt.json", "tokens.conllu"))
    lines = treebank.read_text(encoding="utf-8").splitlines()
    sentences = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    paragraphs = (" ".join(sentences[start : start + 3]) for start in range(0, len(sentences), 3))
    text.write_text("\n\n".join(paragraphs), encoding="utf-8")

    trainers = {"tokenize": tokenizer, "mwt": mwt_expander, "pos": tagger, "lemma": lemmatizer, "depparse": parser}
    inputs = dict.fromkeys(trainers, ("--train_file", treebank, "--eval_file", treebank))
    inputs["tokenize"] = ("--txt_file", text, "--label_file", labels, "--mwt_json_file", expansions)
    inputs["tokenize"] += ("--dev_txt_file", text, "--dev_label_file", labels, "--lang", "en")
    inputs["mwt"] = ("--train_file", treebank, "--eval_file", contracted, "--gold_file", treebank)
    resources = {"lang_name": "English", "packages": {"default": dict.fromkeys(options, PACKAGE)}}
    with contextlib.redirect_stdout(io.StringIO()):
        prepare_tokenizer_data.main(list(map(str, [text, treebank, "-o", labels, "-m", expansions])))
        contract_mwt.contract_mwt(treebank, contracted)
        for name, own_options in options.items():
            model = folder / "en" / name / f"{PACKAGE}.pt"
            saving = "--shorthand", "en_toy", "--save_dir", model.parent, "--save_name", model.name
            trainers[name].main([*map(str, inputs[name] + saving), *own_options.split()])
            resources[name] = {PACKAGE: {"md5": hashlib.md5(model.read_bytes()).hexdigest()}}
    (folder / "resources.json").write_text(json.dumps({"en": resources}))
    return folder
