"""SAM, weight averaging and stochastic depth, each against a plain loop or its definition."""

import pytest
import torch
from components import RESNET
from support import IMAGES, PLANE, component, learner, noise, specs, trained
from torch import nn
from torch.nn import functional
from torch.optim import swa_utils

import regexp
from regexp.stack.components import build
from regexp.stack.streams import Streams

RUN = "trainer.epochs=4 trainer.batch_size=8 trainer.precision=fp64"
CONVNET = f"{IMAGES} {RUN} model=convnet model.channels=[3] model.kernels=[3] model.strides=[3]"


def plain_parts(line):
    """The run's untrained module, and its batches."""
    stack = learner(line)
    batches = map(stack.batch, range(stack.steps))
    return stack.network.module, [(stack.task.standardize(x)[0], y[0]) for x, y in batches]


def assert_ends_as(line, module):
    ours = {name: tensor[0] for name, tensor in trained(line)[1].weights.items()}
    torch.testing.assert_close(ours, dict(module.state_dict()))


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [("sgd", torch.optim.SGD, {"lr": 0.05, "momentum": 0.9}), ("adam", torch.optim.Adam, {})],
)
def test_sam_takes_the_loss_gradient_uphill_and_the_penalty_where_it_stands(name, kind, options):
    line = f"{CONVNET} optimizer={name} regularizer=[sam,l2] regularizer.sam.rho=0.3"
    line += " regularizer.l2={lam:0.1,biases:true}"
    module, batches = plain_parts(line)
    parameters = list(module.parameters())
    optimizer = kind(parameters, weight_decay=0.1, **options)
    for x, y in batches:
        g = torch.autograd.grad(functional.cross_entropy(module(x), y), parameters)
        length = torch.cat([each.flatten() for each in g]).norm()
        uphill = {
            n: w + 0.3 * d / length for (n, w), d in zip(module.named_parameters(), g, strict=True)
        }
        uphill |= {n: buffer.clone() for n, buffer in module.named_buffers()}
        optimizer.zero_grad()
        functional.cross_entropy(torch.func.functional_call(module, uphill, x), y).backward()
        optimizer.step()
    assert_ends_as(line, module)


@pytest.mark.parametrize(
    ("settings", "decay"),
    [("kind:swa,window:0.75", None), ("decay:0.8", 0.8), ("window:0.5", 5 / 6)],
)
def test_weight_averages_are_those_of_swa_utils(settings, decay):
    line = f"{CONVNET} optimizer=sgd regularizer=weight_average"
    line += f" regularizer.weight_average={{{settings}}}"
    module, batches = plain_parts(line)
    optimizer = torch.optim.SGD(module.parameters(), 0.05, 0.9)
    rule = swa_utils.get_ema_multi_avg_fn(decay) if decay else None
    averaged = swa_utils.AveragedModel(module, multi_avg_fn=rule)
    for step, (x, y) in enumerate(batches, 1):
        optimizer.zero_grad()
        functional.cross_entropy(module(x), y).backward()
        optimizer.step()
        if decay or step in (6, 9, 12):
            averaged.update_parameters(module)
    swa_utils.update_bn([x for x, _ in batches[:3]], averaged)
    assert_ends_as(line, averaged.module)


def test_a_stacked_mlp_gets_its_batch_norm_refreshed_too():
    line = f"{PLANE} {RUN} model.hidden=[5] model.batch_norm=before regularizer=weight_average"
    stack, outcome = trained(f"{line} regularizer.weight_average.window=0.5")
    w = {name: tensor[0] for name, tensor in outcome.weights.items()}
    sums = [functional.linear(stack.batch(i)[0][0], w["0.weight"], w["0.bias"]) for i in range(3)]
    swa_utils.update_bn(sums, norm := nn.BatchNorm1d(5).double())
    torch.testing.assert_close(
        (w["0.mean"], w["0.variance"]), (norm.running_mean, norm.running_var)
    )


def test_early_stopping_chooses_among_the_averaged_weights():
    line = f"{PLANE} optimizer.lr=0.01 trainer.batch_size=8 trainer.epochs=30 seed=0,1"
    line += " regularizer.early_stopping.patience=3"
    both = trained(f"{line} regularizer=[early_stopping,weight_average]")[1]
    for member, count in enumerate(both.evaluations):
        assert both.metrics["val_loss"][member] == both.curves["val_loss"][member, :count].min()
    alone = trained(f"{line} regularizer=early_stopping")[1]
    assert (both.metrics["val_loss"] != alone.metrics["val_loss"]).all()


def test_stochastic_depth_drops_whole_branches_more_often_in_deeper_blocks():
    method, ones = (
        component("regularizer", "stochastic_depth", rate=0.4),
        torch.ones(1, 20000, 3, 2),
    )
    for depth in (0.25, 1):
        branch = method.residual(ones, depth, noise())[0].flatten(1)
        assert torch.equal(branch.amin(1), branch.amax(1))
        assert (branch[:, 0] == 0).float().mean() == pytest.approx(0.4 * depth, abs=0.01)
        assert branch.mean() == pytest.approx(1, abs=0.02)
    for_batch = component("regularizer", "stochastic_depth", rate=0.4, per_example="false")
    assert len(for_batch.residual(ones, 1, noise()).unique()) == 1


def test_stochastic_depth_is_the_same_alone_and_in_a_stack():
    line = "regularizer=stochastic_depth regularizer.stochastic_depth.rate=0.2,0.6 seed=0,1"
    members, ones = specs(line), torch.ones(1, 50, 2)

    def dropped(chosen):
        streams = Streams([each["seed"] for each in chosen], torch.device("cpu"), torch.float32)
        method = build([each["regularizer"]["stochastic_depth"] for each in chosen])
        return method.residual(ones, 1, streams("test"))

    assert torch.equal(dropped(members), torch.cat([dropped([each]) for each in members]))


@pytest.mark.parametrize(
    ("model", "depths"),
    [
        (f"{RESNET} model.blocks=2", [0.25, 0.5, 0.75, 1]),
        ("model=attention model.depth=1", [0.5, 1]),
    ],
)
def test_every_residual_branch_is_offered_with_its_depth(model, depths, monkeypatch):
    stack, seen = learner(f"{IMAGES} {model} regularizer=stochastic_depth"), []
    kind = type(stack.regularizers["stochastic_depth"])
    monkeypatch.setattr(kind, "residual", lambda _, x, depth, noise: seen.append(depth) or x)
    stack.model.forward(stack.data.train.inputs(slice(2)), stack.regularizers)
    assert seen == depths


def test_stochastic_depth_is_refused_where_it_could_do_nothing():
    with pytest.raises(regexp.UsageError, match="residual blocks"):
        regexp.train("regularizer=stochastic_depth")


@pytest.mark.slow
def test_compare_takes_all_three():
    words = ["dataset=mnist", "budget=smoke", *RESNET.split(), "report.figures={}"]
    found = regexp.compare(*words, "methods=[sam,weight_average,stochastic_depth]")
    assert set(found.results["arm"]) == {"none", "l2", "sam", "weight_average", "stochastic_depth"}
    assert set(found.results["status"]) == {"done"}
