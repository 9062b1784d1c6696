"""Tests each method's tuned ensemble, the choice among them, and the references."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from regexp.analysis.evaluation import (
    BASELINE,
    FINAL_SEARCH,
    SEARCH,
    UNCALIBRATED,
    Candidate,
    Evaluation,
)
from regexp.analysis.verdicts import Verdicts
from regexp.backends.devices import device_for
from regexp.config.user_code import importing_from
from regexp.datasets.data import Data
from regexp.planning.backbones import is_pretrained
from regexp.planning.plan import Plan
from regexp.prediction.member import Member
from regexp.prediction.saved import SavedRun
from regexp.report.formats import as_csv
from regexp.stack.components import is_built_in
from regexp.stack.global_generators import forked
from regexp.tuning.design import Design
from regexp.tuning.held_out import HeldOutRows
from regexp.tuning.references import References
from regexp.tuning.search import Search, TestFold

FEW_IMAGES = 20_000

Predictions = dict[TestFold, np.ndarray]
"""For each test fold, the predictions [seed, row, output]."""


def assess(
    tested: Plan, search: Search, design: Design, commands: Mapping[str, str], dataset: str
) -> Evaluation:
    """`tested` has been trained, and has each method's best settings for each test fold."""
    metric, data, predictions = search.settings.metric, *_predictions(tested)
    rows = HeldOutRows({fold or 0: each for fold, each in data.items()}, search.scorer, metric)
    sound = {name: own for name, own in predictions.items() if own.keys() == data.keys()}
    if design.is_nested and (regularizers := [name for name in sound if name != BASELINE]):
        ranks = {f: {m: b.rank for m in regularizers if (b := search.best(f, m))} for f in data}
        sound[SEARCH] = {f: sound[min(ranks[f], key=ranks[f].__getitem__)][f] for f in data}
    if search.settings.uncalibrated and design.data.classes and BASELINE in sound:
        sound[UNCALIBRATED] = {f: _uncalibrated(p, search, f) for f, p in sound[BASELINE].items()}
    references = References(search.folds, search.scorer, metric)
    for name, reference in (suited := references.suited_to(design.data)).items():
        sound[name] = {f: reference(each, design.splits[f])[None] for f, each in data.items()}
    pooled = {name: np.concatenate([own[f] for f in data], axis=1) for name, own in sound.items()}
    scores = {name: rows.scores(members) for name, members in pooled.items()}

    candidates = [_method(m.name, search, commands, scores.get(m.name, {})) for m in search.methods]
    if SEARCH in scores:
        candidates.append(Candidate(name=SEARCH, kind="search", scores=scores[SEARCH]))
    others = (name for name in (UNCALIBRATED, *suited) if name in scores)
    candidates += [Candidate(name=name, kind="reference", scores=scores[name]) for name in others]
    spec = tested.runs[0].spec
    is_from_scratch = is_built_in(spec["model"]) and not is_pretrained(spec)
    is_small_folder = dataset == "image_folder" and design.examples < FEW_IMAGES
    evaluation = Evaluation(
        metric=metric,
        tolerance=search.settings.tolerance,
        candidates=candidates,
        block_folds=[int(fold) for fold in rows.block_folds],
        least_half_widths=rows.least_half_widths(),
        examples=design.examples,
        test_examples=len(rows),
        classifies=bool(design.data.classes),
        description=design.description(dataset),
        has_few_images=is_from_scratch and is_small_folder,
        files={},
    )
    shown = pooled.get(Verdicts(evaluation).row_of_the_recommended)
    tables = {
        "search.csv": _trials_table(search),
        "split.csv": design.table(),
        "predictions.csv": None if shown is None else rows.table(shown.mean(0)),
    }
    evaluation.files.update({n: as_csv(t).encode() for n, t in tables.items() if t is not None})
    return evaluation


def _predictions(tested: Plan) -> tuple[dict[TestFold, Data], dict[str, Predictions]]:
    """Predicts the test rows from the stored weights, just as a delivered model would."""
    runs, data = {run.id: run for run in tested.runs}, {}
    members: dict[tuple[str, TestFold], list[np.ndarray | None]] = defaultdict(list)
    with importing_from(tested.request.composer.config_dir), forked():
        for entry in tested.manifest.entries:
            spec, record = runs[entry.id].spec, tested.store.record(entry.id)
            fold = spec["dataset"]["test_fold"] if spec["dataset"].get("test_folds") else None
            own, outputs = tested.data(spec), None
            if entry.arm == BASELINE:
                data[fold] = own
            if record and record.status == "done":
                member = Member(SavedRun.stored(tested.store, record), device_for(spec))
                outputs = member.outputs(own.test.x)[0]
            members[entry.arm, fold].append(outputs)
    predictions: dict[str, Predictions] = defaultdict(dict)
    for (method, fold), found in members.items():
        sound = [each for each in found if each is not None and np.isfinite(each).all()]
        if len(sound) == len(found):
            predictions[method][fold] = np.stack(sound)
    return data, predictions


def _uncalibrated(probabilities: np.ndarray, search: Search, fold: TestFold) -> np.ndarray:
    """Undoes the baseline's temperature T, by which softmax(z / T) became the probabilities."""
    best = search.best(fold, BASELINE)
    assert best
    powers = probabilities**best.temperature
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def _method(
    name: str, search: Search, commands: Mapping[str, str], scores: dict[str, np.ndarray]
) -> Candidate:
    trials = len(search.tried[None, name])
    if not (best := search.best(None, name)):
        return Candidate(name=name, trials=trials)
    return Candidate(
        name=name,
        settings=best.trial,
        validation=best.scores,
        trials=trials,
        temperature=best.temperature,
        command=commands[name],
        scores=scores,
    )


def _trials_table(search: Search) -> pd.DataFrame:
    rows = [
        {"arm": method, "test_fold": FINAL_SEARCH if fold is None else fold}
        | {"folds": each.folds, "is_complete": each.is_complete, "temperature": each.temperature}
        | {f"val_{name}": float(f"{score:.6g}") for name, score in each.scores.items()}
        | each.trial
        for (fold, method), tried in search.tried.items()
        for each in tried
    ]
    return pd.DataFrame(rows)
