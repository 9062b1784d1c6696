"""A comparison from start to end: search, test each method's best, and deliver one of them."""

import logging
import shutil
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from regexp.analysis.evaluation import DECAY, Evaluation
from regexp.analysis.results import FULL_SIZE
from regexp.analysis.verdicts import Verdicts
from regexp.config.expansion import Expansion
from regexp.config.request import Request
from regexp.config.user_code import importing_from
from regexp.errors import RegexpError
from regexp.execution.experiment import draw, started, train_missing
from regexp.execution.observer import Observer
from regexp.planning import duration
from regexp.planning.code import digest, source_hash
from regexp.planning.plan import Plan, make_plan
from regexp.report.output import Output
from regexp.report.reference import save_reference
from regexp.store import records
from regexp.store.records import Entry, Manifest
from regexp.store.store import Store
from regexp.tuning.assessment import assess
from regexp.tuning.preparation import Preparation
from regexp.tuning.requests import arm_of, with_arms, without, without_keys_of
from regexp.tuning.search import Search, TestFold
from regexp.tuning.setup import Method, combined
from regexp.tuning.splits import STOPPING_SHARE
from regexp.tuning.trials import Folds, Trials

log = logging.getLogger(__name__)


class Comparison:
    def __init__(self, request: Request) -> None:
        self.prepared = prepared = Preparation(request)
        self._store, design = prepared.template.store, prepared.design
        self._key = digest(
            [
                [run.id for run in prepared.template.runs],
                [repr(prepared.methods), asdict(prepared.search), design.is_nested, design.folds],
                [design.data.fingerprint, source_hash(__name__)],
            ]
        )
        # The trials are of no use once the comparison is done, so they get a store of their own.
        self._trials_store = Store(self._store.folder(prepared.name) / f".trials-{self._key}")

    def long_wait(self) -> str:
        """Says how long the grid of a full-size comparison will take on this CPU."""
        if set(self.prepared.request.budgets).isdisjoint(FULL_SIZE):
            return ""
        search = self._search()
        grid = search.trials.plan(search.first_fits(search.grid()))
        return duration.long_wait(grid, "The first round of trials")

    def run(self, observer: Observer) -> Output:
        output = self._run(observer)
        if folder := self.prepared.request.config["reference_dir"]:
            save_reference(output.results, Path(folder))
        return output

    def _run(self, observer: Observer) -> Output:
        train = partial(train_missing, observer=observer, has_many_stacks=True)
        template = self.prepared.template
        with self._store.lock(f"compare-{self._key}"):
            if finished := self._finished():
                return draw(replace(template, manifest=finished))
            self._store.save_manifest(self._manifest([]))
            if source := self.prepared.spec["trainer"]["init_from"]:
                self._trials_store.save_run(self._store.find(source), self._store.weights(source))
            (search := self._search()).run(train)
            if search.settings.combine > 1:
                search = self._with_combinations(search, train)
            log.info("Testing each method's best, on %d fresh seeds.", search.settings.seeds)
            with started(self._keeping(tested := self._plan_tests(search))) as plan:
                train(plan)
                evaluation = self._evaluation(search, tested)
                method = Verdicts(evaluation).recommended.name
                delivered = self._plan(self._delivery(search, [method]))
                earlier = tested.manifest.entries
                with started(self._keeping(delivered, earlier)) as plan:
                    train(plan)
                    manifest = self._save(evaluation, earlier, delivered.manifest.entries)
                    output = draw(replace(template, manifest=manifest))
            shutil.rmtree(self._trials_store.root, ignore_errors=True)
        return output

    def _search(self) -> Search:
        prepared, design = self.prepared, self.prepared.design
        splits = [split for own in design.splits.values() for split in own]
        folds = Folds(design.source, design.folds, design.pool, splits)
        return Search(
            methods=prepared.methods,
            settings=prepared.search,
            splits=design.splits,
            first_splits=design.first_splits,
            folds=folds,
            trials=Trials(prepared.template, folds, self._trials_store),
            scorer=design.scorer,
        )

    def _with_combinations(self, search: Search, train: Callable[[Plan], None]) -> Search:
        """Searches the best two methods together, then the best three, and so on."""
        singles = [m for m in search.methods if len(m.space.strengths) == 1 and not m.overrides]
        best = {m.name: found for m in singles if (found := search.best(None, m.name))}
        # A lower patience is no weaker setting, and L2 may be part of every method already.
        for name in ("early_stopping", *[DECAY] * search.settings.with_decay):
            best.pop(name, None)
        ranked = sorted(best, key=lambda name: best[name].rank)[: search.settings.combine]
        groups = ({n: best[n].trial for n in ranked[:count]} for count in range(2, len(ranked) + 1))
        names = {method.name for method in search.methods}
        self.prepared.add([m for g in groups if (m := combined(g, singles)).name not in names])
        methods = self.prepared.methods
        log.info("Searching the best methods together.")
        trials = Trials(self.prepared.template, search.folds, self._trials_store)
        replace(search, methods=methods[len(names) :], trials=trials).run(train)
        return replace(search, methods=methods)

    def _finished(self) -> Manifest | None:
        """Returns this very comparison's manifest, if all that it needs is still stored."""
        store, name = self._store, self.prepared.name
        try:
            manifest = store.manifest(name)
            search = manifest.search
            if not (search and search.key == self._key and search.evaluation):
                return None
            store.data(search.evaluation)
        except RegexpError:
            return None
        is_whole = all(map(store.is_finished, manifest.run_ids))
        return replace(manifest, report=self._manifest([]).report) if is_whole else None

    def _plan_tests(self, search: Search) -> Plan:
        design, arms = self.prepared.design, {}
        folds: list[TestFold] = [*design.test_folds] or [None]
        self.prepared.check_data_is_unchanged()
        for method in self.prepared.methods:
            for fold in folds:
                if (arm := self._tuned_arm(search, method, fold)) is not None:
                    keeps_validation = design.data.val_is_given and not design.is_nested
                    arm += [] if keeps_validation else [self._val_size(method)]
                    if fold is not None:
                        arm += [f"dataset.test_folds={design.folds}", f"dataset.test_fold={fold}"]
                    arms[f"{method.name} #{fold}"] = arm
        request = self._request_for({_method_of(arm) for arm in arms})
        return self._plan(with_arms(request, arms, ["probe=[boundary]", self._seeds]))

    def _delivery(self, search: Search, names: list[str]) -> Request:
        """Asks for these methods' final settings on all rows, but for a test set that was given."""
        arms = {}
        for method in (method for method in self.prepared.methods if method.name in names):
            if (arm := self._tuned_arm(search, method, None)) is not None:
                arms[method.name] = [*arm, self._val_size(method)]
        request, grid = self._request_for(arms), ["probe=[boundary]", self._seeds]
        if not self.prepared.design.has_given_test:
            request = without(request, "dataset.test_size", "dataset.val_size")
            grid.append("dataset.test_size=0")
        return with_arms(request, arms, grid)

    def _request_for(self, names: Collection[str]) -> Request:
        """Returns the request without the keys that only other methods have."""
        methods, shared = self.prepared.methods, self.prepared.spec["augmentation"]
        used = {part for method in methods if method.name in names for part in method.parts}
        used |= {f"augmentation.{name}" for name in shared}
        unused = {part for method in methods for part in method.parts} - used
        return without_keys_of(self.prepared.request, unused)

    def _tuned_arm(self, search: Search, method: Method, fold: TestFold) -> list[str] | None:
        if not (best := search.best(fold, method.name)):
            return None
        classifies = bool(self.prepared.design.data.classes)
        calibration = [f"regularizer.temperature.value={best.temperature}"] * classifies
        return [*arm_of(method, best.trial), *calibration]

    def _val_size(self, method: Method) -> str:
        """Lets the validation rows train too, unless they are to decide when to stop."""
        size = self.prepared.spec["dataset"]["val_size"] or STOPPING_SHARE
        return f"dataset.val_size={size if 'regularizer.early_stopping' in method.parts else 0}"

    @property
    def _seeds(self) -> str:
        first = self.prepared.spec["seed"] + 1
        return f"seed=range({first},{first + self.prepared.search.seeds})"

    def _plan(self, request: Request) -> Plan:
        plan = make_plan(self.prepared.fusing(request), self.prepared.data)
        entries = [replace(e, arm=_method_of(e.arm)) for e in plan.manifest.entries]
        return replace(plan, manifest=replace(plan.manifest, entries=entries))

    def _evaluation(self, search: Search, tested: Plan) -> Evaluation:
        request = self._delivery(search, [method.name for method in self.prepared.methods])
        with importing_from(request.composer.config_dir):
            runs = reversed(Expansion(request).runs)
        commands = {run.arm: request.command("train", run.overrides) for run in runs}
        return assess(tested, search, self.prepared.design, commands, self.prepared.dataset)

    def _keeping(self, plan: Plan, earlier: list[Entry] | None = None) -> Plan:
        """Gives a plan the manifest of an unfinished comparison, which keeps its runs stored."""
        return replace(plan, manifest=self._manifest([*(earlier or []), *plan.manifest.entries]))

    def _save(
        self, evaluation: Evaluation, tested: list[Entry], delivered: list[Entry]
    ) -> Manifest:
        arrays, described = evaluation.packed()
        name = digest([described, {key: digest(a.tobytes().hex()) for key, a in arrays.items()}])
        self._store.save_data(name, arrays, described)
        return replace(self._manifest([], evaluation=name, delivered=delivered), entries=tested)

    def _manifest(self, unfinished: list[Entry], **outcome: Any) -> Manifest:
        prepared, config = self.prepared, self.prepared.request.config
        search = records.Search(
            metric=f"val_{prepared.search.metric}",
            keys={method.name: method.space.keys for method in prepared.methods},
            entries=unfinished,
            key=self._key,
            **outcome,
        )
        manifest = replace(
            prepared.template.manifest,
            name=prepared.name,
            is_trial=True,
            axes=[],
            entries=[],
            report=config["report"] | {"ranking": config["published"].get(prepared.dataset, {})},
            search=search,
            sources=list(filter(None, [prepared.spec["trainer"]["init_from"]])),
        )
        return self._described(manifest)

    def _described(self, manifest: Manifest) -> Manifest:
        """Lets an experiment put its own name and report in the place of `compare`'s."""
        return manifest


def _method_of(arm: str) -> str:
    """Returns the method of an arm that is named for its test fold too, as in `l1 #3`."""
    return arm.partition(" #")[0]
