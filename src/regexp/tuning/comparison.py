"""Search on validation data, then retrain each method's best trial on fresh seeds."""

import logging
import shlex
from dataclasses import replace
from typing import Any

from regexp.analysis.ranking import BASELINE, trial_scores
from regexp.analysis.results import Results
from regexp.checking import checked
from regexp.config.expansion import Expansion
from regexp.config.overrides import Origin, Override
from regexp.config.request import Request
from regexp.config.user_code import importing_from
from regexp.errors import RegexpError, UsageError
from regexp.execution.experiment import execute, started, train_missing
from regexp.execution.observer import Observer
from regexp.planning.code import digest
from regexp.planning.data_cache import DataCache
from regexp.planning.plan import Plan, make_plan
from regexp.quoting import as_override, as_text
from regexp.report.output import Output
from regexp.stack.fields import Whole
from regexp.store.records import Entry, Manifest, Search
from regexp.tuning.holdout import SPLIT_KEYS, check_same_test_set, moving_settings
from regexp.tuning.setup import FOLDS, Method, fold_count, methods_of, search_settings
from regexp.tuning.space import LR, Trial

Arms = dict[str, list[str] | None]

log = logging.getLogger(__name__)


class Comparison:
    def __init__(self, request: Request) -> None:
        _refuse_own_keys(request)
        seeds = [override.values[0] for override in request.overrides if override.key == "seed"]
        self._seed = checked(Whole, seeds[-1] if seeds else 0, "seed")
        overrides = tuple(override for override in request.overrides if override.key != "seed")
        # With no validation split there are folds, and a method that needs one still gets it.
        kept = tuple(o for o in overrides if (o.key, *o.values) != ("dataset.val_size", 0))
        self._request, self._data = replace(request, overrides=kept), DataCache()

        # A plain run shows what the data and the model are. It has no methods to override.
        plain = _without_methods(replace(request, overrides=overrides)).overrides
        plain += (_fixed("seed", self._seed),) if seeds else ()
        self.plain = make_plan(replace(request, overrides=plain), self._data)
        if self.plain.missing:
            raise UsageError(
                f"A dry run needs the data: `regexp data fetch {self.plain.missing[0]}`."
            )
        spec, self._dataset = (
            self.plain.runs[0].spec,
            self.plain.manifest.entries[0].options["dataset"],
        )
        self.data = self._data(spec)
        if not len(self.data.test):
            raise UsageError(
                "compare needs a test set. Raise dataset.test_size, or give dataset.test_path."
            )
        # A comparison has many stacks of like size, unless it is a smoke run.
        self._uses_pool = request.budget != "smoke"
        self.search = search_settings(request, spec)
        self.folds = fold_count(self.data, self.search)
        with importing_from(request.composer.config_dir):
            self.methods = methods_of(request, spec, self.data, self._dataset)
        self.notes = list(self.plain.notes)
        self._tried: list[Entry] = []
        self._trials = {
            method.name: method.space.grid(self.search.effort) for method in self.methods
        }
        # What `auto` chose for the plain run holds for all, so that every pair of runs compares.
        self._fixed = [_fixed(f"trainer.{k}", spec["trainer"][k]) for k in ("precision", "device")]
        self._fix_the_data()
        self.first_round = self._plan_first_round()

    @property
    def name(self) -> str:
        own = [self.plain.manifest.name, [method.name for method in self.methods], self._seed]
        asked = [self.search.effort.__dict__, self.search.metric, self.search.seeds, self.folds]
        of_methods = [o.text for o in self._request.overrides if o.key.count(".") > 1]
        default = f"compare-{self._request.budget}-{digest([own, asked, of_methods], length=6)}"
        return str(self._request.config["name"] or default)

    def _fix_the_data(self) -> None:
        """Holds constant any setting of the data that follows another, as `${seed}` does.

        Otherwise the final runs would split the data anew, and test on rows that tuned them.
        """
        arms: Arms = {
            method.name: _overrides(method, self._trials[method.name][-1])
            for method in self.methods
        }
        splits = ["dataset.val_size=0", f"dataset.folds={FOLDS}", "dataset.fold=1"]
        request = self._with(arms, [*splits, "dataset.withhold_test=true"])
        request = replace(request, overrides=(*request.overrides, _fixed("seed", self._seed + 1)))
        with importing_from(request.composer.config_dir):
            others = [run.spec for run in Expansion(request).runs]
        for key, value in moving_settings(self.plain.runs[0].spec, others).items():
            self._fixed.append(_fixed(key, value))
            self.notes.append(
                f"Every run has {as_override(key, value)}, so that tuning sees no test row."
            )

    def _plan_first_round(self) -> Plan:
        """Plans the first trials, without any default method that the model cannot take."""
        try:
            return self._plan_trials(self._trials)
        except UsageError as error:
            unfit = {m.name: reason for m in self.methods if (reason := self._why_left_out(m))}
            if not unfit:
                names = as_override("methods", [method.name for method in self.methods[1:]])
                raise UsageError(f"{error} This comparison has {names}.") from error
        self.notes += [f"The method {name} is left out. {reason}" for name, reason in unfit.items()]
        self.methods = [method for method in self.methods if method.name not in unfit]
        self._trials = {method.name: self._trials[method.name] for method in self.methods}
        return self._plan_first_round()

    def _why_left_out(self, method: Method) -> str | None:
        """Returns why a method cannot be planned, unless the user asked for it or set its keys."""
        own = tuple(f"{part}." for part in method.parts if part != "regularizer.l2")
        is_set = any(override.key.startswith(own) for override in self._request.overrides)
        if self._request.config["methods"] is not None or is_set or not own:
            return None
        request = self._trials_request({method.name: self._trials[method.name][:1]})
        try:
            make_plan(_without_methods(request), self._data)
        except UsageError as error:
            return str(error)
        return None

    def run(self, observer: Observer) -> Output:
        best = self._try(self.first_round, observer)
        for number in range(self.search.rounds):
            log.info("Round %d: around each method's best, and past any edge it is on.", number + 2)
            new = {
                method.name: method.space.around(
                    best[method.name], self._trials[method.name], self.search.round_size
                )
                for method in self.methods
                if method.name in best and method.space.keys
            }
            self._trials |= {name: [*self._trials[name], *trials] for name, trials in new.items()}
            best = self._try(self._plan_trials(new), observer) if any(new.values()) else best
        log.info("Training each method's best on %d fresh seeds, to test.", self.search.seeds)
        return execute(self._plan_final(best), observer, self._uses_pool)

    def _try(self, plan: Plan, observer: Observer) -> dict[str, Trial]:
        """Trains some trials, and returns each method's best so far."""
        self._tried += [replace(e, arm=e.arm.rpartition(" #")[0]) for e in plan.manifest.entries]
        manifest = self._manifest(replace(plan.manifest, entries=[]))
        with started(replace(plan, manifest=manifest)) as plan:
            train_missing(plan, observer, self._uses_pool)
        trials, best = Results.load(plan.store, manifest).trials(), {}
        for method in self.methods:
            if len(scores := trial_scores(trials, method.name).dropna()):
                row = scores.iloc[int(scores["score"].argmin())]
                best[method.name] = {key: float(row[key]) for key in method.space.keys}
        if BASELINE not in best:
            errors = [record.error for record in trials.records.values() if record.error]
            cause = errors[0] if errors else "They diverged: give a lower optimizer.lr."
            raise RegexpError(f"No trial of the baseline could be trained. {cause}")
        return best

    def _plan_trials(self, trials: dict[str, list[Trial]]) -> Plan:
        return make_plan(self._trials_request(trials), self._data)

    def _trials_request(self, trials: dict[str, list[Trial]]) -> Request:
        shared = ["probe=[]", "dataset.withhold_test=true", "trainer.evaluations=1"]
        if self.folds:
            shared += [f"dataset.folds={FOLDS}", f"dataset.fold=range({self.folds})"]
        arms: Arms = {
            f"{method.name} #{index}": _overrides(method, trial)
            for method in self.methods
            for index, trial in enumerate(trials.get(method.name, []))
        }
        return self._with(arms, [*shared, f"seed={self._seed}"])

    def _plan_final(self, best: dict[str, Trial]) -> Plan:
        arms: Arms = {}
        for method in (method for method in self.methods if method.name in best):
            # Where data is scarce, validation rows train too, unless they decide when to stop.
            needs_validation = "regularizer.early_stopping" in method.parts
            size = self.plain.runs[0].spec["dataset"]["val_size"] or 1 / FOLDS
            split = [f"dataset.val_size={size if needs_validation else 0}"] if self.folds else []
            arms[method.name] = [*_overrides(method, best[method.name]), *split]
        first = self._seed + 1
        seeds = f"seed=range({first},{first + self.search.seeds})"
        plan = make_plan(self._with(arms, ["probe=[boundary,examples]", seeds]), self._data)
        for run in plan.runs:
            check_same_test_set(self.data, self._data(run.spec))
        return replace(plan, manifest=self._manifest(plan.manifest))

    def _with(self, arms: Arms, grid: list[str]) -> Request:
        """Returns the comparison's request with the given arms, and with `grid` added."""
        recipe = self._request.sweep
        # The recipe's learning rate is the center of the search, and must not override the trials'.
        when = {
            key: [o for o in lines if not o.startswith(f"{LR}=")]
            for key, lines in recipe.when.items()
        }
        sweep = replace(recipe, arms=arms, grid=[*recipe.grid, *grid], when=when)
        config = self._request.config | {"name": self.name}
        overrides = (*self._request.overrides, *self._fixed)
        return replace(self._request, sweep=sweep, config=config, overrides=overrides)

    def _manifest(self, manifest: Manifest) -> Manifest:
        keys = {method.name: method.space.keys for method in self.methods}
        published: dict[str, Any] = self._request.config["published"].get(self._dataset, {})
        return replace(
            manifest,
            name=self.name,
            is_trial=True,
            report=self._request.config["report"] | {"ranking": published},
            search=Search(metric=self.search.metric, keys=keys, entries=self._tried),
        )


