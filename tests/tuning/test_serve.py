import subprocess
import sys

import pytest

from labdep_fast import Metric
from labdep_fast.tuning.pipe import MAX_REQUEST_BYTES


def test_a_client_gets_each_reply_before_its_next_request():
    hypotheses = ["A dog barks .", "It ra@@ ins .", ""]
    references = [["The dog barked .", "It rained .", "Hello ."], ["A dog is barking .", "Rain fell .", "Hi ."]]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "labdep_fast", "serve"], text=True, **pipes) as server:

        def ask(request):
            print(request.rstrip(), file=server.stdin, flush=True)
            return [float(number) for number in server.stdout.readline().split()]

        replies = [ask(" ||| ".join(["SCORE", *fields])) for fields in zip(*references, hypotheses, strict=True)]
        [score] = ask("EVAL |||" + " ".join(str(sum(column)) for column in zip(*replies, strict=True)))
        assert server.communicate() == ("", "")
    assert server.returncode == 0
    expected = Metric().corpus_score([text.replace("@@ ", "") for text in hypotheses], references)
    assert 100 * score == pytest.approx(expected.score)


@pytest.mark.parametrize(
    ("options", "statistics", "replies"),
    [
        ([], ["0.5 1", "1.0 1", "0.0 1"], [0.5, 1, 0, 0.5]),
        (["--coco"], ["0.25 1", "0.75 1"], [0.25, 0.75, 0.5]),
        (["--coco"], ["0.25 1"], [0.25, 0.25]),
    ],
)
def test_coco_caption_reads_a_line_for_each_segment_and_then_the_total(labdep, options, statistics, replies):
    result = labdep("serve", *options, stdin=" ||| ".join(["EVAL", *statistics]) + "\n")
    assert list(map(float, result.stdout.splitlines())) == replies


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        (b"SCORE ||| a dog ||| a\rdog\r", "1.0 1"),
        (b"\xef\xbb\xbfSCORE|||a dog|||a dog", "1.0 1"),
        (b"SCORE ||| a dog |||", "0.0 1"),
        (b"SCORE ||| |||", "0.0 0"),
        (b"EVAL ||| 1 1 ||| one 1", "Error: EVAL takes"),
        (b"EVAL ||| 1e0 4", "0.25"),
        (b"EVAL ||| -1e-7 1", "0.0"),
        (b"EVAL ||| 0 0", "0.0"),
        (b"EVAL |||", "0.0"),
        (b"", "Error: expected"),
        (b"SCORE ||| no reference", "Error: expected"),
        (b"EVAL ||| 1 2 3", "Error: EVAL takes"),
        (b"EVAL ||| nan 1", "Error: EVAL takes"),
        (b"SCORE ||| a ||| \xff", "Error: the request is not valid UTF-8"),
        pytest.param(b"SCORE ||| a ||| " + b"a " * 600_000, "Error: ", id="long segment"),
        pytest.param(b"a" * (2 * MAX_REQUEST_BYTES + 9), "Error: the request is longer", id="long request"),
    ],
)
def test_one_reply_each_and_the_server_goes_on(labdep, request_, reply):
    result = labdep("serve", stdin=request_ + b"\nEVAL ||| 1 2")
    first, second, end = result.stdout.split("\n")
    assert first.startswith(reply)
    assert (second, end, result.stderr) == ("0.5", "", "")
