"""Dropout at test time: weight scaling, M samples and AP2. Also the noise in its gradient."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.base import Regularizer
from regexp.regularizers.dropout import Dropout
from regexp.regularizers.fast_dropout import FastDropout
from regexp.regularizers.gaussian_dropout import GaussianDropout
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.fields import Count
from regexp.stack.problem import Problem
from regexp.training.evaluation import example_errors, outputs_on
from regexp.training.inference import dropout_as, samples
from regexp.training.learner import Learner

SAMPLE_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
GRADIENT_DRAWS = 30


@dataclass(frozen=True, kw_only=True)
class Inference(Probe):
    samples: Count
    examples: Count

    def check(self, problem: Problem) -> None:
        self.require(problem.classifies, "a data set with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if not dropout_as(
            learner.regularizers, Dropout
        ):  # an arm without dropout has nothing to sample
            return {}
        x, y = learner.data.test.take(slice(self.examples))

        def scores(p: Tensor) -> Tensor:  # [loss and error, member]
            log_p = p.clamp_min(1e-30).log()
            return torch.stack([-(y * log_p).sum(-1), example_errors(learner, log_p, y)]).mean(-1)

        counts = [count for count in SAMPLE_COUNTS if count < self.samples] + [self.samples]
        found, means = {"samples": torch.tensor([counts])}, {}
        for name, kind in (("fast", FastDropout), ("sampled", Dropout)):
            total, by_count = torch.zeros(()), []
            for count, p in enumerate(
                samples(learner.model, x, dropout_as(learner.regularizers, kind), counts[-1]), 1
            ):
                total = total + p
                if count in counts:
                    by_count.append(scores(total / count))
            curves = torch.stack(by_count, dim=-1)
            found[f"by_samples_{name}_loss"], found[f"by_samples_{name}_error"] = curves
            means[name] = total / self.samples
        found["one_sample_error"] = found["by_samples_sampled_error"][:, 0]
        means["scaling"] = outputs_on(learner, x).softmax(-1)
        [means["analytic"]] = samples(
            learner.model, x, dropout_as(learner.regularizers, AnalyticDropout), 1
        )
        for name, p in means.items():
            found[f"{name}_loss"], found[f"{name}_error"] = scores(p)
            found[f"{name}_distance"] = (p - means["sampled"]).abs().sum(-1).mean(-1) / 2
        return found | _gradient_variances(learner)


def _gradient_variances(learner: Learner) -> dict[str, Tensor]:
    """Over batches and noise, at the trained weights, summed over the parameters."""
    kinds: dict[str, type[MultiplicativeNoise]] = {
        "dropout": Dropout,
        "gaussian": GaussianDropout,
        "fast": FastDropout,
    }
    noises: dict[str, dict[str, Regularizer]] = {"none": {}}
    noises |= {name: dropout_as(learner.regularizers, kind) for name, kind in kinds.items()}
    noises["analytic"] = dropout_as(learner.regularizers, AnalyticDropout)
    found = {}
    for name, noise in noises.items():
        total = squares = torch.zeros(())
        for step in range(GRADIENT_DRAWS):
            x, y = learner.augment(*learner.batch(step), step)
            with torch.enable_grad():
                loss = learner.example_losses(learner.model.forward(x, noise, step), y).mean(1)
                g = learner.network.gradient(loss)
            total, squares = total + g, squares + g.square().sum(1)
        centred = squares - total.square().sum(1) / GRADIENT_DRAWS
        found[f"{name}_gradient_variance"] = centred / (GRADIENT_DRAWS - 1)
    return found
