"""compare, and the gate."""

import csv
import json
import shutil

import pytest
import yaml

COMPARE = "compare", "-m", "lfg-f", "reference.txt"
BOTH = *COMPARE, "-i", "system-b.txt", "system-a.txt"


@pytest.fixture(autouse=True)
def folder(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_json_has_the_best_first_with_the_figures_of_score(labdep):
    systems = json.loads(labdep(*BOTH, "-m", "chrf", "-f", "json").stdout)["systems"]
    assert [(each["system"], each["cluster"]) for each in systems] == [("system-a.txt", 1), ("system-b.txt", 2)]
    ours, chrf = json.loads(labdep("score", *COMPARE[1:], "-i", "system-a.txt", "-m", "chrf", "-ci").stdout)
    assert systems[0]["scores"] == {"labdep": ours["score"], "chrF2": chrf["score"]}
    assert systems[0]["interval"] == [ours["confidence_low"], ours["confidence_high"]]


@pytest.mark.parametrize("layout", ["text", "markdown", "latex", "csv"])
def test_each_format_has_the_ranking_the_pairs_and_the_breakdowns(labdep, layout):
    arguments = *BOTH, "--labels", "domains.txt", "--by", "length", "--pairs"
    record, text = json.loads(labdep(*arguments, "-f", "json").stdout), labdep(*arguments, "-f", layout).stdout
    groups = [group for groups in record["breakdowns"].values() for group in groups]
    assert len(groups) == 6 and all(group["label"] in text for group in groups)
    assert all(f"{each['score']:.2f}" in text for part in [record, *groups] for each in part["systems"])
    assert f"{record['pairs'][0]['p_value']:.4f}" in text and "model:lfg-f" in text


def test_labels_as_users_save_them(labdep, refused, folder):
    def breakdowns(text):
        (folder / "labels").write_text(text, "utf-8-sig", newline="\r\n")
        found = json.loads(labdep(*BOTH, "--labels", "labels", "-f", "json").stdout)["breakdowns"]
        return [[(group["label"], group["segments"]) for group in groups] for groups in found.values()][:-1]

    assert breakdowns("café\n" * 5 + "cafe\u0301 \n" * 5 + "\nb\n\n\n") == [[("café", 10), ("(none)", 1), ("b", 1)]]
    assert breakdowns("news\td1\n" * 4 + "news\td2\n" * 8) == [[("news", 12)], [("d1", 4), ("d2", 8)]]
    (folder / "labels").write_text("domain\n" + "news\n" * 12)
    assert "13 lines of labels for 12 segments; it takes no header" in refused(*BOTH, "--labels", "labels")


def test_a_table_gives_systems_labels_and_a_baseline(labdep, refused, folder):
    files = {"reference": "reference", "old": "system-a", "new": "system-b", "Domain": "domains"}
    columns = [[title, *(folder / f"{name}.txt").read_text().splitlines()] for title, name in files.items()]
    with open("rows.csv", "w", newline="") as file:
        csv.writer(file).writerows(zip(*columns, strict=True))
    arguments = *COMPARE[:3], "--table", "rows.csv", "--columns", "hypothesis=old,hypothesis=new", "-f", "json"
    record = json.loads(labdep(*arguments, "--by", "Domain", "--baseline", "old", status=3).stdout)
    from_files = json.loads(labdep(*BOTH, "--labels", "domains.txt", "-f", "json").stdout)
    assert record["failures"][0].startswith("new: significantly worse than old")
    assert record["breakdowns"]["Domain"][0]["systems"][0] == {
        **from_files["breakdowns"]["domains.txt"][0]["systems"][0],
        "system": "old",
    }
    assert "length, domain" in refused(*arguments, "--by", "genre", status=2)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["out/GPT-4.de.txt", "out/GPT-3.5.de.txt"], ["GPT-4", "GPT-3.5"]),
        (["runs/v1/test.txt", "runs/v2/test.txt"], ["v1", "v2"]),
        (["out/a.txt", "out/a.big.txt"], ["a", "a.big"]),
    ],
)
def test_short_names(labdep, folder, paths, names):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("system-a.txt", path)
    record = json.loads(labdep(*COMPARE, "-i", *paths, "--short-names", "-f", "json").stdout)
    assert [each["system"] for each in record["systems"]] == names


