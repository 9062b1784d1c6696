"""Finds the files that the user's components read, such as starting weights, for the run's id."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from torch import nn

from regexp.config.user_code import importing_from
from regexp.datasets.data import Data
from regexp.models.modules.building import ModuleBuilder
from regexp.planning.code import own_sources
from regexp.planning.preflight import small_learner
from regexp.planning.syntax import string_literals
from regexp.stack.components import Settings, is_built_in, step_components
from regexp.stack.global_generators import forked
from regexp.training.model import is_stackable
from regexp.training.step import train_step

# These are read by compiled libraries, of whose work Python hears nothing.
NATIVE_FORMATS = (".safetensors", ".h5", ".hdf5", ".parquet", ".onnx")
SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", sysconfig.get_path("stdlib"))
LOADED_WEIGHTS = ""
"""Stands in the place of a path for the weights that a model has from elsewhere."""

_recordings: list[dict[Path, bool]] = []


def own_components(spec: Settings) -> list[Settings]:
    return [e for e in (*step_components(spec), *spec["probe"].values()) if not is_built_in(e)]


def files_read(spec: Settings, data: Data, config_dir: Path | None) -> dict[str, str]:
    """Imports the user's code afresh and takes one step. Returns a hash for each file it read."""
    with _recording() as was_written, importing_from(config_dir):
        # A failure is not for this function to report: the checks before training do that.
        with forked(), suppress(Exception):
            learner = small_learner([spec], data)
            learner.components("probe")
            train_step(learner, learner.optimizer.start(learner.parameters.flat), 0)
        named = [path.resolve() for each in own_components(spec) for path in _named_files(each)]
    paths = [
        path for path in {*was_written, *named} if not was_written.get(path) and path.is_file()
    ]
    hashes = {str(path): file_hash(path) for path in paths}
    if not is_built_in(spec["model"]) and not is_stackable(spec["model"]):
        with suppress(Exception):
            hashes[LOADED_WEIGHTS] = _loaded_weights(spec["model"], data)
    return hashes


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def have_changed(files: Mapping[str, str]) -> bool:
    paths = {Path(path): before for path, before in files.items() if path != LOADED_WEIGHTS}
    return any(not path.is_file() or file_hash(path) != before for path, before in paths.items())


def _named_files(settings: Settings) -> Iterator[Path]:
    """Yields what may be files among a component's settings, and among the strings in its code."""
    values = [
        v for value in settings.values() for v in (value if isinstance(value, list) else [value])
    ]
    names = [Path(value) for value in values if isinstance(value, str)]
    for module, source in own_sources(settings).items():
        folder = Path(getattr(sys.modules.get(module), "__file__", None) or ".").parent
        literals = [text for text in string_literals(source) if text.endswith(NATIVE_FORMATS)]
        names += [place / text for text in literals for place in (Path(), folder)]
    # Unlike their counterparts on Path, these two raise nothing for text that is no path.
    return (Path(path) for path in map(os.path.expanduser, names) if os.path.isfile(path))  # noqa: PTH113


def _loaded_weights(model: Settings, data: Data) -> str:
    """Hashes the tensors that come out the same for two seeds, however they were loaded."""
    builder = ModuleBuilder(model, data.outputs, torch.ones(2, *data.input_shape))
    first, second = (builder.constructed(seed).state_dict(keep_vars=True) for seed in (0, 1))
    digest = hashlib.sha256()
    for name, tensor in first.items():
        if nn.parameter.is_lazy(tensor):
            continue
        if torch.equal(dense := tensor.detach().to_dense(), second[name].to_dense()):
            digest.update(dense.numpy().tobytes())
    return digest.hexdigest()


@contextmanager
def _recording() -> Iterator[dict[Path, bool]]:
    """Collects the files that Python opens in the block, and whether each was written to."""
    _install_hook()
    _recordings.append({})
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


@cache
def _install_hook() -> None:
    sys.addaudithook(_note_open)  # Python offers no way to remove it again.


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _recordings or isinstance(arguments[0], int):
        return
    path, _, flags = Path(os.fsdecode(arguments[0])).resolve(), *arguments[1:]
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    is_system = any(map(path.is_relative_to, SYSTEM_FOLDERS))
    if not (is_installed or is_system or path.suffix in (".py", ".pyc")) and _asked_by_the_user():
        writes = bool(flags & (os.O_WRONLY | os.O_RDWR))
        _recordings[-1][path] = _recordings[-1].get(path, False) or writes


def _asked_by_the_user() -> bool:
    """Says whether the call is for the user's code, and not for a library's import."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        if frame.f_code.co_name == "<module>":
            return not {"site-packages", "dist-packages"} & set(
                Path(frame.f_code.co_filename).parts
            )
        if frame.f_globals.get("__name__", "").startswith("regexp."):
            return True
        frame = frame.f_back
    return False
