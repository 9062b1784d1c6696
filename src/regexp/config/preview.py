"""The config as `--cfg job` shows it: with the budget and the overrides applied."""

from omegaconf import OmegaConf

from regexp.config.composer import MULTIPLE_GROUPS, Config
from regexp.config.expansion import Expansion
from regexp.config.request import Request
from regexp.config.user_code import importing_from
from regexp.errors import UsageError


def preview(request: Request, part: str, package: str | None) -> str:
    """Returns YAML. `part` is job, hydra or all, and `package` narrows it to one key."""
    shown = {} if part == "hydra" else _job(request)
    if part != "job":
        loaded = request.composer.load([*request.overlays, *request.launcher])
        shown["hydra"] = OmegaConf.to_container(loaded.hydra)
    found = OmegaConf.select(OmegaConf.create(shown), package or "")
    if found is None:
        raise UsageError(f"The config has no {package}. Leave out --package to see it.")
    return OmegaConf.to_yaml(found) if OmegaConf.is_config(found) else f"{found}\n"


def _job(request: Request) -> Config:
    """Returns the first run's config, with the methods and probes of every arm."""
    with importing_from(request.composer.config_dir):
        runs = Expansion(request).runs
    config = request.config | runs[0].spec
    for group in MULTIPLE_GROUPS:
        config[group] = {n: each for run in reversed(runs) for n, each in run.spec[group].items()}
    del config["choices"]
    return config
