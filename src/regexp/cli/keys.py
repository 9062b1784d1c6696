"""key=value words, for the subcommands that compose no config."""

from collections.abc import Iterable

from regexp.errors import UsageError, suggestion


def read_keys(words: Iterable[str], known: Iterable[str] | None = None) -> dict[str, str]:
    pairs = {}
    for word in words:
        key, equals, value = word.partition("=")
        key = key.lstrip("+")
        if not equals:
            raise UsageError(f"Cannot read {word}. Write key=value.")
        if known is not None and key not in known:
            raise UsageError(f"There is no key {key}. {suggestion(key, known)}")
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        pairs[key] = value[1:-1] if is_quoted else value
    return pairs


def required(keys: dict[str, str], *names: str, example: str) -> None:
    for name in (name for name in names if not keys.get(name)):
        raise UsageError(f"{name} has no value. Write, for example: {example}")
