"""Write rankings of good English MT outputs against seeded edits of them: damage_rankings.py DATA OUTPUT

The rankings are made by rule, not by people. They teach the encoder to mind swapped roles, dropped negation and
changed numbers, which are rare in real judgements, and not to mind a moved phrase or a synonym.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from labdep_fast import Metric
from labdep_fast._util.files import atomic_write
from labdep_fast.learning.reading import read_judgements

sys.path.insert(0, str(Path(__file__).parent.parent))
import damage

SETS = ["wmt13-rr", "wmt21-da", "wmt22-da"]
RANKS = {
    damage.unchanged: 1,
    damage.adverbial_fronted: 1,
    damage.synonym_used: 1,
    damage.roles_swapped: 2,
    damage.negation_dropped: 2,
    damage.number_changed: 2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    paths = [path for name in SETS for path in sorted(args.data.glob(f"judgements/train/{name}/*-en.tsv.gz"))]
    cases = damage.good_cases(list(map(read_judgements, paths)), Metric("lfg-f", nbest=1), most=700)
    with atomic_write(args.output) as file:
        file.write("ranking_id\treference\thypothesis\trank\n")
        for number, case in enumerate(cases):
            rows = [(" ".join(words), rank) for edit, rank in RANKS.items() if (words := edit(case))]
            if any(rank == 2 for _, rank in rows):
                file.writelines(f"{number}\t{case.reference}\t{text}\t{rank}\n" for text, rank in rows)


if __name__ == "__main__":
    main()
