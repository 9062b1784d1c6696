"""Settles all that a comparison needs before it trains, and makes every check."""

import math
from contextlib import suppress

from regexp.checking import checked
from regexp.config.expansion import Expansion
from regexp.config.request import Request
from regexp.config.user_code import importing_from
from regexp.errors import UsageError
from regexp.planning.backbones import FINE_TUNING, is_pretrained
from regexp.planning.code import digest
from regexp.planning.data_cache import DataCache, DataChangedError
from regexp.planning.plan import Plan, make_plan
from regexp.quoting import as_override
from regexp.stack.components import build
from regexp.stack.fields import Whole
from regexp.training.model import is_stackable
from regexp.tuning import requests
from regexp.tuning.design import Design
from regexp.tuning.setup import Method, methods_of, search_settings
from regexp.tuning.splits import STOPPING_SHARE

MIN_BATCHES, MAX_BATCH_SIZE = 24, 512


class Preparation:
    def __init__(self, request: Request) -> None:
        requests.refuse_own_keys(request)
        self._given = {override.key for override in request.overrides}
        seeds = [override.values[0] for override in request.overrides if override.key == "seed"]
        seed = checked(Whole, seeds[-1] if seeds else 0, "seed")
        self.request, self.data = requests.without(request, "seed"), DataCache()

        # A plain run shows what the data and the model are. It has no methods to override.
        plain = requests.fixing(requests.without_methods(self.request), {"seed": seed})
        self.plain = make_plan(plain, self.data)
        if missing := self.plain.missing:
            raise UsageError(
                f"A dry run downloads nothing, and {missing[0]} is not here yet. Leave out dry_run."
            )
        self.spec, self.notes = self.plain.runs[0].spec, list(self.plain.notes)
        self.dataset = self.plain.manifest.entries[0].options["dataset"]
        if not len((data := self.data(self.spec)).test):
            raise UsageError(
                "compare needs a test set. Raise dataset.test_size, or give dataset.test_path."
            )
        if not self.spec["dataset"]["val_size"]:  # Early stopping must still get its rows.
            self.request = requests.without(self.request, "dataset.val_size")
        is_raw = self.spec["dataset"].get("standardize") is False
        if is_raw and self.spec["model"].get("clip") and "model.clip" not in self._given:
            # The recipe's limit is meant for standardized features, and would flatten others.
            self.request = requests.fixing(self.request, {"model.clip": None})
        self.search = search_settings(request, self.spec, data)
        with importing_from(request.composer.config_dir):
            self.design = Design.chosen(self.spec, data, self.search, self._given)
            epochs = self._fix_the_trainer()
            self.methods = methods_of(
                request, self.spec, data, self.dataset, epochs, self.search.with_decay
            )
            self._fix_the_data()
        if self.design.is_nested:  # The plain run's split is not the one that will be used.
            self.notes = [note for note in self.notes if not note.startswith("Found ")]
        self.template = self._plan_each_method()
        self.name = self._name()

    def _name(self) -> str:
        own = [self.plain.manifest.name, [method.name for method in self.methods]]
        asked = [repr(self.search), self.design.is_nested]
        of_methods = [o.text for o in self.request.overrides if o.key.count(".") > 1]
        default = f"compare-{self.request.budget}-{digest([own, asked, of_methods], length=6)}"
        return str(self.request.config["name"] or default)

    def check_data_is_unchanged(self) -> None:
        """Raises if the rows that are to test may no longer be those that the search left aside."""
        with importing_from(self.request.composer.config_dir):
            now = build([self.spec["dataset"]]).load()
        if now.fingerprint != self.design.data.fingerprint:
            raise DataChangedError(
                "The data has changed since the search began. Repeat the command."
            )

    def add(self, methods: list[Method]) -> None:
        """Adds methods that the search has led to, unless the model cannot take them."""
        for method in methods:
            with suppress(UsageError):
                every = self._one_trial_each([*self.methods, method])
                self.template = make_plan(self.fusing(every), self.data)
                self.methods = [*self.methods, method]

    def fusing(self, request: Request) -> Request:
        """Turns the fused kernel on. No stage alone may repay compiling it, but a search does."""
        is_open = self.spec["trainer"]["fuse"] == "auto" and request.budget != "smoke"
        return requests.fixing(request, {"trainer.fuse": True} if is_open else {})

    def _fix_the_trainer(self) -> int | None:
        """Fixes what must hold for every run, and returns the epochs to tune from, if any."""
        trainer, rows = dict(self.spec["trainer"]), len(self.design.data.train)
        # What `auto` chose for the plain run holds for all, so that every pair of runs compares.
        fixed = {key: trainer[key] for key in ("precision", "device")}
        if is_pretrained(self.spec) and not is_stackable(self.spec["model"]):
            fixed |= {key: trainer[key] for key in FINE_TUNING}
        is_own = "path" in self.spec["dataset"] and is_stackable(self.spec["model"])
        if is_own and "trainer.batch_size" not in self._given:
            # On a large table, small batches would spend most of their time in Python.
            size = min(2 ** int(math.log2(max(1.5 * rows / MIN_BATCHES, 1))), MAX_BATCH_SIZE)
            fixed |= {"batch_size": size} if size > trainer["batch_size"] else {}
        self.request = requests.fixing(self.request, {f"trainer.{k}": v for k, v in fixed.items()})
        if trainer["epochs"] or "trainer.steps" in self._given:
            return None
        built, is_full = build([trainer | fixed]), build([self.spec["optimizer"]]).full_batch
        return int(built.epoch_count(1 if is_full else built.steps_per_epoch(rows)))

    def _fix_the_data(self) -> None:
        """Holds constant any setting of the data that follows another, as `${seed}` does.

        Otherwise the final runs would split the data anew, and test on rows that tuned them.
        """
        request = self._one_trial_each(self.methods)
        moved = requests.fixing(request, {"seed": self.spec["seed"] + 1, "dataset.val_size": 0})
        plain = Expansion(self.plain.request).runs[0].spec
        moving = requests.moving_settings(plain, [run.spec for run in Expansion(moved).runs])
        self.request = requests.fixing(self.request, moving)
        self.notes += [
            f"Every run has {as_override(key, value)}, so that tuning sees no test row."
            for key, value in moving.items()
        ]

    def _one_trial_each(self, methods: list[Method]) -> Request:
        effort, val_size = self.search.effort, self.spec["dataset"]["val_size"] or STOPPING_SHARE
        arms = {m.name: requests.arm_of(m, m.space.grid(effort)[-1]) for m in methods}
        request = requests.with_arms(
            self.request, arms, ["probe=[]", f"dataset.val_size={val_size}"]
        )
        return requests.fixing(request, {"seed": self.spec["seed"]})

    def _plan_each_method(self) -> Plan:
        """Plans a trial of each method, and drops any default one that the model cannot take."""
        try:
            return make_plan(self.fusing(self._one_trial_each(self.methods)), self.data)
        except UsageError as error:
            unfit = {m.name: reason for m in self.methods if (reason := self._why_left_out(m))}
            if not unfit:
                names = as_override("methods", [method.name for method in self.methods[1:]])
                raise UsageError(f"{error} This comparison has {names}.") from error
        self.notes += [f"The method {name} is left out. {reason}" for name, reason in unfit.items()]
        self.methods = [method for method in self.methods if method.name not in unfit]
        return self._plan_each_method()

    def _why_left_out(self, method: Method) -> str | None:
        """Returns why a method cannot be planned, unless the user asked for it or set its keys."""
        own = tuple(f"{part}." for part in method.parts if part != "regularizer.l2")
        is_set = any(key.startswith(own) for key in self._given)
        if self.request.config["methods"] is not None or is_set or not (own or method.overrides):
            return None
        try:
            make_plan(requests.without_methods(self._one_trial_each([method])), self.data)
        except UsageError as error:
            return str(error)
        return None
