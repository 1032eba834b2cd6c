import gzip
import os
import stat
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast._util.files import atomic_write
from labdep_fast.errors import InputError
from labdep_fast.text import lines as lines_module
from labdep_fast.text.lines import read_lines

LINES = ["Zoë said “hi”.", "", "tab\tlone\rCR\x85and\u2028more", "last"]
CLEAN = "\n".join(LINES) + "\n"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain.txt", CLEAN.encode(), "utf-8"),
        ("bom.txt", CLEAN.encode("utf-8-sig"), "utf-8"),
        ("crlf.txt", CLEAN.replace("\n", "\r\n").encode(), "utf-8"),
        ("unended.txt", CLEAN[:-1].encode(), "utf-8"),
        ("packed.TXT.GZ", gzip.compress(CLEAN.encode()), "utf-8"),
        ("notepad.txt", CLEAN.replace("\n", "\r\n").encode("utf-16"), "utf-16"),
        ("big-endian.txt", ("\ufeff" + CLEAN).encode("utf-16-be"), "utf-16-be"),
    ],
)
def test_variants_give_the_same_lines(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    assert list(read_lines(tmp_path / name, encoding)) == LINES


@given(st.text("aé\r\n😀", max_size=30), st.integers(1, 7), st.integers(0, 12))
def test_block_size_changes_nothing(tmp_path_factory, text, block_bytes, limit):
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes(text.encode("utf-8-sig"))
    has_lone_crs = "\r" in text.partition("\n")[0][:-1]
    with_lf = text.replace("\r", "\n") if has_lone_crs and "\n" not in text else text.replace("\r\n", "\n")
    expected = with_lf.removesuffix("\n").split("\n") if text else []
    too_long = [number for number, line in enumerate(expected, 1) if len(line) > limit]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines_module, "_BLOCK_BYTES", block_bytes)
        assert list(read_lines(path)) == expected
        if has_lone_crs and "\n" in text:
            return  # the limit is passed before the first LF shows how lines end
        if too_long:
            with pytest.raises(InputError, match=f"line {too_long[0]}: longer"):
                list(read_lines(path, max_chars=limit))
        else:
            assert list(read_lines(path, max_chars=limit)) == expected


@pytest.mark.parametrize(("ending", "line"), [(b"caf\xe9\nmore\n", 30_001), (b"ok\ncut \xe2\x80", 30_002)])
def test_undecodable_bytes_name_file_line_and_option(tmp_path, ending, line):
    (tmp_path / "latin.txt").write_bytes("é fine\n".encode() * 30_000 + ending)
    with pytest.raises(InputError, match=rf"latin.txt, line {line}: .*--encoding"):
        list(read_lines(tmp_path / "latin.txt"))


@pytest.mark.parametrize("content", [b"not gzip", gzip.compress(os.urandom(50).hex().encode())[:-12]])
def test_damaged_gzip_is_refused(tmp_path, content):
    (tmp_path / "x.gz").write_bytes(content)
    with pytest.raises(InputError, match=r"cannot read .*x.gz"):
        list(read_lines(tmp_path / "x.gz"))


@pytest.mark.parametrize("encoding", ["utf-9", "base64"])
def test_unknown_encoding_is_refused(examples, encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        list(read_lines(examples / "reference.txt", encoding))


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="line 1: longer"):
        list(read_lines("/dev/zero", max_chars=50_000))


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz"])
def test_writing_keeps_permissions_and_links(tmp_path, name):
    (tmp_path / "real").touch(0o600)
    (tmp_path / name).symlink_to("real")
    with atomic_write(tmp_path / name) as stream:
        stream.write(CLEAN)
    assert list(read_lines(tmp_path / name)) == LINES
    assert (tmp_path / name).is_symlink()
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); stream.write('x' * 1000)", "File too large: 'out'"),
        ("os.kill(os.getpid(), 15); time.sleep(30)", ""),
        ("os.kill(os.getpid(), 9)", ""),
    ],
    ids=["interrupt", "full disk", "terminate", "kill"],
)
def test_a_failed_write_leaves_the_previous_file(tmp_path, failure, message):
    (tmp_path / "out").write_text("previous")
    script = (
        "import os, resource, time\nfrom labdep_fast._util.files import atomic_write\n"
        f"with atomic_write('out') as stream:\n stream.write('new'); stream.flush(); {failure}"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode and message in result.stderr
    assert (tmp_path / "out").read_text() == "previous"
    if result.returncode != -9:
        assert os.listdir(tmp_path) == ["out"]
