"""Read what a comparison is to do: its methods, their search spaces and the effort for each."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

from regexp.analysis import evaluation
from regexp.analysis.metrics import FOR_A_REGRESSION, FOR_CLASSES
from regexp.augmentations.views import CachedViews
from regexp.checking import checked
from regexp.config.composer import Composer
from regexp.config.request import Request
from regexp.config.specs import import_components
from regexp.datasets.data import Data
from regexp.errors import UsageError, suggestion
from regexp.planning.backbones import is_pretrained
from regexp.stack.components import TARGET, Settings, class_named, fields_of
from regexp.stack.fields import Count, NonNegative, Positive, Whole
from regexp.training.model import is_stackable
from regexp.tuning.space import DECAY, LR, Axis, Effort, Space, Trial

LR_REACH = 3
NO_HIDDEN_LAYERS = "no_hidden_layers"
"""The method that takes the MLP's hidden layers away, which leaves a linear model with L2."""
MAX_LINEAR_PARAMETERS = 1000  # BFGS keeps a matrix with a row and a column for each.
# Where there are more features than rows, only the penalty would undo random initial weights.
LINEAR_RECIPE = ("model=linear", "model.init_scale=0", "optimizer=bfgs", "trainer.epochs=80")
RECIPE_KEYS = ("model", "optimizer", "augmentation", "trainer.epochs", "trainer.steps")


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    metric: str
    tolerance: Positive | None = None
    strengths: Count
    learning_rates: Count
    decays: Annotated[Sequence[NonNegative], Field(min_length=1)]
    rounds: Whole
    round_size: Count
    validation_rows: Count
    nested_rows: Whole
    seeds: Annotated[int, Field(ge=2)]
    with_decay: bool = True
    combine: Whole = 0
    uncalibrated: bool = False

    @property
    def effort(self) -> Effort:
        return Effort(**{key: asdict(self)[key] for key in Effort.__dataclass_fields__})


@dataclass(frozen=True)
class Method:
    name: str
    parts: list[str]
    """Its components' keys, such as regularizer.dropout. L2 is usually among them."""
    space: Space
    overrides: tuple[str, ...] = ()
    """What else it changes in the recipe."""


def search_settings(request: Request, spec: Settings, data: Data) -> SearchSettings:
    """Takes the preset for the budget and the kind of model, and applies the command's keys."""
    presets = request.config["presets"]
    settings = presets["stacked"] | ({} if is_stackable(spec["model"]) else presets["module"])
    settings |= presets["frozen"] if spec["dataset"]["feature_extractor"] else {}
    for budget in request.budgets:
        settings |= presets.get(budget, {})
    settings["metric"] = "loss" if data.classes else "rmse"
    given = {key: value for key, value in request.config["search"].items() if value is not None}
    search: SearchSettings = checked(SearchSettings, settings | given, "search")
    known = FOR_CLASSES if data.classes else FOR_A_REGRESSION
    if (metric := search.metric.lower().removeprefix("val_")) not in known:
        task = "classes" if data.classes else "a regression"
        raise UsageError(
            f"search.metric={search.metric} is no metric for {task}. {suggestion(metric, known)}"
        )
    return replace(search, metric=metric)


def methods_of(
    request: Request, spec: Settings, data: Data, dataset: str, epochs: int | None, with_decay: bool
) -> list[Method]:
    """Lists the methods. The baseline and L2 always take part, to judge the others against."""
    names = request.config["methods"]
    if names is None:
        defaults, kind = request.config["default_methods"], _kind_of_problem(spec, data)
        names = defaults[dataset if dataset in defaults and not is_pretrained(spec) else kind]
        names = [n for n in names if n != NO_HIDDEN_LAYERS or not _against_linear(request, data)]
    names = checked(list[str], [names] if isinstance(names, str) else names, "methods")
    pinned = {override.key for override in request.overrides}
    lr = spec["optimizer"].get("lr")
    lr_axis = Axis(LR, lr / LR_REACH, lr * LR_REACH) if lr and LR not in pinned else None
    methods, is_frozen = [], bool(spec["dataset"]["feature_extractor"])
    for name in dict.fromkeys([evaluation.BASELINE, evaluation.DECAY, *names]):
        if name == NO_HIDDEN_LAYERS:
            methods.append(_linear_method(request, data))
            continue
        options = [] if name == evaluation.BASELINE else name.split("+")
        parts = dict(_component(request.composer, option, is_frozen) for option in options)
        axes = [axis for axis in parts.values() if axis and axis.key not in pinned]
        gets_decay = with_decay and bool(parts) and "regularizer.l2" not in parts
        tunes_decay = gets_decay and DECAY not in pinned
        keys = [*parts, "regularizer.l2"] if gets_decay else list(parts)
        methods.append(Method(name, keys, Space(axes, lr_axis, tunes_decay, epochs)))
    return methods


