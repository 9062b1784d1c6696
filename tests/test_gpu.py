"""The CUDA path. These skip without a GPU."""

import gc

import pytest
import torch
from components import EVERY, FAST
from support import IMAGES, SHORT, options, trained, training

import regexp
from regexp.backends import compilation
from regexp.backends.runtime import cudnn_settings
from regexp.execution import resume

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

CONVNET = f"{IMAGES} model=convnet model.channels=[8,8] model.kernels=[3,3] model.strides=[1,2]"
# These draw their noise on the device, so a GPU's differs from a CPU's.
DEVICE_NOISE = ("dropout", "gaussian_dropout", "fast_dropout", "acquisition_noise")


@pytest.fixture(autouse=True)
def on_the_cpu():
    with torch.cuda.stream(torch.cuda.Stream()), cudnn_settings(search=False):
        yield


def assert_alike(line, ours, theirs, tolerance):
    found, expected = (trained(f"{line} {words}")[1] for words in (ours, theirs))
    for part in ("weights", "metrics"):
        torch.testing.assert_close(
            getattr(found, part),
            getattr(expected, part),
            atol=tolerance,
            rtol=tolerance,
            equal_nan=True,
        )


@pytest.mark.parametrize("line", EVERY)
def test_captured_equals_eager_and_agrees_with_the_cpu(line, request):
    line, name = f"{line} trainer.precision=fp64 trainer.schedule=cosine", request.node.callspec.id
    assert_alike(line, "trainer.device=cuda", "trainer.device=cuda trainer.capture=false", 1e-7)
    if name not in DEVICE_NOISE and not name.endswith("_noise"):
        assert_alike(line, "trainer.device=cuda", "trainer.device=cpu", 1e-4)


@pytest.mark.parametrize(
    "line",
    [
        f"{CONVNET} optimizer=sgd regularizer=[dropout,l2] augmentation=[crop,flip,mixup]",
        f"{CONVNET} optimizer=sgd regularizer=analytic_dropout",
        f"{IMAGES} model.hidden=[6] optimizer=sgd regularizer=dropout seed=0,1",
        f"{FAST} optimizer.bias_lr=1 optimizer.lr=0.02",
    ],
    ids=["dropout", "analytic", "stack", "fast_cifar"],
)
def test_compiled_equals_eager_and_a_sweep_compiles_once(line, caplog):
    line, before = f"{line} {SHORT} trainer.precision=fp64", len(compilation._BY_CODE)
    for numbers in ("", "optimizer.lr=0.01 dataset.label_noise=0.5"):
        assert_alike(f"{line} {numbers}", "trainer.compile=true", "trainer.capture=false", 1e-4)
    assert len(compilation._BY_CODE) == before + 1
    assert "uncompiled" not in caplog.text


def test_the_host_never_waits_within_an_epoch():
    line = f"{CONVNET} regularizer=[dropout,l1] augmentation=[crop,mixup] trainer.evaluations=1"
    steps = training(f"{line} trainer.epochs=40 trainer.batch_size=8").steps()
    next(steps)
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert [next(steps) for _ in range(100)][-1] == 101
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_runs_that_share_the_gpu_are_those_that_train_alone():
    words = f"{CONVNET} trainer.epochs=100 trainer.batch_size=8 trainer.precision=fp64".split()
    words += ["regularizer=dropout", "optimizer=sgd", "optimizer.lr=0.003", "seed=range(6)"]
    alone = regexp.train(*words, "trainer.stack_size=1", "runs_dir=alone").results
    gc.collect()
    held = torch.cuda.memory_allocated()
    shared = regexp.train(*words).results
    assert shared["val_loss"].tolist() == pytest.approx(alone["val_loss"].tolist(), abs=1e-6)
    assert torch.cuda.memory_allocated() < held + 2**29  # cuBLAS keeps a workspace for each stream


def test_out_of_memory_splits_the_stack_and_goes_on(monkeypatch):
    sizes, build = [], resume.Learner
    monkeypatch.setattr(resume, "Learner", lambda s, *d: sizes.append(len(s)) or build(s, *d))
    words = [*IMAGES.split(), "model.hidden=[4096]", "trainer.epochs=3", "seed=range(16)"]
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**30) / total)
    try:
        results = regexp.train(*words, "trainer.memory_gb=8").results
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert results["status"].tolist() == ["done"] * 16
    assert sizes[:2] == [16, 8]


@pytest.mark.parametrize("experiment", options("exp"))
def test_every_experiment_runs_at_the_smoke_budget(experiment):
    found = regexp.train(f"+exp={experiment}", "budget=smoke", "trainer.device=cuda")
    assert set(found.results["status"]) <= {"done", "diverged"}
    assert found.figures
