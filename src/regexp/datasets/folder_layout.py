"""Works out which folders of images are splits, which are classes, and which only wrap others."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regexp.datasets.own import listed
from regexp.datasets.split_names import Split, parse_name, parse_names
from regexp.errors import UsageError

Layout = dict[Split, list[tuple[Path, str]]]
"""The images of each split, with their classes."""

ANNOTATIONS = ("masks", "annotations", "labels", "segmentations")
"""Beside a folder `images`, these hold pictures about the examples, and no examples."""
NO_CLASSES = ("unlabeled", "unlabelled", "val", "validation")


@dataclass
class Folder:
    """A folder that has images somewhere below it."""

    path: Path
    images: list[Path] = field(default_factory=list)
    """The images at any depth."""
    inner: dict[str, "Folder"] = field(default_factory=dict)

    @property
    def split(self) -> Split | None:
        return parse_name(self.path.name)[0]

    @property
    def is_named_as_split(self) -> bool:
        """Whether the name can only mean a split, unlike `test_tube` or `bullet_train`."""
        split, other_words = parse_name(self.path.name)
        return bool(split) and other_words in ("", "data", "dataset", "images", "imgs", "seg")

    def splits(self) -> list[tuple["Folder", Split]]:
        """Returns the inner folders whose names mention a split, each with that split."""
        parsed = parse_names(self.inner)
        return [(self.inner[name], split) for name, (split, _) in parsed.items() if split]

    def __iter__(self) -> Iterator["Folder"]:
        return iter(self.inner.values())


def find_layout(root: Path, images: Sequence[Path]) -> Layout:
    """Finds the splits and the classes. An image that is in neither is not in the result."""
    top = _holder_of_splits(_tree(root, images))
    layout: Layout = defaultdict(list)
    if _has_splits(top):
        for folder, split in sorted(top.splits(), key=lambda each: each[1] != "train"):
            layout[split] += _labelled(folder, {name for _, name in layout["train"]})
    elif _has_splits_in_each_class(top):
        for folder in top:
            for inner, split in folder.splits():
                layout[split] += [(path, folder.path.name) for path in inner.images]
    else:
        classes = {each.path.name: each for each in top if not _is_beside_classes(each, top)}
        _check_are_classes(root, list(classes.values()))
        layout["train"] = [(path, name) for name in classes for path in classes[name].images]
        for folder, split in top.splits():
            if folder.path.name not in classes:
                layout[split] += _labelled(folder, classes)
    return {split: found for split, found in layout.items() if found}


def find_test_images(root: Path, images: Sequence[Path], classes: Collection[str]) -> Layout:
    """Finds the classes of a separate test folder, which may itself hold splits."""
    top = _unwrapped(_tree(root, images), classes)
    chosen = [f for f in top if f.split == "test" and f.path.name not in classes] or [top]
    if not (found := [each for folder in chosen for each in _labelled(folder, classes)]):
        raise UsageError(
            f"dataset.test_path: {root} has no folders of images named as the classes are "
            f"({listed(sorted(classes))}). Make those, or leave the key out."
        )
    return {"test": found}


def notes_on_shared_folders(layout: Layout) -> list[str]:
    """Points out classes that all hold the same folders, since those may be the true classes."""
    inner = defaultdict(set)
    for path, name in layout["train"]:
        inner[name].add(path.parent.name)
    first, *others = inner.values()
    if len(first) < 2 or not others or any(each != first for each in others):
        return []
    return [
        f"Every class holds the folders {listed(sorted(first))}. If those are the classes, name "
        "the outer folders train, val and test, or give one of them as dataset.path."
    ]


def _tree(root: Path, images: Sequence[Path]) -> Folder:
    images = _without_annotations(root, images)
    top = Folder(root, images)
    for image in images:
        folder = top
        for name in image.relative_to(root).parts[:-1]:
            if name not in folder.inner:
                folder.inner[name] = Folder(folder.path / name)
            folder = folder.inner[name]
            folder.images.append(image)
    return top


def _without_annotations(root: Path, images: Sequence[Path]) -> list[Path]:
    parents = {image.parent for image in images}
    folders = {each for parent in parents for each in (parent, *parent.parents)}
    holders = {each.parent for each in folders if each.name.lower() == "images"}
    holders = {each for each in holders if each.is_relative_to(root)}
    left_out = {f for f in folders if f.parent in holders and f.name.lower() in ANNOTATIONS}
    kept = {each for each in parents if left_out.isdisjoint((each, *each.parents))}
    return [image for image in images if image.parent in kept]


def _unwrapped(folder: Folder, classes: Collection[str] = ()) -> Folder:
    """Descends through folders that hold nothing but one more, as unpacked archives do."""
    while len(folder.inner) == 1:
        (only,) = folder
        if not only.inner or only.path.name in classes:
            break
        folder = only
    return folder


def _holder_of_splits(folder: Folder) -> Folder:
    """Returns the folder that holds the splits, or failing that the one that holds the classes."""
    folder = _unwrapped(folder)
    if _has_splits(folder):
        return folder
    holders = [each for inner in folder if _has_splits(each := _unwrapped(inner))]
    if len(holders) > 1:
        raise UsageError(
            f"{folder.path} holds several data sets: {listed([str(f.path) for f in holders])}. "
            "Give one of them as dataset.path."
        )
    return holders[0] if holders else folder


def _has_splits(folder: Folder) -> bool:
    """Says whether a training folder here holds classes. A class may be named `train` too."""
    nested = [each for each in folder if each.split and each.inner]
    return any(
        each.split == "train"
        and len(_unwrapped(each).inner) > 1
        and (each.is_named_as_split or len(nested) > 1 or all(other.split for other in folder))
        for each in nested
    )


def _has_splits_in_each_class(top: Folder) -> bool:
    inner = [each for folder in top for each in folder]
    has_training = any(each.split == "train" for each in inner)
    return has_training and all(f.inner for f in top) and all(each.split for each in inner)


def _is_beside_classes(folder: Folder, top: Folder) -> bool:
    """Says whether a folder among the classes is a split, has no labels, or copies them all."""
    if folder.inner and folder.inner.keys() <= top.inner.keys():
        is_copy = len(folder.inner) > 1 and not any(top.inner[name].inner for name in folder.inner)
        return bool(folder.split) or is_copy
    # With only one other folder, as in `test` and `control`, this one must be a class.
    others = [each for each in top if each.split in (None, "train")]
    is_test = folder.split == "test" and folder.is_named_as_split
    is_no_class = is_test or folder.path.name.lower() in NO_CLASSES
    return is_no_class and len([each for each in others if each is not folder]) > 1


def _labelled(folder: Folder, classes: Collection[str]) -> list[tuple[Path, str]]:
    """Returns the images in a split's class folders. One folder such as `unknown` is no class."""
    folder = _unwrapped(folder, classes)
    spelling = {name.casefold(): name for name in classes}
    names = [n if n in classes else spelling.get(n.casefold(), n) for n in folder.inner]
    if len(names) == 1 and names[0] not in classes:
        return []
    return [(path, name) for name, each in zip(names, folder, strict=True) for path in each.images]


def _check_are_classes(root: Path, folders: Sequence[Folder]) -> None:
    if not folders:
        raise UsageError(
            f"{root} has no folders of images. Make one for each class, with files in a format "
            "such as JPEG, PNG or TIFF."
        )
    named = {folder.split for folder in folders if folder.is_named_as_split}
    if len(named) > 1 or all(folder.split for folder in folders):
        raise UsageError(
            f"The folders in {root} ({listed([f.path.name for f in folders])}) are named as "
            "splits, but no training folder has classes. Put each split's images in a folder for "
            "each class, such as train/cat and train/dog."
        )
