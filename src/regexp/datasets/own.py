"""The base of data sets that read the user's own files."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from regexp.datasets.base import Corpus, Dataset, Size, strata_of
from regexp.datasets.copies import copy_groups
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.splitting import count_of, partition
from regexp.errors import UsageError, suggestion
from regexp.stack.fields import Unnamed

MIN_EXAMPLES, MAX_CLASSES, MAX_NUMBERED_CLASSES = 10, 1000, 20
MAX_LISTED = 10

Task = Literal["auto", "classification", "regression"]


@dataclass(frozen=True, eq=False)
class Labelled:
    """What a file holds. Targets are class names, or numbers [example, output]."""

    x: np.ndarray
    targets: np.ndarray
    notes: tuple[str, ...] = ()
    val: "Labelled | None" = None
    """The validation split that came with these training examples."""


@dataclass(frozen=True, eq=False)
class Found:
    """What the user's files hold, whatever the seed: splits by name, and their groups of copies."""

    splits: dict[str, Examples]
    groups: dict[str, np.ndarray]
    classes: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class OwnData(Dataset):
    path: Annotated[str, Unnamed]
    test_path: Annotated[str | None, Unnamed] = None
    test_size: Size = 0.2
    """How much to set aside for testing, if no test set is given."""

    @abstractmethod
    def read(self) -> tuple[Labelled, Labelled | None]:
        """Returns the examples, and those of a separate test set.

        Seeds and folds share the work on them if it returns the same objects each time.
        """

    def corpus(self) -> Corpus:
        found = _examined(*self.read(), self.path)
        test_count = count_of(self.test_size, len(found.splits["train"]))
        pool, groups, test = _with_test_split(found, test_count, self.seed)
        val, notes = found.splits.get("val"), (*found.notes, _summary(found, test_count))
        if val is not None and (self.folds or not self.val_size):
            key = "dataset.folds" if self.folds else "dataset.val_size=0"
            notes += (f"With {key}, the given validation split joins the training examples.",)
            pool = Examples(np.concatenate([pool.x, val.x]), np.concatenate([pool.y, val.y]))
            groups, val = np.concatenate([groups, found.groups["val"]]), None
        return Corpus(pool, test, found.classes, notes=notes, val=val, groups=_if_any(groups))


@lru_cache(maxsize=2)
def _examined(main: Labelled, test: Labelled | None, path: str) -> Found:
    """Numbers the classes, and finds the copies."""
    if len(main.x) < MIN_EXAMPLES:
        raise UsageError(
            f"{path} has {len(main.x)} usable examples. It takes {MIN_EXAMPLES} or more "
            "to train, validate and test."
        )
    classes, class_notes = _classes(main.targets, path)
    given = {
        name: each for name, each in [("train", main), ("val", main.val), ("test", test)] if each
    }
    splits = {name: _examples(each, classes, name) for name, each in given.items()}
    starts = np.cumsum([len(split) for split in splits.values()])[:-1]
    groups = dict(zip(splits, np.split(copy_groups(list(splits.values())), starts), strict=True))
    file_notes = [note for each in given.values() for note in each.notes]
    return Found(splits, groups, classes, (*file_notes, *class_notes, *_notes_on_copies(groups)))


def _classes(targets: np.ndarray, path: str) -> tuple[tuple[str, ...], list[str]]:
    """Returns the names of the classes in order, and notes on any that have one example."""
    if (targets == targets[0]).all():
        raise UsageError(f"Every example in {path} has the same target. Choose another.")
    if targets.ndim == 2:
        return (), []
    counts = Counter(targets.tolist())
    if len(counts) > min(MAX_CLASSES, len(targets) / 2):
        raise UsageError(
            f"The target has {len(counts):,} different values in {len(targets):,} examples, too "
            "many for classes. Choose another, or for numbers add dataset.task=regression."
        )
    classes = sorted(counts, key=lambda name: (len(name) * name.isdigit(), name.casefold(), name))
    lone = [name for name in classes if counts[name] == 1]
    return (*classes,), [f"The class '{name}' has one example, kept for training." for name in lone]


def _examples(labelled: Labelled, classes: tuple[str, ...], split: str) -> Examples:
    if not classes:
        return Examples(labelled.x, labelled.targets)
    if unknown := set(labelled.targets.tolist()) - set(classes):
        raise UsageError(
            f"The {'validation' if split == 'val' else split} set has the class '{min(unknown)}', "
            f"which the training set lacks. {suggestion(min(unknown), classes)}"
        )
    number = {name: index for index, name in enumerate(classes)}
    return Examples(labelled.x, np.array([number[name] for name in labelled.targets], np.int64))


