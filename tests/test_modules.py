"""The sixth law: a user's `nn.Module` trains exactly as it does in a plain torch loop."""

import numpy as np
import pytest
import torch
import zoo
from support import learner, specs, table_data, trained, training
from torch.nn import functional

from regexp.errors import UsageError
from regexp.execution.outcome import outcome_of
from regexp.planning.model_inputs import suit_the_module
from regexp.stack.global_generators import seed_all
from regexp.stack.streams import derived_seed

X = np.random.default_rng(0).normal(size=(24, 4))
Y = (X[:, 0] > 0) + (X[:, 1] > 0) * 1
RUN = "probe=[] trainer.epochs=3 trainer.batch_size=8 trainer.precision=fp64"
SGD = "optimizer=sgd regularizer=l2 regularizer.l2={lam:0.1,biases:true}"
OPTIMIZERS = {
    SGD: lambda p: torch.optim.SGD(p, 0.05, 0.9, weight_decay=0.1),
    "optimizer.lr=0.05 trainer.batch_size=null": lambda p: torch.optim.Adam(p, 0.05),
}


def run_of(kind, words=""):
    [spec] = specs(f"{RUN} {words}")
    return [spec | {"model": {"_target_": f"zoo.{kind.__name__}"}}]


def data():
    return table_data(X.copy(), Y, classes=3)


def weights(kind, words=""):
    return {n: w[0] for n, w in trained(run_of(kind, words), data())[1].weights.items()}


def new(kind):
    seed_all(derived_seed(0, "init"))
    module = kind((4,), 3).double()
    if kind in (zoo.Lazy, zoo.BuildsALayerLate):
        module.eval()(torch.zeros(2, 4).double())
        module.train()
    return module


def plain_loop(kind, words):
    stack, module = learner(run_of(kind, words), data()), new(kind)
    optimizer = OPTIMIZERS[words](module.parameters())
    for step in range(stack.steps):
        x, y = stack.batch(step)  # This seeds the global generators for the step, too.
        outputs = module(x[0])
        if not torch.is_tensor(outputs):
            outputs = outputs["logits" if kind is zoo.ReturnsDict else 1]
        optimizer.zero_grad()
        functional.cross_entropy(outputs, y[0]).backward()
        optimizer.step()
    return module


@pytest.mark.parametrize("words", OPTIMIZERS, ids=["sgd", "adam"])
@pytest.mark.parametrize("kind", zoo.ZOO)
def test_weights_and_buffers_are_those_of_a_plain_loop_and_load_into_the_module(kind, words):
    given = data()
    found = {n: w[0] for n, w in trained(run_of(kind, words), given)[1].weights.items()}
    torch.testing.assert_close(
        found, dict(plain_loop(kind, words).state_dict()), atol=1e-6, rtol=1e-6
    )
    new(kind).load_state_dict(found)
    assert np.array_equal(given.train.x, X.astype(np.float32))


@pytest.mark.parametrize("kind", zoo.ZOO)
def test_resuming_changes_nothing(kind):
    run = run_of(kind, "regularizer=early_stopping")
    first, second = training(run, data()), training(run, data())
    next(step for step in first.steps() if step == 4)
    second.load_state_dict({name: t.clone() for name, t in first.state_dict().items()})
    second.step = first.step
    list(second.steps())
    found, expected = outcome_of(second), trained(run, data())[1]
    torch.testing.assert_close(vars(found), vars(expected), atol=0, rtol=0)


def test_a_module_cannot_write_to_the_data_in_float32_either():
    given = data()
    trained(run_of(zoo.WritesToItsInput, "trainer.precision=fp32 trainer.batch_size=null"), given)
    assert np.array_equal(given.train.x, X.astype(np.float32))