@pytest.mark.parametrize("command", ["score", "compare"])
def test_fail_under_exits_with_three_after_writing(labdep, folder, command):
    passed = labdep(command, *BOTH[1:], "--fail-under", 74)
    failed = labdep(command, *BOTH[1:], "--fail-under", 80, "-o", "out", status=3)
    assert (folder / "out").read_text() == passed.stdout and passed.stderr == ""
    assert failed.stderr == "labdep: failed: system-b.txt: labdep 74.49 is under 80\n"
    labdep(command, *COMPARE[1:], "-i", "reference.txt", "--fail-under", 100)


@pytest.mark.parametrize("metric", ["lfg-f", "ter"])
def test_only_a_worse_system_fails_against_a_baseline(labdep, folder, metric):
    gate = "compare", "reference.txt", "-m", metric, "--baseline"
    failed = labdep(*gate, "system-a.txt", "-i", "system-b.txt", "./system-a.txt", "--html", "page.html", status=3)
    assert failed.stderr.startswith("labdep: failed: system-b.txt: significantly worse than system-a.txt")
    assert failed.stdout.count("system-a.txt") == 1 and "The gate fails" in (folder / "page.html").read_text()
    labdep(*gate, "system-a.txt", stdin=(folder / "system-b.txt").read_text(), status=3)
    labdep(*gate, "system-b.txt", "-i", "system-a.txt")
    labdep(*gate, "system-a.txt", "-i", "system-a.txt")


def test_a_baseline_must_exist_and_is_never_overwritten(refused):
    assert "missing.txt" in refused(*BOTH, "--baseline", "missing.txt", status=2)
    assert "overwrite" in refused(*COMPARE, "-i", "system-b.txt", "--baseline", "system-a.txt", "-o", "system-a.txt")


def test_the_example_workflow_stops_a_worse_translation(labdep, folder):
    steps = yaml.safe_load((folder / "translation-gate.yml").read_text())["jobs"]["gate"]["steps"]
    [script] = [step["run"] for step in steps if step.get("run", "").startswith("labdep ")]
    arguments = script.partition(" | ")[0].split()[1:]
    (folder / "eval").mkdir()
    shutil.copy("reference.txt", "eval/reference.txt")
    shutil.copy("system-a.txt", "eval/baseline.txt")
    for output, status in ("system-a.txt", 0), ("system-b.txt", 3):
        shutil.copy(output, "output.txt")
        assert labdep(*arguments, status=status).stdout.startswith("| cluster |")


def test_one_more_major_error_fails_although_the_score_hardly_moves(labdep, refused, folder):
    lines = (folder / "reference.txt").read_text().splitlines()
    (folder / "new.txt").write_text("\n".join([lines[0], "", *lines[2:]]))
    gate = "compare", "reference.txt", "-i", "new.txt", "--baseline"
    failed = labdep(*gate, "reference.txt", "-f", "json", status=3)
    assert failed.stderr == "labdep: failed: new.txt: more major errors than reference.txt (1 against 0)\n"
    assert json.loads(failed.stdout)["systems"][1]["errors"] == {"major": {"omission": 1}, "minor": {}}
    table = labdep(*gate, "reference.txt", "--allow-major", 1, "--errors").stdout
    assert table.splitlines()[-1].split() == ["omission", "0", "/", "0", "1", "/", "0"]
    rows = csv.DictReader(
        labdep(*gate, "reference.txt", "-m", "chrf", "default", "-f", "csv", status=3).stdout.split("\n")
    )
    assert [row["major_omission"] for row in rows] == ["0", "1"]
    assert "Major errors are not compared" in labdep(*gate, "reference.txt", "-m", "chrf").stdout
    assert "add the default model" in refused(*BOTH, "--errors")
