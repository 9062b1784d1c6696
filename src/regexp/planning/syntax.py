"""Reduces Python source to what can change a result, and lists what it imports."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any


@cache
def syntax_hash(source: str) -> str:
    """Hashes the syntax tree, so that comments, layout, docstrings and messages do not count."""
    return hashlib.sha256(repr(_essence(_parsed(source))).encode()).hexdigest()


@cache
def imported_names(source: str, package: str) -> list[str]:
    """Returns every name that could be a module which the source imports, in a function too."""
    return list(_imports(_parsed(source), package))


def string_literals(source: str) -> list[str]:
    constants = (node for node in ast.walk(_parsed(source)) if isinstance(node, ast.Constant))
    return [node.value for node in constants if isinstance(node.value, str)]


@cache
def _parsed(source: str) -> ast.Module:
    return ast.parse(source)


def _essence(node: Any) -> Any:
    """Differs from `ast.dump` in leaving out empty fields, which each Python version adds to."""
    if isinstance(node, list):
        return [_essence(each) for each in node if not _is_docstring(each)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        return "Raise", _essence(node.exc.func)
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _essence(value)) for name, value in ast.iter_fields(node))
    return type(node).__name__, [field for field in fields if field[1] not in (None, [])]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else None
            origin = ".".join(filter(None, [base, node.module]))
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
