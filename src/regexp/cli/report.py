"""`regexp report`."""

import argparse

from regexp.cli.keys import read_keys
from regexp.config.composer import Composer

KEYS = "keys:\n  runs_dir=runs  style=slides|paper  footer=false  name=NAME (that folder, no page)"


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.epilog = KEYS
    parser.add_argument("keys", nargs="*", metavar="key=value")
    parser.add_argument("-cd", "--config-dir", help="a folder with your own report.yaml")
    flags = parser.parse_intermixed_args(words)
    loaded = Composer(flags.config_dir, "report").load([])
    config = {str(key): loaded[key] for key in loaded if key != "hydra"}
    config |= read_keys(flags.keys, list(config))

    from regexp.checking import checked
    from regexp.report.page.page import write_page
    from regexp.report.page.sources import Source
    from regexp.report.style import StyleName
    from regexp.store.store import Store

    store, style = Store(config["runs_dir"]), checked(StyleName, config["style"], "style")
    footer = checked(bool, config["footer"], "footer")
    if name := config["name"]:
        Source(name).write(store, style, footer)
        return print(f"Figures and tables: {store.folder(name)}")
    page = write_page(store, style, footer)
    print(
        f"The lecture: {page.own} experiments from your runs, {page.reference} from the reference "
        f"results. Other runs on the page: {page.others}."
    )
    print(*page.overview, sep="\n")
    return print(f"Page: {page.path}")