def combined(best: Mapping[str, Trial], methods: Sequence[Method]) -> Method:
    """Joins methods. Together they need weaker settings, so each one's `best` is the strongest."""
    chosen = [method for method in methods if method.name in best]
    axes = {
        axis.key: replace(axis, low=best[each.name][axis.key] / 4, high=best[each.name][axis.key])
        for each in chosen
        for axis in each.space.strengths
    }
    parts = list(dict.fromkeys(part for each in chosen for part in each.parts))
    return Method("+".join(best), parts, replace(chosen[0].space, strengths=[*axes.values()]))


def _kind_of_problem(spec: Settings, data: Data) -> str:
    if not data.classes:
        return "images" if len(data.input_shape) == 3 else "regression"
    if is_pretrained(spec):
        return "frozen" if is_stackable(spec["model"]) else "fine_tuned"
    return "images" if len(data.input_shape) == 3 else "classes"


def _linear_method(request: Request, data: Data) -> Method:
    """Uses BFGS, since Adam is far from the optimum on features that are nearly collinear."""
    if reason := _against_linear(request, data):
        raise UsageError(f"The method {NO_HIDDEN_LAYERS} {reason}. Take it out of `methods`.")
    space = Space([Axis(DECAY, 1e-5, 3)], lr=None, tunes_decay=False)
    return Method(NO_HIDDEN_LAYERS, ["regularizer.l2"], space, LINEAR_RECIPE)


def _against_linear(request: Request, data: Data) -> str:
    """Returns why a linear model cannot take part, if that is so."""
    for key in (override.key for override in request.overrides):
        if key.startswith((*RECIPE_KEYS, DECAY, "trainer.loss", "trainer.init_from")):
            return f"has its own recipe, so it takes no {key}"
    if data.train.x.ndim != 2 or data.train.x.shape[1] * data.outputs > MAX_LINEAR_PARAMETERS:
        return f"is for tables, with up to {MAX_LINEAR_PARAMETERS:,} inputs times outputs"
    return ""


def _component(composer: Composer, option: str, is_frozen: bool) -> tuple[str, Axis | None]:
    known = {n: group for group in ("augmentation", "regularizer") for n in composer.options(group)}
    if option not in known:
        raise UsageError(f"There is no method named {option}. {suggestion(option, known)}")
    config = composer.compose([], {known[option]: [option]})
    import_components(config)
    settings, key = config[known[option]][option], f"{known[option]}.{option}"
    knob = getattr(kind := class_named(settings[TARGET]), "knob", None)
    if is_frozen and getattr(kind, "needs_images", False):
        knob = CachedViews.knob  # Each new strength would send all images through the backbone.
    if knob is None or knob.key not in fields_of(settings):
        raise UsageError(
            f"compare cannot tell what to tune in {option}. Give its class a line such as "
            "`knob = Knob('lam', 1e-5, 1e-1)`: one of its settings, and the range to start from."
        )
    axis = Axis(f"{key}.{knob.key}", knob.low, knob.high)
    try:
        checked(fields_of(settings)[knob.key].value_type, 1e6, axis.key)
    except UsageError:  # The setting is a probability or a fraction.
        axis = replace(axis, ceiling=max(0.95, knob.high))
    return key, axis
