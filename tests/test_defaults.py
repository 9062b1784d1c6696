"""Defaults that depend on the model or on the recipe are right without an override."""

import numpy as np
import pytest
import torch
from components import FAST
from support import learner, plan, specs, write

import regexp

NET = """
    import torch
    from torch import nn

    class Net(nn.Module):
        def __init__(self, input_shape, outputs):
            super().__init__()
            self.body, self.head = {body}, nn.LazyLinear(outputs)
            {more}

        def forward(self, x):
            self.seen = x
            return self.head(({forward}).flatten(1))
    """
RECIPE = """
    # @package _global_
    defaults: [{override /optimizer: sgd}]
    optimizer: {lr: 0.2}
    model: {hidden: [7], activation: tanh}
    sweep: {budgets: {paper: [optimizer.lr=0.4]}}
    """
GENERATOR = np.random.default_rng(0)
IDS = GENERATOR.integers(50, size=(30, 6))
SERIES = GENERATOR.normal([0, 50, -9], [1, 20, 3], (30, 10, 3))


def planned(x, body, forward="self.body(x)", more="", words=""):
    np.savez("d.npz", x=x, y=np.arange(len(x)) % 2)
    write("conf/model/net.yaml", "_target_: net.Net")
    write("conf/net.py", NET.format(body=body, forward=forward, more=more))
    return plan(f"dataset=npz dataset.path=d.npz model=net probe=[] {words}", "conf")


def inputs_seen(found):
    spec = found.runs[0].spec
    stack = learner([spec], found.data(spec))
    stack.model.forward(stack.data.train.inputs(slice(None)))
    return stack.network.module.seen


@pytest.mark.parametrize(
    ("body", "forward"),
    [
        ("nn.Embedding(50, 3)", "self.body(x)"),
        ("nn.EmbeddingBag(50, 3)", "self.body(x.long())"),
        ("nn.Parameter(torch.randn(50, 3))", "self.body[x[:, 0].long()] * x[:, 1:2]"),
        ("nn.Identity()", "nn.functional.one_hot(x.long(), 50).float()"),
    ],
)
def test_token_ids_reach_the_module_as_they_are(body, forward):
    seen = inputs_seen(planned(IDS, body, forward))
    assert {tuple(row) for row in seen.tolist()} <= {tuple(row) for row in IDS.tolist()}


def test_an_embedding_of_positions_does_not_make_the_inputs_ids():
    seen = inputs_seen(planned(IDS, "nn.Embedding(6, 1)", "x + self.body(torch.arange(6)).T"))
    torch.testing.assert_close(seen.mean(0), torch.zeros(6))


@pytest.mark.parametrize(
    "words", ["augmentation=mixup", "regularizer=dropout regularizer.dropout.input_rate=0.2,0"]
)
def test_methods_that_would_change_ids_are_refused(words):
    with pytest.raises(regexp.UsageError, match="other ids"):
        planned(IDS, "nn.Embedding(50, 3)", "self.body(x).relu()", words=words)


@pytest.mark.parametrize(
    ("x", "body", "forward", "axes"),
    [
        (SERIES, "nn.GRU(3, 4, batch_first=True)", "self.body(x)[0]", (0, 1)),
        (SERIES, "nn.Conv1d(3, 4, 3)", "self.body(x.transpose(1, 2))", (0, 1)),
        (SERIES.transpose(0, 2, 1), "nn.Conv1d(3, 4, 3)", "self.body(x)", (0, 2)),
    ],
)
def test_sequences_keep_their_shape_and_each_feature_is_standardized(x, body, forward, axes):
    seen = inputs_seen(planned(x, body, forward))
    assert seen.shape[1:] == x.shape[1:]
    torch.testing.assert_close(seen.std(axes, correction=0), torch.ones(3))


def test_a_module_for_images_still_gets_a_channel_axis():
    assert inputs_seen(planned(SERIES, "nn.Conv2d(1, 2, 3)")).shape[1:] == (1, 10, 3)


def test_a_pretrained_part_gets_the_normalization_that_it_was_trained_with():
    pixels = GENERATOR.integers(256, size=(30, 5, 5, 3), dtype=np.uint8)
    pixels[:, 0, 0] = 51
    more = "self.body.pretrained_cfg = {'mean': (0.1, 0.2, 0.4), 'std': (0.5, 0.5, 0.1)}"
    seen = inputs_seen(planned(pixels, "nn.Conv2d(3, 2, 3)", more=more))
    torch.testing.assert_close(seen[0, :, 0, 0], torch.tensor([0.2, 0, -2]))


@pytest.mark.parametrize(
    ("words", "lr"),
    [
        ("", 0.2),
        ("optimizer=sgd budget=paper", 0.4),
        ("optimizer=adam", 1e-3),
        ("optimizer=adam budget=paper", 1e-3),
        ("optimizer=mirror", 0.05),
        ("optimizer=adam optimizer.lr=0.3", 0.3),
    ],
)
def test_a_recipes_learning_rate_holds_only_for_its_own_optimizer(words, lr):
    write("conf/exp/recipe.yaml", RECIPE)
    assert plan(f"+exp=recipe {words}", "conf").runs[0].spec["optimizer"]["lr"] == lr


def test_settings_carry_over_only_where_they_mean_the_same():
    write("conf/exp/recipe.yaml", RECIPE.replace("sgd", "adam"))
    spec = plan("+exp=recipe optimizer=adamw model=linear", "conf").runs[0].spec
    assert (spec["optimizer"]["lr"], spec["model"]["hidden"]) == (0.2, [])
    assert spec["model"]["activation"] == "tanh"


def test_muon_does_not_rescale_where_that_would_undo_a_decay():
    def rescales(words):
        return {run.spec["optimizer"]["rescale"] for run in plan(f"{FAST} {words}").runs}

    assert specs(FAST)[0]["optimizer"]["rescale"]
    assert rescales("regularizer=dropout") == {True}
    assert rescales("regularizer=none,weight_decay") == {False}
    assert rescales("regularizer=l2 optimizer.rescale=true") == {True}
