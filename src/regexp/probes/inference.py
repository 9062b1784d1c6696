"""Compares the ways to predict with dropout, and measures the noise that it adds to gradients."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe, mean_with_blocks
from regexp.probes.dropout_variants import MaskPerBatch, ScaledTwice, SwappedRates, Unscaled
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.base import Regularizer
from regexp.regularizers.dropout import Dropout
from regexp.regularizers.fast_dropout import FastDropout
from regexp.regularizers.gaussian_dropout import GaussianDropout
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.fields import Count
from regexp.stack.problem import Problem
from regexp.training.evaluation import example_errors
from regexp.training.inference import dropout_as, samples
from regexp.training.learner import Learner

SAMPLE_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
GRADIENT_DRAWS = 30

Kinds = dict[str, type[MultiplicativeNoise]]


@dataclass(frozen=True, kw_only=True)
class Inference(Probe):
    """Gives each predictor's loss and error, and its distance from the mean over sampled masks.

    The distance is the total variation between the class probabilities, averaged over examples.
    `expected_loss` is the loss under one mask, averaged over all the masks that were drawn.
    """

    samples: Count
    examples: Count
    variants: bool = False
    """Also measure the common misreadings of dropout, which `dropout_variants` describes."""

    def check(self, problem: Problem) -> None:
        self.require(problem.classifies, "a data set with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if not dropout_as(learner.regularizers, Dropout) or not len(learner.data.test):
            return {}
        x, y = learner.data.test.take(slice(self.examples))
        counts = [count for count in SAMPLE_COUNTS if count < self.samples] + [self.samples]
        found = {"samples": torch.tensor([counts])}
        means, losses = {}, {}
        for name, kind in (("sampled", Dropout), ("fast", FastDropout)):
            means[name], losses[name] = _running_means(learner, x, y, kind, counts)
        found |= mean_with_blocks(learner, "expected_loss", losses["sampled"])
        for name, by_count in means.items():
            scores = [_scores(learner, p, y) for p in by_count]
            for score in ("loss", "error"):
                curve = [each[score].mean(1) for each in scores]
                found[f"by_samples_{name}_{score}"] = torch.stack(curve, dim=1)

        predictions = {name: by_count[-1] for name, by_count in means.items()}
        predictions["one_sample"] = means["sampled"][0]
        predictions |= self._other_predictions(learner, x)
        for name, p in predictions.items():
            distance = (p - predictions["sampled"]).abs().sum(-1) / 2
            for score, values in (_scores(learner, p, y) | {"distance": distance}).items():
                found |= mean_with_blocks(learner, f"{name}_{score}", values)
        return found | self._gradient_variances(learner)

    def _other_predictions(self, learner: Learner, x: Tensor) -> dict[str, Tensor]:
        kinds: Kinds = {"analytic": AnalyticDropout}
        if self.variants:
            kinds |= {"unscaled": Unscaled, "scaled_twice": ScaledTwice, "swapped": SwappedRates}
        noises = {name: dropout_as(learner.regularizers, kind) for name, kind in kinds.items()}
        noises["scaling"] = {}
        found = {name: next(samples(learner.model, x, noise, 1)) for name, noise in noises.items()}
        if self.variants:
            # Here term i of the sum over masks takes the i-th next input, and not the same one.
            p = next(samples(learner.model, x, dropout_as(learner.regularizers, Dropout), 1))
            terms = [p.roll(-i, 1) for i in range(self.samples)]
            found["mixed_inputs"] = torch.stack(terms).mean(0)
        return found

    def _gradient_variances(self, learner: Learner) -> dict[str, Tensor]:
        kinds: Kinds = {
            "dropout": Dropout,
            "gaussian": GaussianDropout,
            "fast": FastDropout,
            "analytic": AnalyticDropout,
        }
        if self.variants:
            kinds["mask_per_batch"] = MaskPerBatch
        noises = {name: dropout_as(learner.regularizers, kind) for name, kind in kinds.items()}
        noises["none"] = {}
        return {
            f"{name}_gradient_variance": _gradient_variance(learner, noise)
            for name, noise in noises.items()
        }


def _running_means(
    learner: Learner, x: Tensor, y: Tensor, kind: type[MultiplicativeNoise], counts: list[int]
) -> tuple[list[Tensor], Tensor]:
    """Returns the mean class probabilities after each of `counts` draws, and the mean loss."""
    noise, means = dropout_as(learner.regularizers, kind), []
    total = losses = torch.zeros(())
    for count, p in enumerate(samples(learner.model, x, noise, counts[-1]), 1):
        total, losses = total + p, losses + _scores(learner, p, y)["loss"]
        if count in counts:
            means.append(total / count)
    return means, losses / counts[-1]


def _scores(learner: Learner, p: Tensor, y: Tensor) -> dict[str, Tensor]:
    """Returns the loss and the error [member, example] of the class probabilities `p`."""
    log_p = p.clamp_min(1e-30).log()
    return {"loss": -(y * log_p).sum(-1), "error": example_errors(learner, log_p, y)}


def _gradient_variance(learner: Learner, noise: dict[str, Regularizer]) -> Tensor:
    """Returns the gradient's variance over batches and noise, summed over the parameters."""
    total = squares = torch.zeros(())
    for step in range(GRADIENT_DRAWS):
        x, y = learner.augment(*learner.batch(step), step)
        with torch.enable_grad():
            loss = learner.example_losses(learner.model.forward(x, noise, step), y).mean(1)
            g = learner.network.gradient(loss)
        total, squares = total + g, squares + g.square().sum(1)
    return (squares - total.square().sum(1) / GRADIENT_DRAWS) / (GRADIENT_DRAWS - 1)
