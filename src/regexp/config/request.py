"""What one command asks for: an experiment, a budget, where it goes, and overrides of its runs."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Annotated, Any

from pydantic import ConfigDict, Field, with_config

from regexp.checking import checked
from regexp.config.composer import COMPONENT_GROUPS, Composer, Config
from regexp.config.overrides import Origin, Override, parse
from regexp.errors import UsageError
from regexp.quoting import overrides_in
from regexp.report.style import StyleName
from regexp.store.store import RESERVED_NAMES, Store

RUN_KEYS = ("seed", "arms", *COMPONENT_GROUPS)
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)

Name = Annotated[
    str,
    Field(pattern=r"^\w([\w .+-]{0,78}\w)?$", description="letters, digits and - _ . + in between"),
]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class SweepConfig:
    """An experiment's runs, as lists of overrides."""

    grid: list[str] = field(default_factory=list)
    arms: dict[str, list[str] | None] = field(default_factory=dict)
    budgets: dict[str, list[str] | None] = field(default_factory=dict)
    when: dict[str, list[str]] = field(default_factory=dict)
    """Overrides that hold only for a choice, such as `model=wide_resnet`."""
    comparison: list[str] = field(default_factory=list)
    """If given, the experiment is `regexp compare` with these overrides and its budget's."""


@dataclass(frozen=True)
class Request:
    composer: Composer
    experiment: str | None
    overlays: tuple[str, ...]
    """Overrides that Hydra applies itself: the experiment, the budget, the user's own groups."""
    overrides: tuple[Override, ...]
    """Overrides of the runs."""
    launcher: tuple[str, ...]
    words: tuple[str, ...]
    """The overrides, as typed, that repeat this request after its overlays."""
    config: Config
    sweep: SweepConfig

    @property
    def budget(self) -> str:
        return str(self.config["choices"]["budget"])

    @property
    def budgets(self) -> list[str]:
        """Those whose settings apply: any that this budget starts from, then itself."""
        return [*self.config["budget"].get("extends", []), self.budget]

    @property
    def dry_run(self) -> bool:
        return bool(self.config["dry_run"])

    def command(self, name: str, overrides: Iterable[str]) -> str:
        folder = self.composer.config_dir
        words = [*self.overlays, *overrides, *(["--config-dir", str(folder)] if folder else [])]
        return shlex.join(["regexp", name, *words])


def read_requests(composer: Composer, arguments: Sequence[str]) -> list[Request]:
    """Returns one request, or several if the command sweeps over experiments or budgets."""
    arguments = _with_stored_settings(composer, arguments)
    own_keys = set(composer.compose([])) - {"choices", *RUN_KEYS}
    groups = set(composer.loader.list_groups("")) - {"hydra", *COMPONENT_GROUPS}
    overlays, settings, overrides, launcher = {}, [], [], []
    for override in parse(arguments, Origin.COMMAND, composer.loader):
        head = re.split(r"[./@]", override.key)[0]
        if head == "hydra":
            launcher.append(override.text)
        elif override.key in groups:
            for option in override.values:
                composer.require(override.key, option)
            overlays[override.key] = override.values
        elif head in own_keys:
            settings.append(override)
        else:
            overrides.append(override)
    chosen = [dict(zip(overlays, each, strict=True)) for each in product(*overlays.values())]
    requests = [_request(composer, each, settings, overrides, launcher) for each in chosen]
    if len(requests) > 1 and requests[0].config["name"]:
        raise UsageError("One name cannot serve several experiments or budgets. Leave it out.")
    return requests


def _with_stored_settings(composer: Composer, arguments: Sequence[str]) -> Sequence[str]:
    """Replaces `from=NAME` by the overrides that trained that model. The others then win."""
    given = [word for word in arguments if word.startswith(("from=", "runs_dir="))]
    keys = {key: value.strip("'\"") for key, _, value in (word.partition("=") for word in given)}
    if "from" not in keys or composer.root != "train":
        return arguments
    store = Store(keys.get("runs_dir") or composer.compose([])["runs_dir"])
    own = overrides_in(store.model_runs(keys["from"])[0].command)
    return [*own, *(word for word in arguments if not word.startswith("from="))]


def _request(
    composer: Composer,
    chosen: dict[str, str],
    settings: list[Override],
    overrides: list[Override],
    launcher: list[str],
) -> Request:
    defaults = composer.compose([])["choices"]
    overlays = tuple(
        f"{'' if group in defaults else '+'}{group}={option}"
        for group, option in sorted(chosen.items(), key=lambda item: item[0] != "exp")
        if defaults.get(group) != option
    )
    config = composer.compose(overlays)
    if unknown := set(config) - {*composer.compose([]), *chosen}:
        raise UsageError(
            f"{' '.join(overlays)} sets the unknown key {min(unknown)}. Check its spelling, and "
            "that the file starts with the line `# @package _global_`."
        )
    if "exp" in config:
        raise UsageError(f"Start exp/{config['choices']['exp']}.yaml with `# @package _global_`.")
    for setting in settings:
        _assign(config, setting)
    _check_own_keys(config)
    sweep = checked(SweepConfig, config["sweep"], "sweep")
    repeated = [o for o in (*overrides, *settings) if o.key not in ("runs_dir", "reference_dir")]
    words = tuple(dict.fromkeys(override.text for override in repeated))
    return Request(
        composer, chosen.get("exp"), overlays, (*overrides,), (*launcher,), words, config, sweep
    )


def _assign(config: Config, setting: Override) -> None:
    if setting.key.startswith("budget."):
        raise UsageError(f"There is no key {setting.key}. Choose a budget, as in budget=quick.")
    if setting.swept:
        raise UsageError(
            f"{setting.key} takes one value. To give a list, write '{setting.key}=[a,b]'."
        )
    *path, last = setting.key.split(".")
    node: Any = config
    for part in path:
        node = node.setdefault(part, {})
        if not isinstance(node, dict):
            raise UsageError(f"There is no key {setting.key}: {part} has no keys inside it.")
    node[last] = setting.values[0]


def _check_own_keys(config: Config) -> None:
    kinds = {"dry_run": bool, "runs_dir": str, "name": Name | None, "style": StyleName}
    kinds |= {"footer": bool, "reference_dir": str | None}
    for key, kind in kinds.items():
        config[key] = checked(kind, config[key], key)
    name = config["name"] or ""
    if name.lower() in RESERVED_NAMES or WINDOWS_DEVICES.fullmatch(name):
        raise UsageError(f"name={name} is reserved. Choose another.")
