"""Make the Python files in a user's config folder importable."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regexp.config.composer import COMPONENT_GROUPS
from regexp.stack.components import class_named

_on_path: list[str] = []


@contextmanager
def importing_from(config_dir: Path | None) -> Iterator[None]:
    """Puts the folder on the import path, and forgets its modules so that edits take effect."""
    if config_dir is None:
        yield
        return
    root = config_dir.resolve()
    folders = [root, *(root / group for group in COMPONENT_GROUPS)]
    for name in _modules_from([*map(Path, _on_path), *folders]):
        del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry not in _on_path]
    _on_path[:] = [str(folder) for folder in folders if str(folder) not in sys.path]
    sys.path += _on_path  # They go last, so that a file named like a library cannot replace it.
    class_named.cache_clear()
    importlib.invalidate_caches()
    # Cached bytecode is judged by the second, and would miss a quick edit.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def _modules_from(folders: list[Path]) -> list[str]:
    """Returns the names of the loaded modules that were found through these folders."""
    tops = {path.stem for folder in folders for path in folder.glob("*")} - {"regexp", "__main__"}
    return [
        name
        for name, module in list(sys.modules.items())
        if (top := name.partition(".")[0]) in tops
        and (file := getattr(module, "__file__", None))
        and any(Path(file).with_suffix("").is_relative_to(folder / top) for folder in folders)
    ]
