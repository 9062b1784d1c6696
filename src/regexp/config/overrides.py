"""Hydra's override grammar, which command lines and experiments' sweeps share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from itertools import islice
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser, create_functions
from hydra.core.override_parser.types import ChoiceSweep, Transformer
from hydra.errors import HydraException

from regexp.errors import UsageError
from regexp.quoting import quoted

MAX_RUNS = 100_000


class Origin(IntEnum):
    """Where an override comes from. A later origin wins."""

    GRID = 1
    ARM = 2
    BUDGET_DEFAULT = 3
    BUDGET = 4
    CONDITION = 5
    COMMAND = 6


@dataclass(frozen=True)
class Override:
    key: str
    values: tuple[Any, ...]
    origin: Origin
    text: str
    swept: bool = False
    adds: bool = False
    deletes: bool = False


def logspace(start: int | float, stop: int | float, count: int) -> ChoiceSweep:
    """Sweeps `count` values from `start` to `stop` in equal ratios, rounded to three digits."""
    if min(start, stop) <= 0 or not 2 <= count <= MAX_RUNS:
        raise ValueError("give two positive ends and a count, as in logspace(1e-6,1e-2,9)")
    values = (start * (stop / start) ** (index / (count - 1)) for index in range(count))
    return ChoiceSweep(list=[float(f"{value:.3g}") for value in values])


@cache
def _functions() -> Any:
    functions = create_functions()
    functions.register("logspace", logspace)
    return functions


def parse(lines: Iterable[str], origin: Origin, loader: ConfigLoader) -> list[Override]:
    parser = OverridesParser(_functions(), loader)
    return [flat for line in lines for flat in _flatten(_parse(line, origin, parser))]


def _parse(line: str, origin: Origin, parser: OverridesParser) -> Override:
    try:
        [parsed] = parser.parse_overrides([_with_quoted_text(line)])
        swept = parsed.is_sweep_override()
        values: Iterator[Any] = (
            parsed.sweep_iterator(Transformer.identity) if swept else iter([parsed.value()])
        )
        listed = tuple(_plain(parsed._convert_value(v)) for v in islice(values, MAX_RUNS + 1))
    except (HydraException, ValueError, ArithmeticError, RecursionError) as error:
        detail = str(error).split("\nSee https")[0].splitlines()[-1].strip()
        is_telling = len(detail) > 1 and not detail.startswith("Available")
        raise UsageError(
            f"Cannot read the override {line}" + (f" ({detail})" if is_telling else "") + ". "
            "Write key=value, key=a,b,c or 'key=[a,b]', and put other punctuation in quotes, as in "
            """'key=["a (b)"]'."""
        ) from None
    if not listed:
        raise UsageError(f"{line} has no values. Give it at least one.")
    key = parsed.get_key_element().lstrip("+~")
    return Override(key, listed, origin, line, swept, parsed.is_add(), parsed.is_delete())


def _with_quoted_text(line: str) -> str:
    """Quotes a path or a name, since Hydra takes accents and brackets only inside quotes."""
    key, _, value = line.partition("=")
    is_text = key.endswith(("path", "target", "_dir", "name", "sheet", ".group", ".time"))
    if is_text and value not in ("", "null") and value[0] not in "'\"[" and "${" not in value:
        values = value.split(",") if key == "model.name" else [value]  # Networks may be swept.
        return f"{key}={','.join(map(quoted, values))}"
    return line


def _plain(value: Any) -> Any:
    """Removes the rounding errors of a float range, which would reach labels and ids."""
    return float(f"{value:.15g}") if isinstance(value, float) else value


def _flatten(override: Override) -> Iterator[Override]:
    """Turns key={a: 1} into key.a=1."""
    value = override.values[0]
    if override.swept or not isinstance(value, dict) or not value:
        yield override
        return
    for key, inner in value.items():
        yield from _flatten(replace(override, key=f"{override.key}.{key}", values=(inner,)))