def _refuse_own_keys(request: Request) -> None:
    if request.experiment or any(o.key == "regularizer" for o in request.overrides):
        raise UsageError(
            "compare's baseline has no regularizer, so it takes no +exp and no regularizer=. "
            "Name what to compare with 'methods=[a,b]'."
        )
    own = {"arms", *(f"dataset.{key}" for key in SPLIT_KEYS - {"val_size"})}
    for override in request.overrides:
        word = shlex.quote(override.text)
        if override.swept or override.key in own:
            raise UsageError(f"compare does its own sweeps and folds. Leave out {word}.")
        if override.key.partition(".")[0] == "probe":
            raise UsageError(f"compare chooses its own probes. Leave out {word}.")


def _without_methods(request: Request) -> Request:
    groups = ("regularizer.", "augmentation.")
    kept = tuple(o for o in request.overrides if not o.key.startswith(groups))
    return replace(request, overrides=kept)


def _fixed(key: str, value: Any) -> Override:
    """Makes an override that wins over the recipe and over the command's own."""
    return Override(key, (value,), Origin.COMMAND, f"{key}={as_text(value)}")


def _overrides(method: Method, trial: Trial) -> list[str]:
    """Writes a trial as an arm. Setting a key adds its component, and the others are named."""
    untuned = [
        part for part in method.parts if not any(key.startswith(f"{part}.") for key in trial)
    ]
    added = ["+{}={}".format(*part.split(".")) for part in untuned]
    return [*added, *(f"{key}={as_text(value)}" for key, value in trial.items())]
