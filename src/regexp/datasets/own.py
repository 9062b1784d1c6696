"""The base of data sets that read the user's own files."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from regexp.datasets.base import Corpus, Dataset, Size, strata_of
from regexp.datasets.copies import copy_groups
from regexp.datasets.data import Examples, Fitted, RowIndex
from regexp.datasets.folds import fold_numbers, rows_of_folds
from regexp.datasets.splitting import count_of, hold_out
from regexp.errors import UsageError, suggestion
from regexp.stack.fields import Unnamed, Whole

MIN_EXAMPLES, MAX_CLASSES, MAX_NUMBERED_CLASSES = 10, 1000, 20
MAX_LISTED = 10
SPARE_GROUPS = 3
"""A test split leaves this many groups, however small they are, so that the rest can be folded."""

Task = Literal["auto", "classification", "regression"]


@dataclass(frozen=True, eq=False)
class Labeled:
    """What a file holds. Targets are class names, or numbers [example, output]."""

    x: np.ndarray
    targets: np.ndarray
    notes: tuple[str, ...] = ()
    val: "Labeled | None" = None
    """The validation split that came with these training examples."""
    names: np.ndarray | None = None
    """What the user calls each example. By default that is its position."""
    groups: np.ndarray | None = None
    """Whom each example is about, as text, which is empty where that is unknown."""
    times: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray) -> "Labeled":
        arrays = {key: each for key, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **{key: array[rows] for key, array in arrays.items()})

    def noting(self, note: str) -> "Labeled":
        return replace(self, notes=(*self.notes, note))


@dataclass(frozen=True, eq=False)
class Found:
    """What the user's files hold, whatever the seed."""

    splits: dict[str, Examples]
    classes: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class OwnData(Dataset):
    path: Annotated[str, Unnamed]
    test_path: Annotated[str | None, Unnamed] = None
    test_size: Size = 0.2
    """How much to set aside for testing, if no test set is given."""
    test_folds: Annotated[int, Field(ge=2)] | None = None
    test_fold: Whole = 0
    """With `test_folds`, which of them is the test set, in place of `test_size`."""

    @abstractmethod
    def read(self) -> tuple[Labeled, Labeled | None]:
        """Returns the examples, and those of a separate test set.

        Seeds and folds share the work on them if it returns the same objects each time.
        """

    def corpus(self) -> Corpus:
        found = _examined(*self.read(), self.path, hasattr(self, "task"))
        pool, test, val = found.splits["train"], found.splits.get("test"), found.splits.get("val")
        test_count = count_of(1 / self.test_folds if self.test_folds else self.test_size, len(pool))
        if self.test_folds:
            pool, test = self._with_test_fold(found, self.test_folds)
        elif test is None:
            pool, test = _with_test_split(found, test_count, self.seed)
        notes = (*found.notes, _summary(found, test_count))
        if val is not None and (self.folds or not self.val_size):
            key = "dataset.folds" if self.folds else "dataset.val_size=0"
            notes += (f"With {key}, the given validation split joins the training examples.",)
            pool, val = pool + val, None
        return Corpus(pool, test, found.classes, notes=notes, val=val)

    def _with_test_fold(self, found: Found, folds: int) -> tuple[Examples, Examples]:
        if len(found.splits) > 1 or self.test_fold >= folds:
            raise UsageError(
                "dataset.test_folds needs data with no given validation or test set, and a "
                "dataset.test_fold below it. Folds count from 0."
            )
        examples, numbers = found.splits["train"], _fold_numbers(found, folds, self.seed)
        pool, test = rows_of_folds(numbers, examples.rows, [self.test_fold])
        return examples[pool], examples[test]


@lru_cache(maxsize=2)
def _examined(main: Labeled, test: Labeled | None, path: str, has_task: bool) -> Found:
    """Numbers the classes, and finds the copies."""
    if len(main.x) < MIN_EXAMPLES:
        raise UsageError(
            f"{path} has {len(main.x)} usable examples. It takes {MIN_EXAMPLES} or more "
            "to train, validate and test."
        )
    classes, class_notes = _classes(main.targets, path, has_task)
    given = {
        name: each for name, each in [("train", main), ("val", main.val), ("test", test)] if each
    }
    splits = {name: _examples(each, classes, name) for name, each in given.items()}
    copies, starts = copy_groups(list(splits.values())), np.cumsum(list(map(len, splits.values())))
    notes = [note for each in given.values() for note in each.notes] + class_notes
    if main.times is not None:  # A row that recurs later is just what the model will meet.
        copies = np.arange(len(copies))
    notes += _notes_on_copies(dict(zip(splits, np.split(copies, starts[:-1]), strict=True)))
    groups = np.split(_joined_groups(copies, list(given.values())), starts[:-1])
    for (name, each), numbers in zip(given.items(), groups, strict=True):
        names = np.arange(len(each.x)) if each.names is None else each.names
        splits[name] = replace(splits[name], index=RowIndex(names, numbers, each.times))
    return Found(splits, classes, tuple(notes))


