"""`+exp=league`: a comparison as an experiment, with combinations of its best methods."""

import numpy as np
import pytest
from support import options

import regexp
from regexp.analysis.evaluation import UNCALIBRATED
from regexp.report.outline import outline_of
from regexp.report.reference import load_reference
from regexp.store.reference import shipped_folder


def test_the_reference_tunes_every_method_with_equal_effort():
    results = load_reference(shipped_folder() / "league-quick")
    ranking = outline_of(results.manifest.report).ranking.table(results).set_index("method")
    every = {*options("regularizer"), *options("augmentation")}
    assert every - set(ranking.index) == {"stochastic_depth", "l2_sp", "temperature"}
    assert ranking["regularizer.l2.lam"].dropna().index.tolist() == ["l2"]
    assert ranking["trials"][ranking["kind"] == "method"].nunique() == 1


@pytest.mark.slow
def test_the_methods_that_validate_best_are_combined():
    found = regexp.train("+exp=league", "budget=smoke", "report.figures={}")
    ranking = found.ranking.set_index("method")
    best = ranking["val_loss"][["l2", "dropout", "crop", "mixup"]].sort_values(kind="stable").index
    assert {"+".join(best[:2]), "+".join(best[:3])} == {
        name for name in ranking.index if "+" in name
    }
    assert found.name == "league-smoke"

    command = ranking["command"]["none"].split()[2:]
    plain = [word.strip("'") for word in command if "temperature" not in word]
    runs = regexp.train(*plain, "seed=0,1", "report.figures={}", "name=plain")
    model = regexp.load_model(runs.name)
    test = model.preprocessing[0].load().test
    chances = model.probabilities(test.x).to_numpy()[range(len(test)), test.y]
    assert ranking["test_loss"][UNCALIBRATED] == pytest.approx(-np.log(chances).mean(), rel=1e-2)
