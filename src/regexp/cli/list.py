"""`regexp list`."""

import argparse
from pathlib import Path

import yaml

from regexp.cli.display import print_table
from regexp.config.composer import COMPONENT_GROUPS, Composer, built_in_conf
from regexp.errors import UsageError, suggestion

GROUPS = ("exp", *(group for group in COMPONENT_GROUPS if group != "trainer"), "budget")


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.add_argument("group", nargs="?", help=f"only one of: {', '.join(GROUPS)}")
    parser.add_argument("-cd", "--config-dir", help="also list what is in this folder")
    flags = parser.parse_args(words)
    composer = Composer(flags.config_dir)
    if flags.group not in (None, *GROUPS):
        raise UsageError(f"There is no group {flags.group}. {suggestion(flags.group, GROUPS)}")
    folders = [folder for folder in (composer.config_dir, built_in_conf()) if folder]
    for group in [flags.group] if flags.group else GROUPS:
        rows = []
        for option in composer.options(group):
            paths = (folder / group / f"{option}.yaml" for folder in folders)
            rows.append((option, _description(next(filter(Path.is_file, paths)))))
        print_table([f"{'+' * (group == 'exp')}{group}=", ""], rows)
        print()


def _description(path: Path) -> str:
    """Returns an experiment's title, or a component's first comment."""
    text = path.read_text("utf-8-sig", errors="replace")
    try:
        return str(yaml.safe_load(text)["report"]["title"])
    except (yaml.YAMLError, LookupError, TypeError):
        comments = [line[2:] for line in text.splitlines() if line.startswith("# ")]
        return next((comment for comment in comments if not comment.startswith("@")), "")