@pytest.mark.parametrize("method", ["dropout", "[weight_noise,feature_noise]", "[sam,dropout]"])
@pytest.mark.parametrize(
    "kind",
    [zoo.Checkpointed, zoo.CheckpointedReentrant, zoo.Layers, zoo.InPlaceStatements, zoo.Scattered],
)
def test_noise_acts_alike_however_the_same_net_is_written(kind, method):
    found = weights(kind, f"regularizer={method}")
    torch.testing.assert_close(found, weights(zoo.Plain, f"regularizer={method}"))
    assert not torch.allclose(found["a.weight"], weights(kind)["a.weight"])


def test_evaluation_leaves_no_trace_in_a_modules_lists_and_dicts():
    stack = trained(run_of(zoo.Logging), data())[0]
    module = stack.network.module
    assert (module.sizes, module.totals) == ([8] * stack.steps, {"calls": stack.steps})


def test_a_sparse_buffer_can_be_stored_and_is_sparse_again_when_loaded():
    stack, outcome = trained(run_of(zoo.SparseBuffer), data())
    np.testing.assert_array_equal(outcome.weights["graph"][0].numpy(), np.eye(6))
    stack.network.load_state(outcome.weights)
    assert stack.network.module.graph.is_sparse


def test_a_constant_tensor_outside_the_state_dict_is_restored_too():
    first, second = (learner(run_of(zoo.Unseeded), data()).network for _ in range(2))
    second.load_state(first.state_dict() | first.extra_state())
    assert torch.equal(first.module.projection, second.module.projection)


def test_inputs_that_select_rows_are_ids():
    assert learner(run_of(zoo.SelectsRows), data()).network.traces[True].takes_ids


def test_two_parameters_in_one_memory_are_refused():
    [spec] = run_of(zoo.SharesMemory)
    with pytest.raises(UsageError, match=r"a\.weight and b\.weight share their memory"):
        suit_the_module(spec, lambda _: data())


def test_gates_and_outputs_are_not_hidden_activations():
    stack = learner(run_of(zoo.Gated), data())
    x = stack.data.train.x
    [hidden], _ = stack.model.hidden_activations(x)
    torch.testing.assert_close(hidden, stack.network.module.first(x).tanh())


@pytest.mark.parametrize("kind", [zoo.Softmax, zoo.SoftmaxInEval, zoo.Sigmoid, zoo.GuardedSigmoid])
def test_a_final_softmax_or_sigmoid_is_not_followed_by_a_second(kind):
    found, expected = (trained(run_of(each), data())[1] for each in (kind, zoo.Plain))
    torch.testing.assert_close(found.weights, expected.weights)
    torch.testing.assert_close(found.metrics, expected.metrics)


def test_normalization_and_what_no_weight_decay_names_are_not_decayed():
    stack = learner(run_of(zoo.Exempt, "regularizer=l2 regularizer.l2.biases=true"), data())
    parameters = stack.parameters
    assert list(parameters.named_weights) == ["first.weight", "a.weight", "last.weight"]
    stack.regularizers["l2"].add_penalty_gradient(
        parameters, g := torch.zeros_like(parameters.flat)
    )
    spared = {name for name, part in parameters.split(g).items() if not part.any()}
    exempt = {"position", "offset_table", "marked", "b.weight", "b.bias"}
    assert spared == exempt | {"norm.bias"}  # That bias is 0.


@pytest.mark.parametrize("method", ["weight_decay", "l1", "max_norm", "gradient_noise"])
def test_no_method_moves_a_parameter_that_gets_no_gradient(method):
    found = weights(
        zoo.UnderNoGrad, f"regularizer={method} optimizer=adamw optimizer.weight_decay=1"
    )
    assert torch.equal(found["a.weight"], new(zoo.UnderNoGrad).a.weight)


def test_channels_last_is_not_used_on_mps():
    from regexp.models.convnet import ConvNet
    from regexp.models.modules.network import _takes_channels_last

    module = ConvNet((3, 8, 8), 2, [4], [3], [1])
    found = [_takes_channels_last(module, torch.device(name)) for name in ("cpu", "cuda", "mps")]
    assert found == [True, True, False]
