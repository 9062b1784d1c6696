"""Finds the YAML files and composes them with Hydra. Nothing here imports torch."""

import copy
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from regexp.errors import UsageError, suggestion

SINGLE_GROUPS = ("dataset", "model", "optimizer", "trainer")
MULTIPLE_GROUPS = ("regularizer", "augmentation", "probe")
COMPONENT_GROUPS = (*SINGLE_GROUPS, *MULTIPLE_GROUPS)

Config = dict[str, Any]


def built_in_conf() -> Path:
    """Returns the folder of built-in YAML files, which a wheel has inside the package."""
    package = Path(__file__).parents[1]
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"


class Composer:
    def __init__(self, config_dir: Path | str | None = None, root: str = "train") -> None:
        self.root = root
        self.config_dir = Path(config_dir).expanduser() if config_dir else None
        search_path = create_config_search_path(f"file://{built_in_conf()}")
        if self.config_dir:
            if not self.config_dir.is_dir():
                raise UsageError(f"--config-dir {config_dir} is not a folder.")
            # Ahead of ours, so that the user's file wins over a built-in one of the same name.
            search_path.prepend("user", f"file://{self.config_dir.resolve()}")
        self.loader = ConfigLoaderImpl(search_path)
        self.hydra = Hydra("regexp", self.loader)
        self.options = cache(self.loader.get_group_options)
        self._composed = cache(self._compose)
        self._known_settings: dict[tuple[str, ...], dict[tuple[str, str], Config]] = {}

    def require(self, group: str, option: Any) -> None:
        if option not in self.options(group):
            known = suggestion(str(option), self.options(group))
            own = (
                "" if self.config_dir else " For one of your own, give --config-dir (config_dir=)."
            )
            raise UsageError(f"There is no {group} named {option}. {known}{own}")

    def show_info(self, kind: str, overrides: Sequence[str]) -> None:
        self.hydra.show_info(kind, self.root, list(overrides))

    def load(self, overrides: Sequence[str]) -> DictConfig:
        """Returns the whole config, with Hydra's own node."""
        try:
            return self.loader.load_configuration(self.root, list(overrides), RunMode.RUN)
        except (
            HydraException,
            OmegaConfBaseException,
            yaml.YAMLError,
            ValueError,
            OSError,
        ) as error:
            cause = f"{error}\n{error.__cause__ or ''}".split("Config search path")[0]
            raise UsageError(f"The config cannot be composed: {cause.strip()}") from error

    def compose(self, overlays: Sequence[str], choices: Mapping[str, Any] | None = None) -> Config:
        """Returns the job's config as plain values, with the chosen options under `choices`.

        A group that takes several options holds exactly those that `choices` lists for it.
        """
        choices = choices or {}
        several = {group: choices[group] for group in MULTIPLE_GROUPS if group in choices}
        singles = {group: option for group, option in choices.items() if group not in several}
        for group, option in singles.items():
            self.require(group, option)
        config = self._composed((*(f"{g}={option}" for g, option in singles.items()), *overlays))
        return copy.deepcopy(config | self._settings(tuple(overlays), several))

    def _settings(self, overlays: tuple[str, ...], several: Mapping[str, Sequence[str]]) -> Config:
        """Returns the settings of the given options. Each is composed once, as none affects
        another.
        """
        known = self._known_settings.setdefault(overlays, {})
        new = [
            (g, name) for g, names in several.items() for name in names if (g, name) not in known
        ]
        for group, name in new:
            self.require(group, name)
            if "." in name:
                raise UsageError(f"A dot would split the keys of {group}/{name}.yaml. Rename it.")
        if new:
            # Naming the package spares the file a @package line.
            added = [f"+{group}@{group}.{name}={name}" for group, name in new]
            config = self._composed((*(f"{group}=[]" for group in several), *added, *overlays))
            known |= {(group, name): config[group][name] for group, name in new}
        return {g: {name: known[g, name] for name in names} for g, names in several.items()}

    def _compose(self, overrides: tuple[str, ...]) -> Config:
        loaded = self.load(overrides)
        config = cast(Config, OmegaConf.to_container(loaded))
        config["choices"] = config.pop("hydra")["runtime"]["choices"]
        for group in MULTIPLE_GROUPS:
            config[group] = config.get(group) or {}
            if not isinstance(config[group], dict) or "_target_" in config[group]:
                raise UsageError(
                    f"Each {group} belongs under its own name. In an experiment write "
                    f"`{group}: {{NAME: {{}}}}`, with any settings in the inner braces."
                )
        return config
