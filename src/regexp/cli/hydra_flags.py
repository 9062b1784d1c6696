"""Hydra's flags, for the subcommands that compose a config."""

import argparse
import textwrap

from regexp.config.composer import Composer

INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def parse_flags(parser: argparse.ArgumentParser, words: list[str], keys: str) -> argparse.Namespace:
    """Flags may stand between overrides. `keys` is the help text on the command's own keys."""
    add = parser.add_argument
    add("overrides", nargs="*", metavar="key=value", help="a,b,c or range(n) makes a sweep")
    add("-m", "--multirun", action="store_true", help="optional: sweeps work without it")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="print the config and stop")
    add("-p", "--package", help="with --cfg, print only this part")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)  # --cfg always resolves
    add("-i", "--info", nargs="?", const="all", choices=INFO, help="print Hydra's information")
    add("-cd", "--config-dir", help="a folder with your own experiments and components")
    if {"-h", "--help"} & set(words):
        known, _ = parser.parse_known_args([w for w in words if w not in ("-h", "--help")])
        parser.epilog = f"{keys}\n\nconfig groups:\n{_groups(Composer(known.config_dir))}"
    return parser.parse_intermixed_args(words)


def _groups(composer: Composer) -> str:
    groups = [group for group in composer.loader.list_groups("") if group != "hydra"]
    lines = [
        f"  {'+exp' if group == 'exp' else group}: {', '.join(composer.options(group))}"
        for group in groups
        if composer.options(group)
    ]
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="      ") for line in lines)


def show_config(composer: Composer, flags: argparse.Namespace) -> bool:
    """Answers --cfg or --info, and returns whether one was given."""
    if not (flags.cfg or flags.info):
        return False
    from regexp.config.request import read_requests

    for request in read_requests(composer, flags.overrides):
        if flags.info:
            composer.show_info(flags.info, [*request.overlays, *request.launcher])
        else:
            from regexp.config.preview import preview

            print(preview(request, flags.cfg, flags.package), end="")
    return True