def _joined_groups(copies: np.ndarray, splits: Sequence[Labeled]) -> np.ndarray:
    """Numbers the groups of rows that are linked, as copies or by a subject."""
    if all(each.groups is None for each in splits):
        return copies
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    parts = [np.full(len(e.x), "", object) if e.groups is None else e.groups for e in splits]
    subjects = np.concatenate(parts)
    known, nodes = subjects != "", copies.max() + 1 + len(copies)
    links = copies[known], copies.max() + 1 + pd.factorize(subjects[known])[0]
    graph = coo_array((np.ones(known.sum()), links), shape=(nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1][copies])


def _classes(targets: np.ndarray, path: str, has_task: bool) -> tuple[tuple[str, ...], list[str]]:
    """Returns the names of the classes in order, and notes on any that have one example."""
    if (targets == targets[0]).all():
        raise UsageError(f"Every example in {path} has the same target. Choose another.")
    if targets.ndim == 2:
        return (), []
    counts = Counter(targets.tolist())
    if len(counts) > min(MAX_CLASSES, len(targets) / 2):
        remedy = ", or for numbers add dataset.task=regression" * has_task
        raise UsageError(
            f"The target has {len(counts):,} different values in {len(targets):,} examples, too "
            f"many for classes. Choose another{remedy}."
        )
    classes = sorted(counts, key=lambda name: (len(name) * name.isdigit(), name.casefold(), name))
    lone = [name for name in classes if counts[name] == 1]
    return (*classes,), [f"The class '{name}' has one example only." for name in lone]


def _examples(labeled: Labeled, classes: tuple[str, ...], split: str) -> Examples:
    if not classes:
        return Examples(labeled.x, labeled.targets)
    if unknown := set(labeled.targets.tolist()) - set(classes):
        raise UsageError(
            f"The {'validation' if split == 'val' else split} set has the class '{min(unknown)}', "
            f"which the training set lacks. {suggestion(min(unknown), classes)}"
        )
    number = {name: index for index, name in enumerate(classes)}
    return Examples(labeled.x, np.array([number[name] for name in labeled.targets], np.int64))


@lru_cache(maxsize=1)
def _with_test_split(found: Found, count: int, seed: int) -> tuple[Examples, Examples]:
    """Returns the pool, and a test split of about `count` rows."""
    examples = found.splits["train"]
    if count > len(examples) - 2:
        raise UsageError(
            f"Testing on {count:,} of {len(examples):,} examples leaves too few to train on. "
            "Lower dataset.test_size."
        )
    # A copy of a validation example would test on what the settings were chosen by.
    of_val = found.splits["val"].rows.groups if "val" in found.splits else np.arange(0)
    is_taken = np.isin(examples.rows.groups, of_val)
    free, strata = np.flatnonzero(~is_taken), strata_of(examples, found.classes)
    generator = np.random.default_rng([seed, 4])
    rest, test = hold_out(strata[free], generator, count, examples.rows[free], SPARE_GROUPS)
    return examples[np.union1d(free[rest], np.flatnonzero(is_taken))], examples[np.sort(free[test])]


@lru_cache(maxsize=1)
def _fold_numbers(found: Found, folds: int, seed: int) -> np.ndarray:
    examples = found.splits["train"]
    return fold_numbers(strata_of(examples, found.classes), examples.rows, folds, seed)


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
    index = found.splits["train"].rows
    are_tied = index.shared_groups is not None or index.times is not None
    about = "about " if is_cut and are_tied else ""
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
        if found.exists():
            raise UsageError(f"{key}: {path} is no {kind}. Give a {kind} there.")
        hint = suggestion(found.name, (each.name for each in found.parent.glob("*")))
        raise UsageError(f"{key}: there is no {kind} {path}. {hint if '?' in hint else ''}".strip())
    if max_bytes and found.stat().st_size > max_bytes:
        raise UsageError(
            f"{path} is over the limit of {max_bytes / 1e6:,.0f} MB. Use a sample of it."
        )
    return found


def version_of(path: Path) -> tuple[int, ...]:
    """Returns a value that changes when the file does, as a key for caching what was read."""
    status = path.stat()
    # Files from one archive often share their size and their time of modification.
    return status.st_mtime_ns, status.st_size, status.st_ino, status.st_ctime_ns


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
