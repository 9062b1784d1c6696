"""The base of data sets that read the user's own files."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from regexp.datasets.base import Corpus, Dataset, Size
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.splitting import count_of, stratified_order
from regexp.errors import UsageError, suggestion
from regexp.stack.fields import Unnamed

MIN_EXAMPLES, MAX_CLASSES, MAX_NUMBERED_CLASSES = 10, 1000, 20

Task = Literal["auto", "classification", "regression"]


@dataclass(frozen=True)
class Labelled:
    """What a file holds. Targets are class names, or numbers [example, output]."""

    x: np.ndarray
    targets: np.ndarray
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class OwnData(Dataset):
    path: Annotated[str, Unnamed]
    test_path: Annotated[str | None, Unnamed] = None
    test_size: Size = 0.2
    """What to set aside if there is no test file."""

    @abstractmethod
    def read(self) -> tuple[Labelled, Labelled | None]:
        """The examples, and those of a separate test set."""

    def corpus(self) -> Corpus:
        main, given_test = self.read()
        if len(main.x) < MIN_EXAMPLES:
            raise UsageError(
                f"{self.path} has {len(main.x)} usable examples. It takes {MIN_EXAMPLES} or more "
                "to train, validate and test."
            )
        classes, notes = self._classes(main)
        pool = _examples(main, classes)
        if given_test:
            if unknown := set(given_test.targets.tolist() if classes else ()) - set(classes):
                raise UsageError(
                    f"The test set has the class '{min(unknown)}', which {self.path} lacks. "
                    f"{suggestion(min(unknown), classes)}"
                )
            test, notes = _examples(given_test, classes), (*notes, *given_test.notes)
        else:
            strata = pool.y if classes else np.zeros(len(pool), int)
            order = stratified_order(strata, np.random.default_rng([self.seed, 4]))
            test_rows, rest = np.split(order, [count_of(self.test_size, len(order))])
            pool, test = pool[np.sort(rest)], pool[np.sort(test_rows)]
        return Corpus(pool, test, classes, notes=(*main.notes, *notes))

    def _classes(self, main: Labelled) -> tuple[tuple[str, ...], tuple[str, ...]]:
        is_regression = main.targets.ndim == 2
        counts: Counter[Any] = Counter(
            map(tuple, main.targets) if is_regression else main.targets.tolist()
        )
        if len(counts) < 2:
            raise UsageError(f"Every example in {self.path} has the same target. Choose another.")
        if is_regression:
            return (), ()
        if len(counts) > min(MAX_CLASSES, len(main.x) / 2):
            raise UsageError(
                f"The target has {len(counts):,} different values in {len(main.x):,} examples, too "
                "many for classes. Choose another, or for numbers add dataset.task=regression."
            )
        classes = tuple(
            sorted(counts, key=lambda name: (len(name) * name.isdigit(), name.casefold(), name))
        )
        lone = [name for name in classes if counts[name] == 1]
        return classes, tuple(f"The class '{n}' has one example, kept for training." for n in lone)


def _examples(labelled: Labelled, classes: tuple[str, ...]) -> Examples:
    if not classes:
        return Examples(labelled.x, labelled.targets)
    number = {name: index for index, name in enumerate(classes)}
    return Examples(labelled.x, np.array([number[name] for name in labelled.targets], int))


def existing(path: str, key: str, max_bytes: int | None = None) -> Path:
    """`max_bytes` is for a file; without it, the path must be a folder."""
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
    """Changes when the file does, so that a cached reading of it is not used."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def numbers_are_classes(values: np.ndarray, task: Task) -> bool:
    if task != "auto":
        return task == "classification"
    distinct = np.unique(values)
    is_few = len(distinct) <= min(MAX_NUMBERED_CLASSES, max(2, len(values) / 5))
    return is_few and bool((distinct == distinct.round()).all())


def class_names(values: np.ndarray) -> np.ndarray:
    return np.array([f"{value:z.15g}" for value in values], dtype=object)


def task_note(target: str, has_classes: bool) -> str:
    taken, other = ("classes", "regression") if has_classes else ("a quantity", "classification")
    return f"{target} is taken as {taken}; if not, add dataset.task={other}."


def target_statistics(train: Examples) -> Fitted:
    """A regression is trained, and its loss measured, on targets of mean 0 and deviation 1."""
    if train.y.ndim == 1:
        return {}
    deviation = train.y.std(0)
    return {"y_mean": train.y.mean(0).tolist(), "y_std": np.where(deviation, deviation, 1).tolist()}
