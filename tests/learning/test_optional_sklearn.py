import sys


def test_svmlight_without_scikit_learn_names_the_extra(refused, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.datasets", None)
    (tmp_path / "rows.txt").write_text("1 qid:1 1:0.5\n0 qid:1 1:0.2\n")
    line = refused("train", tmp_path / "rows.txt", "--matrix", "svmlight", "-o", tmp_path / "mine.model")
    assert "labdep_fast[svmlight]" in line
