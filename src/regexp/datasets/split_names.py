"""Recognizes the names that people give to the splits of a data set."""

import re
from collections.abc import Iterable
from typing import Literal

Split = Literal["train", "val", "test"]

SPLITS: dict[str, Split] = {
    **dict.fromkeys(["train", "training", "trn", "trainval"], "train"),
    **dict.fromkeys(["val", "vali", "valid", "validation", "validate", "dev"], "val"),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "eval", "evaluation"], "test"),
}
SHORT = re.compile(r"([xy])[_ -]?(tr|va|te)")
"""Two letters name a split only after x or y, as in `Xtr`, since a class may be named `TR`."""
SHORT_SPLITS: dict[str, Split] = {"tr": "train", "va": "val", "te": "test"}
# These may be joined to a split's name with nothing between, as in `xtrain` or `testset`.
JOINED = "x|y|dataset|data|set|split|images?|imgs?|labels?"


def parse_names(names: Iterable[str]) -> dict[str, tuple[Split | None, str]]:
    """Parses names that stand side by side. Beside a test split, `eval` means validation."""
    parsed = {name: parse_name(name) for name in names}
    tests = [name for name, (split, _) in parsed.items() if split == "test"]
    evaluations = [name for name in tests if "eval" in name.lower()]
    if len(evaluations) < len(tests):
        parsed |= {name: ("val", parsed[name][1]) for name in evaluations}
    return parsed


def parse_name(name: str) -> tuple[Split | None, str]:
    """Returns the split that a name mentions, and its other words.

    For example, `train_set_x` and `trainX` both give ("train", "x").
    """
    if short := SHORT.fullmatch(name.lower()):
        return SHORT_SPLITS[short[2]], short[1]
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]+", spaced):
        joined = re.fullmatch(f"({JOINED})?({'|'.join(SPLITS)})({JOINED})?", word)
        words += filter(None, joined.groups()) if joined else [word]
    splits = {SPLITS[word] for word in words if word in SPLITS}
    if splits == {"train", "val"}:
        splits = {"train"}
    others = [word for word in words if word not in (*SPLITS, "set", "split")]
    return splits.pop() if len(splits) == 1 else None, " ".join(others)
