import pytest

from labdep_fast import InputError
from labdep_fast.learning.matrices import read_matrix

CLEAN = "target\tgroup\tP-H:Case\tP-H:case\n1.5\ta\t0.25\t-1e-05\n2\tb\t0\t1\n"
SAVED = {
    "clean": CLEAN,
    "Windows": "\ufeffFeatures\r\n" + CLEAN.replace("\n", "\t\r\n") + "\t\t\t\r\n",
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "quoted": "".join('"' + line.replace("\t", '","') + '"\n' for line in CLEAN.splitlines()),
    "with pandas' index": "".join(f"{n or ''}\t{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_matrix_is_read_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "rows").write_bytes(text.encode())
    matrix, names, targets, groups = read_matrix(tmp_path / "rows", "tsv")
    assert (matrix.tolist(), names) == ([[0.25, -1e-05], [0, 1]], ["P-H:Case", "P-H:case"])
    assert (targets.tolist(), groups) == ([1.5, 2], ["a", "b"])


@pytest.mark.parametrize("cell", ["", "nan", "inf", "high"])
def test_a_value_that_is_no_number_is_named(tmp_path, cell):
    (tmp_path / "rows").write_text(CLEAN.replace("0.25", cell))
    with pytest.raises(InputError, match="line 2: the P-H:Case"):
        read_matrix(tmp_path / "rows", "tsv")
