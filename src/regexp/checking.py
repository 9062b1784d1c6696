"""Check a value against a type, and say what is wrong in the user's terms."""

import typing
from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from regexp.errors import UsageError, suggestion
from regexp.quoting import as_override


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    lenient = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    try:
        return TypeAdapter(kind, config=lenient)
    except PydanticUserError:  # A dataclass brings its own config.
        return TypeAdapter(kind)


def checked(kind: Any, value: Any, key: str) -> Any:
    """Returns `value` coerced to `kind`, so that 1 and 1.0 name the same run."""
    try:
        result = _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise UsageError(_explain(kind, key, error.errors()[0])) from None
    if isinstance(value, bool) and not isinstance(result, bool):
        raise UsageError(f"{key} cannot be {str(value).lower()}: it is not a switch.")
    return result


def _explain(kind: Any, key: str, problem: Any) -> str:
    is_record = isinstance(problem["loc"][:1] and problem["loc"][0], str) and _has_keys(kind)
    place = ".".join([key, *map(str, problem["loc"])]) if is_record else key
    if problem["type"] == "unexpected_keyword_argument":
        return f"There is no key {place}. {suggestion(str(problem['loc'][-1]), _keys(kind))}"
    if problem["type"] == "missing":
        return f"{place} is missing. Give it a value."
    reason = problem["msg"].replace("Input should", "it should").replace("Value error, ", "")
    if problem["type"] in ("sequence_str", "is_instance_of", "list_type"):
        reason = f"it should be a list, as in {as_override(place, [problem['input']])}"
    elif not is_record and (described := next(_descriptions(kind), None)):
        reason = f"it should be {described}"
    return f"{place} cannot be {problem['input']!r}: {reason[0].lower()}{reason[1:]}."


def _parts(kind: Any) -> Iterator[Any]:
    yield kind
    for part in typing.get_args(kind):
        yield from _parts(part)


def _has_keys(kind: Any) -> bool:
    return any(hasattr(part, "__dataclass_fields__") for part in _parts(kind))


def _keys(kind: Any) -> Iterator[str]:
    for part in _parts(kind):
        for name, field in getattr(part, "__dataclass_fields__", {}).items():
            yield name
            yield from _keys(field.type)


def _descriptions(kind: Any) -> Iterator[str]:
    return (p.description for p in _parts(kind) if isinstance(p, FieldInfo) and p.description)
