"""The reward function for TRL, and the validation script for Marian."""

import math
import os
import pickle
import subprocess
import sys

import pytest

from labdep_fast import Metric
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.tuning import Reward

REFERENCE = "The dog chased the cat."


@pytest.fixture(scope="module")
def metric():
    return Metric()


def test_reward_takes_trls_keywords_and_every_form_of_completion(metric):
    text = "A dog followed the cat."
    completions = [
        text,
        [{"role": "assistant", "content": text}],
        [{"role": "assistant", "content": [{"type": "text", "text": text}]}],
        [
            {"role": "assistant", "content": "Hm."},
            {"role": "assistant", "content": text},
            {"role": "tool", "content": "x"},
        ],
        [{"role": "assistant", "content": None, "tool_calls": []}],
    ]
    reward = pickle.loads(pickle.dumps(Reward(metric)))
    rewards = reward(prompts=["?"] * 5, completions=completions, reference=[REFERENCE] * 5, trainer_state=None)
    assert rewards == [metric.sentence_score(text, [REFERENCE]).score / 100] * 4 + [0]
    assert {type(value) for value in rewards} == {float}
    assert reward.__name__ == "labdep"


def test_reward_with_another_column_several_references_and_extraction(metric):
    reward = Reward(metric, column="targets", extract=lambda text: text.partition("</think>")[2])
    assert reward(completions=[f"<think>Hund</think>{REFERENCE}"], targets=[["No.", REFERENCE]]) == [1]
    with pytest.raises(InputError, match=r"no column 'targets'; name one of \['english'\]"):
        reward(completions=["a"], english=["a"])
    with pytest.raises(InputError, match="list of 1 and a list of 2"):
        reward(completions=["a"], targets=["a", "b"])


def test_a_runaway_completion_gets_nothing_and_training_goes_on(metric):
    with pytest.warns(LabdepWarning, match="score of 0"):
        assert Reward(metric)(completions=["cat " * 300_000, REFERENCE], reference=[REFERENCE] * 2) == [0, 1]


def test_a_row_with_no_reference_gets_none(metric):
    cells = [REFERENCE, None, math.nan, " ", [], [None, REFERENCE], [None]]
    assert Reward(metric)(completions=[REFERENCE] * 7, reference=cells) == [1, None, None, None, None, 1, None]
    assert Reward(metric)(completions=["", ""], reference=[None, ""]) == [None, None]


def test_an_answer_that_extract_does_not_find_gets_nothing(metric):
    assert Reward(metric, extract=lambda text: None)(completions=[REFERENCE], reference=[REFERENCE]) == [0]


def test_a_cell_of_languages_is_refused_with_the_way_to_pick_one(metric):
    with pytest.raises(InputError, match=r"keys \['de', 'en'\].*row\['translation'\]\['en'\]"):
        Reward(metric, column="translation")(completions=["en"], translation=[{"de": "Hund", "en": "dog"}])
    with pytest.raises(InputError, match="got one dict"):
        Reward(metric)(completions=["en"], reference={"en": "dog"})


def test_marian_script_prints_one_number(examples, tmp_path, metric):
    (tmp_path / "labdep").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m labdep_fast "$@"\n')
    (tmp_path / "labdep").chmod(0o755)
    (tmp_path / "the reference").write_text(f"{REFERENCE}\n")
    (tmp_path / "output").write_text("A dog follow@@ ed the cat.\n")
    command = [examples / "marian-validate.sh", tmp_path / "the reference", tmp_path / "output"]
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx(
        metric.sentence_score("A dog followed the cat.", [REFERENCE]).score, abs=1e-4
    )
