"""Test sets in NIST's SGML and in WMT's XML.

The SGML files are seldom well-formed (a bare `&` or `<` in a segment is common), so no XML parser reads them. Both
formats are scanned for the few elements that matter.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS, TOO_LONG
from labdep_fast.text.lines import line_error

Role = Literal["reference", "hypothesis", "source"]
SegmentId = tuple[str, str, int]  # document, segment, and how many earlier ones have the same two
Version = dict[SegmentId, str]  # the text of one system or translator

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["refset", "ref"], "reference"),
    **dict.fromkeys(["tstset", "hyp"], "hypothesis"),
    **dict.fromkeys(["srcset", "src"], "source"),
}
_START = re.compile(
    r"\s*(?:<[?!][^<>]*>\s*)*<(?:(?:refset|tstset|srcset|mteval|dataset)[\s>]|doc\s[^<>]*id\s*=|seg\s+id\s*=)", re.I
)
_TAG = re.compile(r"<!--|<(/?)(refset|tstset|srcset|doc|ref|hyp|src|seg|supplemental)(?=[\s>/])([^<>]*)>", re.I)
_SEGMENT_EDGE = re.compile(r"<(/?)seg(?=[\s>])[^<>]*>", re.I)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_CDATA = re.compile(r"\s*<!\[CDATA\[(.*)\]\]>\s*", re.S)
_XML_ESCAPES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


class MarkedUpSet(NamedTuple):
    versions: dict[str, Version]  # by system or translator
    partial: bool  # WMT's XML, where systems also translate segments that have no reference


def is_sgml(lines: Sequence[str]) -> bool:
    return _START.match("\n".join(lines[:10])) is not None


def read_marked_up(path: FilePath, lines: Iterable[str], role: Role) -> MarkedUpSet:
    """The file's texts of that role. A file with only one role, such as a reference, may stand for any."""
    text = "\n".join(lines)
    is_wmt_xml = "<dataset" in text[:2000]
    found: dict[Role | None, dict[str, Version]] = defaultdict(lambda: defaultdict(dict))
    repeats: Counter[tuple[Role | None, str, str, str]] = Counter()
    for kind, author, document, number, segment in _segments(path, text):
        place = kind, author, document, number
        found[kind][author][document, number, repeats[place]] = _unescaped(segment) if is_wmt_xml else segment
        repeats[place] += 1
    if role in found or (len(found) == 1 and not (is_wmt_xml and "source" in found)):
        return MarkedUpSet(dict(found[role] if role in found else found.popitem()[1]), is_wmt_xml)
    element = {"reference": "ref", "hypothesis": "hyp", "source": "src"}[role]
    raise InputError(f"{display_name(path)} has no <seg> elements" + (f" inside <{element}>" if found else ""))


def in_order(
    path: FilePath, marked_up: MarkedUpSet, order: Sequence[SegmentId] | None, role: Role
) -> list[tuple[str, ...]]:
    """A row for each segment, with a cell for each version. Files need not list their documents in one `order`."""
    own = segment_ids(marked_up)
    if order is None or set(order).isdisjoint(own):  # ids of its own say nothing about the other file's
        order = own
    elif not marked_up.partial and (extra := set(own).difference(order)):
        raise InputError(f"{display_name(path)} has {_describe(min(extra))}, and the reference has not")
    for author, version in marked_up.versions.items():
        if role != "reference" and (missing := next((key for key in order if key not in version), None)):
            raise InputError(f"{display_name(path)} lacks {_describe(missing)}" + (f" for {author}" if author else ""))
    return [tuple(version.get(key, "") for version in marked_up.versions.values()) for key in order]


def segment_ids(marked_up: MarkedUpSet) -> list[SegmentId]:
    return list(dict.fromkeys(key for version in marked_up.versions.values() for key in version))


def _describe(key: SegmentId) -> str:
    return f"segment {key[1]} of document {key[0]!r}"


def _segments(path: FilePath, text: str) -> Iterator[tuple[Role | None, str, str, str, str]]:
    """Yield each segment's role, author, document, id and text. Test suites and notes are not part of the test."""
    role: Role | None = None
    set_author = author = document = ""
    in_suite = in_note = False
    position = 0
    while tag := _TAG.search(text, position):
        position = tag.end()
        if tag[0] == "<!--":
            position = end if (end := text.find("-->", position)) >= 0 else len(text)
            continue
        name, is_empty = tag[2].lower(), tag[3].endswith("/")
        attributes = {key.lower(): "".join(values) for key, *values in _ATTRIBUTE.findall(tag[3])}
        if name == "supplemental":
            in_note = not tag[1] and not is_empty
        elif tag[1]:
            continue
        elif name == "doc":
            document = attributes.get("docid") or attributes.get("id", "")
            author, in_suite = attributes.get("sysid", set_author), "testsuite" in attributes
        elif name in _ROLES:
            role = _ROLES[name]
            names = (attributes.get(key) for key in ("system", "translator", "refid", "sysid"))
            set_author = author = next(filter(None, names), "")
        else:
            segment, position = ("", position) if is_empty else _segment_text(path, text, position)
            if not in_suite and not in_note:
                yield role, author, document, attributes.get("id", ""), segment


def _segment_text(path: FilePath, text: str, start: int) -> tuple[str, int]:
    edge = _SEGMENT_EDGE.search(text, start)
    if edge and edge[1] and edge.start() - start <= MAX_SEGMENT_CHARS:
        return text[start : edge.start()].replace("\n", " ").strip(), edge.end()
    problem = TOO_LONG if edge and edge[1] else "not closed"
    raise line_error(path, text.count("\n", 0, start) + 1, f"this <seg> is {problem}")


def _unescaped(segment: str) -> str:
    if literal := _CDATA.fullmatch(segment):
        return literal[1]
    for escape, character in _XML_ESCAPES.items():
        segment = segment.replace(escape, character)
    return segment
