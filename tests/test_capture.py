"""What a CPU can check of captured steps. A trace stands in for the CUDA graph: it too repeats
the same operations on the same memory, with every Python number frozen."""

import pytest
import torch
from components import EVERY
from support import IMAGES, SHORT, learner, trained

from regexp.backends import choice, compilation, cuda_graph

WAITS_FOR_THE_GPU = ("lift_fresh", "_local_scalar_dense", "nonzero", "masked_select", "is_nonzero")
CAPTURABLE = [each for each in EVERY if each.id not in ("bfgs", "early_stopping", "fine_tuned")]


@pytest.fixture
def replays(monkeypatch):
    """Call it to capture from then on. The list that it returns gets the code of each graph."""
    codes = []

    def record(work):
        trace = []

        @torch.no_grad()
        def replay():
            if trace:
                return trace[0]()
            trace.append(compilation.traced(work)[0])
            return codes.append(trace[0].code)

        return replay

    def begin():
        monkeypatch.setattr(choice, "captures", choice.can_capture)
        monkeypatch.setattr(cuda_graph, "record", record)
        return codes

    return begin


@pytest.mark.parametrize("line", CAPTURABLE)
def test_a_captured_step_is_the_eager_one_and_never_waits(line, replays):
    line += " trainer.schedule=cosine trainer.precision=fp64"
    eager, expected = trained(line)
    codes = replays()
    captured, outcome = trained(line)
    assert codes
    assert not [name for name in WAITS_FOR_THE_GPU for code in codes if name in code]
    torch.testing.assert_close(captured.network.state_dict(), eager.network.state_dict())
    torch.testing.assert_close(outcome.metrics, expected.metrics, equal_nan=True)


def test_uneven_batches_and_several_seeds_are_captured(replays):
    line = (
        f"{IMAGES} model.hidden=[6] trainer.epochs=3 trainer.batch_size=5 seed=0,1 "
        "regularizer=dropout regularizer.dropout.rate=0.1,0.3 "
        "augmentation=[mixup,acquisition_noise]"
    )
    eager, _ = trained(line)
    codes = replays()
    torch.testing.assert_close(trained(line)[0].network.state_dict(), eager.network.state_dict())
    assert len(codes) == 3  # two sizes of batch, and the commoner one again for the objective


def test_a_sweep_compiles_once_and_each_run_keeps_its_own_numbers(replays, monkeypatch):
    line = (
        f"{IMAGES} {SHORT} model=convnet model.channels=[4] model.kernels=[3] model.strides=[2] "
        "regularizer=[dropout,l2] augmentation=mixup optimizer=sgd trainer.compile=true"
    )
    lines = [
        line,
        f"{line} seed=1 optimizer.lr=0.2 regularizer.l2.lam=0.1 regularizer.dropout.rate=0.1 "
        "augmentation.mixup.alpha=3",
    ]
    expected, compiled = [trained(each)[0].network.state_dict() for each in lines], []
    replays()
    monkeypatch.setattr(compilation, "_BY_CODE", {})
    monkeypatch.setattr(torch, "compile", lambda trace, **_: compiled.append(trace) or trace)
    torch.testing.assert_close([trained(each)[0].network.state_dict() for each in lines], expected)
    assert len(compiled) == 1


def test_with_no_compiler_training_goes_on(replays, monkeypatch, caplog):
    line = f"{IMAGES} {SHORT} model.hidden=[4] trainer.compile=true"
    eager, _ = trained(line)
    replays()

    def fail(*_):
        raise torch._dynamo.exc.TorchDynamoException("Failed to find C compiler")

    monkeypatch.setattr(compilation, "_BY_CODE", {})
    monkeypatch.setattr(torch, "compile", lambda trace, **_: fail)
    torch.testing.assert_close(trained(line)[0].network.state_dict(), eager.network.state_dict())
    assert "Failed to find C compiler" in caplog.text


class Unknown(torch.nn.Linear):
    def __init__(self, input_shape, outputs):
        super().__init__(input_shape[0], outputs)


class Vouched(Unknown):
    capturable = True


class Heir(Vouched):
    pass


@pytest.mark.parametrize(("name", "expected"), [("Unknown", 0), ("Vouched", 1), ("Heir", 0)])
def test_the_users_code_is_captured_only_if_it_says_so(name, expected):
    [spec] = learner("probe=[]").specs
    assert (
        choice.can_capture(learner([spec | {"model": {"_target_": f"test_capture.{name}"}}]))
        == expected
    )
