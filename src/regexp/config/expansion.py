"""Expand a request into runs: each arm, crossed with every axis that applies to it.

Hydra composes once for each combination of options. Copies of that are then patched with the
values, which is hundreds of times quicker than composing every run.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Any

from regexp.checking import checked
from regexp.config import specs
from regexp.config.composer import COMPONENT_GROUPS, MULTIPLE_GROUPS, SINGLE_GROUPS, Config
from regexp.config.overrides import MAX_RUNS, Origin, Override, parse
from regexp.config.request import Request
from regexp.errors import UsageError, suggestion
from regexp.quoting import as_text
from regexp.stack.components import TARGET, Settings, class_named, fields_of

DEFAULT_ARM = "default"


@dataclass(frozen=True)
class PlannedRun:
    """A run before it has an id."""

    arm: str
    spec: Settings
    settings: dict[str, Any]
    """The values of the swept keys, and of those that arms set."""
    options: dict[str, str]
    overrides: list[str]
    """What to add to the experiment to get this run alone."""


class Expansion:
    def __init__(self, request: Request) -> None:
        self._request, self._composer, sweep = request, request.composer, request.sweep
        self._arms = {
            name: self._parse(lines, Origin.ARM)
            for name, lines in (sweep.arms or {DEFAULT_ARM: []}).items()
        }
        budgets = [line for name in request.budgets for line in sweep.budgets.get(name) or []]
        self._shared = [
            *self._parse(sweep.grid, Origin.GRID),
            *self._parse(request.config["budget"]["overrides"], Origin.BUDGET_DEFAULT),
            *self._parse(budgets, Origin.BUDGET),
            *request.overrides,
        ]
        of_arms = [override for arm in self._arms.values() for override in arm]
        swept = (o.key for o in (*self._shared, *of_arms) if o.swept)
        self.axes = [key for key in dict.fromkeys(swept) if key != "seed"]
        self._columns = [*self.axes, *(o.key for o in of_arms if o.key != "seed")]
        self._known: set[str] = set()
        self.runs: list[PlannedRun] = []
        for arm in self._chosen_arms():
            self._expand(arm)
        self._refuse_unused([*self._shared, *of_arms])

    def _parse(self, lines: Sequence[str] | None, origin: Origin) -> list[Override]:
        return parse(lines or [], origin, self._composer.loader)

    def _chosen_arms(self) -> list[str]:
        given = [override.values for override in self._shared if override.key == "arms"]
        values = given[-1] if given else [self._request.config["arms"]]
        if list(values) == [None]:
            return list(self._arms)
        wanted = {str(name) for value in values for name in _as_list(value)}
        for name in wanted - set(self._arms) if wanted else ["[]"]:
            raise UsageError(f"There is no arm {name}. {suggestion(name, self._arms)}")
        # An arm brings along the one whose weights it starts from.
        for name in reversed(self._arms):
            starts = [o.values[0] for o in self._arms[name] if o.key == "trainer.init_from"]
            wanted |= set(starts if name in wanted else [])
        return [name for name in self._arms if name in wanted]

    def _expand(self, arm: str) -> None:
        overrides = sorted([*self._shared, *self._arms[arm]], key=lambda override: override.origin)
        groups = list({o.key: o for o in overrides if _is_a_choice(o)}.values())
        for options in product(*(override.values for override in groups)):
            picked = {o.key: replace(o, values=(v,)) for o, v in zip(groups, options, strict=True)}
            config = self._compose(picked, overrides)
            known = specs.keys_of(config)
            self._known |= known
            layered = sorted([*overrides, *self._conditional(config)], key=lambda o: o.origin)
            lapsed = self._lapsed_keys(config, overrides)
            applying = {
                o.key: o
                for o in layered
                if o.key in known and not o.deletes
                if o.key not in lapsed or o.swept or o.origin >= Origin.CONDITION
            }
            self._add_runs(arm, config, picked, list(applying.values()))

    def _compose(self, picked: dict[str, Override], overrides: list[Override]) -> Config:
        base = self._request.config
        choices = {group: picked[group].values[0] for group in SINGLE_GROUPS if group in picked}
        in_order = [picked[o.key] if o.swept and o.key in picked else o for o in overrides]
        for group in MULTIPLE_GROUPS:
            choices[group] = _options(group, list(base[group]), in_order)
        config = self._composer.compose(self._request.overlays, choices)
        specs.import_components(config)
        for group in SINGLE_GROUPS:
            if config["choices"][group] != base["choices"][group]:
                # The experiment's settings for its own option may mean nothing to this one.
                alien = base[group].keys() - {TARGET, *fields_of(config[group])}
                config[group] = {k: v for k, v in config[group].items() if k not in alien}
        for key in self._lapsed_keys(config, overrides):
            group, name = key.split(".")
            fresh = self._option_defaults(group, config["choices"][group])
            config[group] = {k: v for k, v in config[group].items() if k != name}
            config[group] |= {name: fresh[name]} if name in fresh else {}
        for _, settings in specs.components(config):
            self._fill_in_nested(settings)
        return config

    def _lapsed_keys(self, config: Config, overrides: list[Override]) -> set[str]:
        """Returns the keys that the recipe set for another model or optimizer than the command's.

        SGD's learning rate means nothing to Adam, nor an MLP's hidden layers to a linear model. A
        setting carries over only between related classes that have the same default for it.
        """
        lapsed = set()
        for group in ("model", "optimizer") if self._request.experiment else ():
            picks = [override for override in overrides if override.key == group]
            if not picks or picks[-1].origin != Origin.COMMAND:
                continue
            of_recipe = [o.values for o in picks if o.origin != Origin.COMMAND]
            options = of_recipe[-1] if of_recipe else [self._request.config["choices"][group]]
            if config["choices"][group] in options:
                continue
            old, new = (
                self._option_defaults(group, o) for o in (options[0], config["choices"][group])
            )
            first, second = class_named(old[TARGET]), class_named(new[TARGET])
            are_related = issubclass(first, second) or issubclass(second, first)
            lapsed |= {
                f"{group}.{name}"
                for name, field in fields_of(new).items()
                if name in fields_of(old)
                if not are_related or old.get(name, field.default) != new.get(name, field.default)
            }
        return lapsed

    def _option_defaults(self, group: str, option: str) -> Settings:
        settings: Settings = self._composer.compose([], {group: option})[group]
        return settings

    def _fill_in_nested(self, settings: Settings) -> None:
        for name, field in fields_of(settings).items():
            if group := field.nested_group:
                given = settings.get(name) or {}
                defaults = self._composer.compose([], {group: list(given)})[group]
                settings[name] = {key: defaults[key] | (given[key] or {}) for key in given}

    def _conditional(self, config: Config) -> Iterator[Override]:
        chosen = {f"{group}={option}" for group, option in config["choices"].items()}
        chosen |= {f"budget={name}" for name in self._request.budgets}
        for condition, lines in self._request.sweep.when.items():
            if chosen.issuperset(condition.split()):
                yield from self._parse(lines, Origin.CONDITION)

    def _add_runs(
        self, arm: str, config: Config, picked: dict[str, Override], overrides: list[Override]
    ) -> None:
        count = len(self.runs) + math.prod(len(override.values) for override in overrides)
        if count > MAX_RUNS:
            raise UsageError(f"This sweep has more than {MAX_RUNS:,} runs. Make it smaller.")
        base = {key: config[key] for key in ("seed", *COMPONENT_GROUPS)}
        singles = {group: config["choices"][group] for group in SINGLE_GROUPS}
        options = singles | {group: sorted(config[group]) for group in MULTIPLE_GROUPS}
        interpolates = "${" in json.dumps([base, [o.values for o in overrides]], default=str)
        known = specs.keys_of(config)
        columns = [key for key in self._columns if key in options or key in known]
        fixed = self._shared_words(arm, options, picked, overrides)
        seen = set()
        for values in product(*(override.values for override in overrides)):
            patched = base
            for override, value in zip(overrides, values, strict=True):
                patched = _patched(patched, override.key.split("."), value)
            spec = specs.spec_of(specs.interpolated(patched) if interpolates else patched)
            settings = {key: options[key] if key in options else _at(spec, key) for key in columns}
            own = [f"{o.key}={as_text(_at(spec, o.key))}" for o in overrides if o.swept]
            if (key := tuple(own)) not in seen:
                seen.add(key)
                self.runs.append(PlannedRun(arm, spec, settings, singles, [*fixed, *own]))

    def _shared_words(
        self, arm: str, options: Config, picked: dict[str, Override], applying: list[Override]
    ) -> list[str]:
        """Returns the overrides that single out these runs, apart from their swept values."""
        # `train` has another recipe, so this one is spelled out.
        if self._request.composer.root != "train":
            groups = [g for g in options if g in picked or (options[g] and g != "trainer")]
            words = [f"{group}={as_text(options[group])}" for group in groups]
            return words + [f"{o.key}={as_text(o.values[0])}" for o in applying if not o.swept]
        given = [o for o in self._request.overrides if o in applying or _is_for(o, set())]
        swept = [key for key, override in picked.items() if override.swept]
        words = [o.text for o in given if not o.swept and o.key not in swept]
        words += [f"{key}={as_text(options[key])}" for key in swept]
        return words + ([f"arms=[{as_text(arm)}]"] if len(self._arms) > 1 else [])

    def _refuse_unused(self, overrides: list[Override]) -> None:
        """Raises for an override that reaches no run, unless a later choice made it obsolete."""
        for override in overrides:
            group, _, rest = override.key.partition(".")
            if override.deletes and not _names_an_option(override):
                raise UsageError(f"{override.text}: settings cannot be deleted. Give it a value.")
            if _is_for(override, self._known) or override.key == "arms":
                continue
            later = [o.key.partition(".")[0] for o in overrides if _picks_after(o, override)]
            if override.origin == Origin.BUDGET_DEFAULT or {group, "arms"} & set(later):
                continue
            option = rest.partition(".")[0]
            is_absent = f"{group}.{option}.{TARGET}" not in self._known
            if group in MULTIPLE_GROUPS and is_absent:
                self._composer.require(group, option)
                raise UsageError(
                    f"{override.key} would do nothing: no run has the {group} {option}. "
                    f"Add +{group}={option}."
                )
            own_keys = {*self._request.config, "exp"} - {"choices"}
            raise specs.unknown_key(override.key, self._known | own_keys)


def _options(group: str, names: list[str], overrides: list[Override]) -> list[str]:
    """Returns the options of a group that takes several. Setting a key in an arm adds one."""
    of_arm, removed = list[str](), set[str]()
    for override in overrides:
        head, option, *_ = *override.key.split("."), None
        if head != group:
            continue
        given = [option] if option else checked(list[str], _as_list(override.values[0]), group)
        given = [name for name in given if name != "none"]
        if override.deletes:
            removed |= set(given or [*names, *of_arm])
        elif not option:
            names, removed = [*names, *given] if override.adds else given, removed - set(given)
        elif override.origin == Origin.ARM:
            of_arm += given
    return [name for name in dict.fromkeys([*names, *of_arm]) if name not in removed]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _is_a_choice(override: Override) -> bool:
    """Says whether an override chooses a group's options, and does not just add or remove one."""
    amends = override.key in MULTIPLE_GROUPS and (override.adds or override.deletes)
    return override.key in COMPONENT_GROUPS and (override.swept or not amends)


def _names_an_option(override: Override) -> bool:
    parts = override.key.split(".")
    return parts[0] in MULTIPLE_GROUPS and len(parts) <= 2


def _is_for(override: Override, known: set[str]) -> bool:
    return override.key in known or override.key in COMPONENT_GROUPS or override.deletes


def _picks_after(other: Override, override: Override) -> bool:
    picks = other.key in ("arms", *COMPONENT_GROUPS) or other.deletes
    return picks and other.origin > override.origin


def _patched(node: Config, path: list[str], value: Any) -> Config:
    return node | {path[0]: _patched(node[path[0]], path[1:], value) if path[1:] else value}


def _at(spec: Settings, key: str) -> Any:
    return reduce(dict.__getitem__, key.split("."), spec)
