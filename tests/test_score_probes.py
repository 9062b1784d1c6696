"""The probes `examples` and `calibration`, against calculations in NumPy."""

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, softmax
from support import trained

from regexp.analysis.blocks import BLOCKS
from regexp.probes.base import mean_with_blocks
from regexp.training import evaluation

SETTINGS = (
    "probe=[examples,calibration] trainer.epochs=15 optimizer.lr=0.1 trainer.precision=fp64 "
    "model.hidden=[6] dataset.train_size=31 dataset.seed=${seed} seed=0,1"
)
SAMPLE = f"dataset=playground dataset.noise=0.5 dataset.test_size=200 {SETTINGS}"


def runs_of(line):
    """Yields each run's data, its outputs on the test set, and all that was measured of it."""
    learner, outcome = trained(line)
    with torch.no_grad():
        outputs = learner.model.forward(learner.data.test.inputs(slice(None))).numpy()
    for member, data in enumerate(learner.data.members):
        measured = outcome.metrics | outcome.arrays
        yield data, outputs[member], {name: each[member].numpy() for name, each in measured.items()}


def calibration_error(p, correct, weight):
    bins, total = np.digitize(p.max(1), np.linspace(0, 1, 16), right=True), 0
    for rows in (bins == each for each in np.unique(bins)):
        accuracy, confidence = (
            np.average(v[rows], weights=weight[rows]) for v in (correct, p.max(1))
        )
        total += weight[rows].sum() / weight.sum() * abs(accuracy - confidence)
    return total


def test_each_example_and_each_block_has_its_own_scores(monkeypatch):
    monkeypatch.setitem(
        evaluation.FLOATS_AT_ONCE, "cpu", 1
    )  # The test set comes in several chunks.
    for data, outputs, found in runs_of(SAMPLE):
        y = data.test.y
        losses, errors = -log_softmax(outputs, 1)[np.arange(200), y], 1.0 * (outputs.argmax(1) != y)
        assert found["example_losses"] == pytest.approx(losses)
        assert found["example_errors"] == pytest.approx(errors)
        assert found["guess_losses"] == pytest.approx(-np.log(np.bincount(data.train.y) / 31)[y])
        for name, scores in (("test_loss", losses), ("test_error", errors)):
            sums = [(scores - scores.mean())[block::BLOCKS].sum() for block in range(BLOCKS)]
            expected = scores.mean() + np.array(sums) * BLOCKS / 200
            assert found[f"{name}_blocks"] == pytest.approx(expected)
            assert found[f"{name}_blocks"].mean() == pytest.approx(found[name])


def test_the_calibration_error_and_its_pseudo_values():
    for data, outputs, found in runs_of(SAMPLE):
        p, correct = softmax(outputs, 1), outputs.argmax(1) == data.test.y
        whole = calibration_error(p, correct, np.ones(200))
        kept = [np.arange(200) % BLOCKS != block for block in range(BLOCKS)]
        without = np.array([calibration_error(p[k], correct[k], np.ones(k.sum())) for k in kept])
        assert found["test_ece"] == pytest.approx(whole)
        assert found["test_ece_blocks"] == pytest.approx(BLOCKS * whole - (BLOCKS - 1) * without)


def test_a_lattice_is_weighted_and_counts_as_one_block():
    for data, outputs, found in runs_of(f"dataset=mixture {SETTINGS}"):
        y, weight = data.test.y, data.test.weight
        correct = y[np.arange(len(y)), outputs.argmax(1)]
        expected = {
            "test_loss": weight @ -(y * log_softmax(outputs, 1)).sum(1),
            "test_error": weight @ (1 - correct),
            "test_ece": calibration_error(softmax(outputs, 1), correct, weight),
        }
        for name, value in expected.items():
            assert found[f"{name}_blocks"] == pytest.approx([value])
        assert found["example_losses"] == pytest.approx([expected["test_loss"]])


def test_a_regression_scores_its_share_of_unexplained_variance():
    line = f"dataset=cubic dataset.test_size=20 {SETTINGS}".replace(",calibration", "")
    for data, outputs, found in runs_of(line):
        y, train = data.test.y.astype(float), data.train.y.astype(float)
        squares = np.square(outputs - y)[:, 0]
        assert found["example_errors"] == pytest.approx(squares / train.var())
        assert found["test_error_blocks"] == pytest.approx(found["example_errors"])
        guessed = np.square(train.mean() - y)[:, 0]
        assert found["guess_losses"] / guessed == pytest.approx(found["example_losses"] / squares)


def test_a_probe_may_score_only_the_first_test_examples():
    scores = torch.arange(2.0 * BLOCKS, dtype=torch.float64)[None]
    found = mean_with_blocks(trained(SAMPLE)[0], "mine", scores)
    assert found["mine"].tolist() == pytest.approx([BLOCKS - 0.5] * 2)
    assert found["mine_blocks"][0].numpy() == pytest.approx(np.arange(BLOCKS) + BLOCKS / 2)