@lru_cache(maxsize=1)
def _with_test_split(found: Found, count: int, seed: int) -> tuple[Examples, np.ndarray, Examples]:
    """Returns the pool, its groups and the test split, which is `count` rows unless it is given."""
    examples, groups = found.splits["train"], found.groups["train"]
    if "test" in found.splits:
        return examples, groups, found.splits["test"]
    if count > len(examples) - 2:
        raise UsageError(
            f"Testing on {count:,} of {len(examples):,} examples leaves too few to train on. "
            "Lower dataset.test_size."
        )
    # A copy of a validation example would test on what the settings were chosen by.
    free = np.flatnonzero(~np.isin(groups, found.groups.get("val", [])))
    strata, generator = strata_of(examples, found.classes), np.random.default_rng([seed, 4])
    is_test = np.zeros(len(examples), bool)
    is_test[free[partition(strata[free], generator, [count], _if_any(groups[free]))[0]]] = True
    return examples[~is_test], groups[~is_test], examples[is_test]


def _if_any(groups: np.ndarray) -> np.ndarray | None:
    """Returns None if every row is a group of its own."""
    return groups if len(np.unique(groups)) < len(groups) else None


def _notes_on_copies(groups: dict[str, np.ndarray]) -> list[str]:
    train, notes = groups["train"], []
    if copies := len(train) - len(np.unique(train)):
        notes.append(
            f"{copies:,} of the {len(train):,} examples are copies of others. An example and its "
            "copies stay on one side of every split."
        )
    for split, name in (("val", "validation"), ("test", "test")):
        if split in groups and (repeats := np.isin(groups[split], train).sum()):
            notes.append(
                f"{repeats:,} of the {len(groups[split]):,} given {name} examples repeat the "
                f"training set, so the {name} error may be too low."
            )
    return notes


def _summary(found: Found, test_count: int) -> str:
    """Gives the classes and the sizes of the splits, in words that no seed or fold changes."""
    sizes = {name: len(split) for name, split in found.splits.items()}
    is_cut = "test" not in sizes
    about = "about " if is_cut and _if_any(found.groups["train"]) is not None else ""
    train = f"{about}{sizes['train'] - test_count * is_cut:,} to train"
    val = f"on, {sizes['val']:,} given to validate on" if "val" in sizes else "and validate on"
    test = f"{about}{test_count:,} set aside" if is_cut else f"{sizes['test']:,} given"
    task = "a regression"
    if found.classes:
        task = f"{len(found.classes):,} classes ({listed(found.classes)})"
    return (
        f"Found {task} with {sum(sizes.values()):,} examples: {train} {val}, and {test} to test on."
    )


def listed(names: Sequence[str]) -> str:
    """Joins the first few names with commas, and counts the rest."""
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def existing(path: str, key: str, max_bytes: int | None = None) -> Path:
    """Checks that `path` is a file of at most `max_bytes`, or without that limit a folder."""
    found, kind = Path(path).expanduser(), "file" if max_bytes else "folder"
    if not (found.is_file() if max_bytes else found.is_dir()):
        hint = suggestion(found.name, (each.name for each in found.parent.glob("*")))
        raise UsageError(f"{key}: there is no {kind} {path}. {hint if '?' in hint else ''}".strip())
    if max_bytes and found.stat().st_size > max_bytes:
        raise UsageError(
            f"{path} is over the limit of {max_bytes / 1e6:,.0f} MB. Use a sample of it."
        )
    return found


def version_of(path: Path) -> tuple[int, int]:
    """Returns a value that changes when the file does, as a key for caching what was read."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def numbers_are_classes(values: np.ndarray, task: Task) -> bool:
    if task != "auto":
        return task == "classification"
    distinct = np.unique(values)
    is_few = len(distinct) <= min(MAX_NUMBERED_CLASSES, max(2, len(values) / 5))
    return is_few and bool((distinct == distinct.round()).all())


def class_names(values: np.ndarray) -> np.ndarray:
    """Writes numbers as the names of classes, so that 1.0 and 1 are both the class `1`."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([f"{value:z.15g}" for value in distinct.tolist()], dtype=object)[places]


def task_note(target: str, has_classes: bool) -> str:
    taken, other = ("classes", "regression") if has_classes else ("a quantity", "classification")
    return f"{target} is taken as {taken}; if not, add dataset.task={other}."


def target_statistics(train: Examples) -> Fitted:
    """Returns what gives a regression's targets mean 0 and standard deviation 1."""
    if train.y.ndim == 1:
        return {}
    deviation = train.y.std(0)
    return {"y_mean": train.y.mean(0).tolist(), "y_std": np.where(deviation, deviation, 1).tolist()}
