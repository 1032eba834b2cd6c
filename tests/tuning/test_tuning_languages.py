"""Each way of tuning refuses text that its parser cannot read, and needs no language where there is no parser."""

import pytest
from toy_encoder import toy_model

from labdep_fast import InputError, Metric
from labdep_fast.tuning import Reward, TuningSet, select_mbr
from labdep_fast.tuning.pipe import answer

REFERENCE = "Der alte Mann hat gestern mit seiner Tochter in dem Garten die Bäume gepflanzt, und sie sind nicht groß."
HYPOTHESIS = REFERENCE.replace("alte", "junge")

CALLS = {
    "mbr": lambda metric: next(select_mbr(metric, [[HYPOTHESIS, REFERENCE]])).expected_score / 100,
    "serve": lambda metric: float(answer(metric, f"SCORE ||| {REFERENCE} ||| {HYPOTHESIS}").split()[0]),
    "reward": lambda metric: Reward(metric)(completions=[HYPOTHESIS], reference=[REFERENCE])[0],
    "tune": lambda metric: TuningSet(metric, [[REFERENCE]]).quality([HYPOTHESIS]).score / 100,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_german_needs_the_german_parser_or_none(call):
    with pytest.raises(InputError, match=r"look like German.*-l de"):
        call(Metric("lfg-f"))
    assert 0.5 < call(Metric("lfg-f", lang="de")) < 1
    assert 0.5 < call(Metric(toy_model())) < 1


def test_the_commands_refuse_it_too(labdep, refused):
    assert "-l de" in refused("mbr", "-m", "lfg-f", "-n", 2, stdin=f"{HYPOTHESIS}\n{REFERENCE}\n")
    requests = f"SCORE ||| {REFERENCE} ||| {HYPOTHESIS}\nSCORE ||| It rained. ||| It rained.\n"
    german, english = labdep("serve", "-m", "lfg-f", stdin=requests).stdout.splitlines()
    assert (german.startswith("Error: the references look like German"), english) == (True, "1.0 1")
