"""The bundled parsers on their test treebanks, as Markdown: parser_accuracy.py DATA [JAPANESE_PARSER]"""

from __future__ import annotations

import argparse
from pathlib import Path

from markdown_table import print_table

from labdep_fast.syntax.evaluation import evaluate_parser
from labdep_fast.syntax.loading import load_parser


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("japanese", nargs="?")
    args = parser.parse_args()
    tests = dict.fromkeys(["en_ewt", "en_pud", "de_pud", "es_pud", "fr_pud"], "builtin")
    if args.japanese:
        tests["ja_gsd"] = args.japanese
    columns = [
        evaluate_parser(load_parser(source, name[:2]), args.data / "treebanks" / name / "test.conllu.gz")
        for name, source in tests.items()
    ]
    print_table([["", *tests], *([name, *(f"{column[name]:.1f}" for column in columns)] for name in columns[0])])


if __name__ == "__main__":
    main()
