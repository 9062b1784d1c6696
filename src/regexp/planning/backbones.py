"""Loads the backbone of `model=pretrained`, and writes into each run's spec how it is used."""

from collections.abc import Sequence
from dataclasses import replace

from regexp.augmentations.base import Augmentation
from regexp.augmentations.views import CachedViews
from regexp.backends.devices import device_for
from regexp.backends.runtime import keep_freed_memory
from regexp.config.expansion import PlannedRun
from regexp.config.request import Request
from regexp.datasets.features import Features
from regexp.errors import UsageError
from regexp.models import backbones
from regexp.models.pretrained import FineTuned, Pretrained
from regexp.quoting import as_text
from regexp.stack.components import TARGET, Settings, class_named, target_of

FINE_TUNING = {"batch_size": 32, "steps": 100, "schedule": "cosine", "evaluations": 5}
"""The trainer's usual settings would take a laptop days here, and more memory than it has."""


def is_pretrained(spec: Settings) -> bool:
    return class_named(spec["model"][TARGET]) in (Pretrained, FineTuned)


def has_stand_in_backbone(spec: Settings) -> bool:
    if not is_pretrained(spec):
        return False
    model = spec["model"]
    return bool(
        model.get("stand_in") or model.get("backbone", {}).get("name") == backbones.STAND_IN
    )


def to_download(runs: Sequence[PlannedRun]) -> list[str]:
    models = (run.spec["model"] for run in runs if is_pretrained(run.spec))
    sources = dict.fromkeys(map(_source, models))
    return [name for name, file in sources if not backbones.is_at_hand(name, file)]


def with_backbones(
    runs: Sequence[PlannedRun], request: Request, notes: list[str]
) -> list[PlannedRun]:
    given, known, found = {override.key for override in request.overrides}, {}, []
    for run in runs:
        if is_pretrained(run.spec):
            model, dataset = run.spec["model"], run.spec["dataset"]
            if "dataset.size" in given and model["size"] not in (None, dataset.get("size")):
                raise UsageError("model.size and dataset.size are one setting here. Give one.")
            size = model["size"] or (dataset.get("size") if "dataset.size" in given else None)
            if (source := (*_source(model), size)) not in known:
                keep_freed_memory()  # The passes through a frozen backbone start while planning.
                known[source] = backbones.described(*source)
            backbone = known[source]
            run = replace(run, spec=_with_backbone(run.spec, backbone))
            if not (model["freeze"] or request.experiment):
                run = _with_fine_tuning_recipe(run, given)
            use = "frozen" if model["freeze"] else "fine-tuned"
            notes.append(f"The backbone {backbone['name']} is {use}, at {backbone['size']} pixels.")
        found.append(run)
    return found


def _with_backbone(spec: Settings, backbone: Settings) -> Settings:
    # The backbone applies its own normalization.
    model, dataset = spec["model"], spec["dataset"] | {"standardize": False}
    if dataset["mean"] or dataset["std"]:
        raise UsageError("A backbone has its own normalization. Leave out dataset.mean and std.")
    dataset |= {"size": backbone["size"]} if "size" in dataset else {}
    if not model["freeze"]:
        own = {key: model[key] for key in ("backbone_lr_scale", "freeze_batch_norm")}
        fine_tuned = {TARGET: target_of(FineTuned), "backbone": backbone, **own}
        return spec | {"dataset": dataset, "model": fine_tuned}
    of_images = {n: each for n, each in spec["augmentation"].items() if _changes_images(n, each)}
    dataset["feature_extractor"] = {
        TARGET: target_of(Features),
        "backbone": backbone,
        "augmentations": {name: each | {"keep": 0.0} for name, each in of_images.items()},
        "views": model["views"] if of_images else 0,
        "device": str(device_for(spec)),
    }
    views = {n: {TARGET: target_of(CachedViews), "keep": a["keep"]} for n, a in of_images.items()}
    return spec | {"dataset": dataset, "augmentation": spec["augmentation"] | views}


def _source(model: Settings) -> tuple[str, str | None]:
    return (backbones.STAND_IN, None) if model["stand_in"] else (model["name"], model["file"])


def _changes_images(name: str, settings: Settings) -> bool:
    kind = class_named(settings[TARGET])
    if kind.needs_images and kind.mix is not Augmentation.mix:
        raise UsageError(
            f"{name} mixes the pixels of two images, and a frozen backbone sees each image once. "
            "Choose mixup, which mixes their features, or add model.freeze=false."
        )
    return bool(kind.needs_images)


def _with_fine_tuning_recipe(run: PlannedRun, given: set[str]) -> PlannedRun:
    recipe = {key: value for key, value in FINE_TUNING.items() if f"trainer.{key}" not in given}
    words = [f"trainer.{key}={as_text(value)}" for key, value in recipe.items()]
    spec = run.spec | {"trainer": run.spec["trainer"] | recipe}
    return replace(run, spec=spec, overrides=[*run.overrides, *words])
