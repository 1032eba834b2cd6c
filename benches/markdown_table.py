"""Tables in the form that the docs hold them."""

from collections.abc import Iterable, Sequence


def print_table(table: Iterable[Sequence[object]]) -> None:
    """The first row is the header."""
    header, *rows = table
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)
