"""Read Weka's ARFF format, in which the UCI archive and OpenML publish tables."""

import re
from collections.abc import Iterator

from regexp.datasets.tables.layout import Layout, Row

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
VALUE = re.compile(rf"(?:^|,)\s*((?:[0-9]+\s+)?(?:{_QUOTED})|[^,]*)")


def is_arff(lines: list[str]) -> bool:
    return next((text for _, text in _statements(lines)), "").lower().startswith("@relation")


def read_arff(lines: list[str]) -> Layout:
    """Returns the attributes as a header, with the rows and the names of the nominal ones."""
    statements = _statements(lines)
    names, nominal, zeros = [], set(), []
    for _, text in statements:
        if text.lower().startswith("@data"):
            break
        if attribute := ATTRIBUTE.fullmatch(text):
            name, kind = _unquoted(attribute[1]), attribute[2]
            names.append(name)
            zeros.append(_values(kind.strip("{}"))[0] if kind.startswith("{") else "0")
            if kind.startswith("{"):
                nominal.add(name)
    rows = (_row(line, text, zeros) for line, text in statements)
    return Layout(",", names, rows, nominal=frozenset(nominal))


def _statements(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yields the lines that are neither empty nor comments, with their numbers."""
    stripped = enumerate(map(str.strip, lines), 1)
    return ((line, text) for line, text in stripped if text and not text.startswith("%"))


def _row(line: int, text: str, zeros: list[str]) -> Row:
    """Splits a row. A sparse one, such as {0 1.5, 3 yes}, lists the values that are not zero."""
    if not text.startswith("{"):
        return line, _values(text)
    cells = list(zeros)
    for entry in filter(None, VALUE.findall(text.strip("{} "))):
        index, value = entry.split(maxsplit=1)
        cells[int(index)] = _unquoted(value)
    return line, cells


def _values(text: str) -> list[str]:
    return [_unquoted(value) for value in VALUE.findall(text)]


def _unquoted(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(_QUOTED, value) else value
