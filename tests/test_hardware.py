"""The choice of device and precision, and what is refused for its size. No test needs a GPU."""

import tracemalloc
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import IMAGES, PLANE, SHORT, learner, plan, specs, trained

import regexp
from regexp.backends import choice, devices
from regexp.backends.runtime import cudnn_settings
from regexp.datasets.data import Data, Examples
from regexp.execution import launcher
from regexp.planning import hardware
from regexp.planning.data_cache import DataCache, DataChangedError
from regexp.planning.duration import duration
from regexp.stack import moments
from regexp.training import batches


def chosen(line, key):
    return [run.spec["trainer"][key] for run in plan(line).runs]


@pytest.fixture
def bf16(monkeypatch):
    def have(is_there):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": is_there})

    return have


def test_one_command_has_one_precision_and_a_run_of_another_is_not_mixed_in(bf16):
    bf16(True)
    assert chosen(f"{IMAGES} model.hidden=[63],[64]", "precision") == ["bf16", "bf16"]
    mixed, alone = plan(f"{IMAGES} model.hidden=[62],[63]"), plan(f"{IMAGES} model.hidden=[63]")
    assert [run.spec["trainer"]["precision"] for run in mixed.runs] == ["fp32", "fp32"]
    assert alone.runs[0].id != mixed.runs[1].id
    assert (
        plan(mixed.runs[1].command.replace("'", "").partition("train ")[2]).runs[0].id
        == mixed.runs[1].id
    )
    bf16(False)
    assert plan(f"{IMAGES} model.hidden=[63]").runs[0].id == mixed.runs[1].id


def test_auto_keeps_small_models_on_the_cpu(monkeypatch):
    monkeypatch.setattr(hardware, "has_accelerator", lambda: True)
    assert set(chosen(f"{PLANE} model.hidden=[10] seed=range(100)", "device")) == {"cpu"}
    assert set(chosen(IMAGES, "device")) == {"auto"}
    few_weights = "model=convnet model={channels:[8,8],kernels:[5,5],strides:[1,1]}"
    assert chosen(f"{IMAGES} {few_weights} dataset.train_size=90", "device") == ["auto"]


def test_a_card_that_torch_cannot_run_is_skipped_or_named(monkeypatch, caplog):
    ones = torch.ones

    def on_old_cards(*shape, device):
        if device.index != 1:
            raise RuntimeError("CUDA error: no kernel image is available")
        return ones(*shape)

    monkeypatch.setattr(torch, "ones", on_old_cards)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for count, expected in ((2, "cuda:1"), (1, "cpu")):
        monkeypatch.setattr(torch.cuda, "device_count", lambda count=count: count)
        for name in ("_fault_of", "_working_card"):
            monkeypatch.setattr(devices, name, cache(getattr(devices, name).__wrapped__))
        assert str(devices.choose_device("auto", needs_float64=False)) == expected
    assert "no kernel image" in caplog.text
    with pytest.raises(regexp.UsageError, match="no kernel image"):
        devices.choose_device("cuda", needs_float64=False)


def test_a_reused_worker_returns_to_the_first_gpu(monkeypatch):
    used, worker = [], SimpleNamespace(runs_dir="runs", train=lambda *_: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", used.append)
    for slot in (1, 0):
        monkeypatch.setattr(launcher.Store, "free_slot", lambda *_, slot=slot: nullcontext(slot))
        launcher._Job(worker, [None])(0)
    assert used == [1, 0]


@pytest.mark.parametrize("value", ["ieee", "tf32"])
def test_training_works_after_torchs_new_precision_switches_are_set(value):
    cudnn = torch.backends.cudnn
    with cudnn_settings(search=False):  # This restores the switches for the other tests.
        cudnn.allow_tf32, cudnn.conv.fp32_precision = True, value
        torch.backends.fp32_precision = value
        try:
            with cudnn_settings(search=True):
                assert (cudnn.conv.fp32_precision, cudnn.allow_tf32) == ("ieee", False)
            assert (cudnn.conv.fp32_precision, cudnn.benchmark) == (value, False)
        finally:
            torch.backends.fp32_precision = "none"


def test_nothing_is_captured_if_torch_drops_the_private_call(monkeypatch):
    stack = learner(PLANE)
    stack.device = torch.device("cuda")
    monkeypatch.setattr(torch._C, "_cuda_clearCublasWorkspaces", lambda: None, raising=False)
    assert choice.captures(stack)
    monkeypatch.delattr(torch._C, "_cuda_clearCublasWorkspaces")
    assert not choice.captures(stack)


def test_a_command_names_its_device_and_a_full_size_run_on_a_cpu_its_time(cli):
    printed = cli("train budget=paper trainer.epochs=1000000000 dry_run=true")
    assert "Device: the CPU (" in printed
    assert "days on this CPU" in printed
    assert "on this CPU" not in cli("train dry_run=true")
    assert [duration(each) for each in (0.2, 100, 5400, 1e6)] == [
        *("1 second", "100 seconds", "90 minutes", "12 days")
    ]


def test_load_model_takes_a_device():
    [run] = regexp.train(*f"{PLANE} {SHORT} report.figures={{}}".split()).results["id"]
    assert regexp.load_model(run, device="auto").device.type == "cpu"
    for device in ("cuda", "gpu"):
        with pytest.raises(regexp.UsageError, match="device"):
            regexp.load_model(run, device=device)


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("model.hidden=[2000000,2000000]", "model.hidden"),
        (f"{IMAGES} model=preact_resnet18 model.widths=[900000]", "model.widths"),
        (
            "dataset=rings dataset.train_size=100000 model.hidden=[900000] trainer.batch_size=null",
            "batch_size",
        ),
    ],
)
def test_what_cannot_fit_is_refused_by_its_key(line, key):
    with pytest.raises(regexp.UsageError, match=key):
        plan(line)


def test_a_dry_run_does_not_build_a_huge_model(monkeypatch):
    monkeypatch.setattr(hardware.psutil, "virtual_memory", lambda: SimpleNamespace(total=2**40))
    tracemalloc.start()
    assert len(plan("model.hidden=[20000,20000] dry_run=true").stacks) == 1
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 2**27


def test_early_stopping_ends_a_run_of_a_billion_epochs():
    line = f"{PLANE} optimizer.lr=0.1 trainer.epochs=1000000000 regularizer=early_stopping"
    _, outcome = trained(line)
    assert outcome.evaluations == outcome.metrics["best_epoch"] + 20


def test_many_classes_stay_numbers_and_train_as_their_one_hot_form(monkeypatch):
    x, y = np.random.default_rng(0).random((40, 3), np.float32), np.arange(40) % 20
    data = Data(*[Examples(x, y)] * 3, tuple(map(str, range(20))), {})
    line = f"{SHORT} model.hidden=[4] probe=[] regularizer=label_smoothing augmentation=mixup"
    expected = trained(line, data)[1]
    monkeypatch.setattr(batches, "MAX_ONE_HOT_FLOATS", 0)
    stack, found = trained(line, data)
    assert stack.data.train.y.shape == (1, 40)
    torch.testing.assert_close(vars(found), vars(expected), atol=0, rtol=0)


def test_analytic_dropout_keeps_no_tensor_that_grows_with_the_square_of_the_classes(monkeypatch):
    m, v = (torch.rand(2, 16, 30, requires_grad=True) for _ in "mv")

    def result_and_largest_kept():
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t: sizes.append(t.numel()) or t, lambda t: t
        ):
            logits = moments.Moments(m, v).logits()
        return (logits, *torch.autograd.grad(logits.square().sum(), [m, v])), max(sizes, default=0)

    expected, before = result_and_largest_kept()
    monkeypatch.setattr(moments, "MAX_PAIRS_AT_ONCE", 3 * 30**2)
    found, after = result_and_largest_kept()
    torch.testing.assert_close(found, expected)
    assert after <= m.numel() < before


def test_the_data_sets_of_a_sweep_keep_to_the_memory_cap():
    line = "dataset=rings dataset.train_size=50000 dataset.seed=range(12) trainer.memory_gb=0.004"
    planned = plan(f"{line} model.hidden=[2]")
    held = sum(data.nbytes for data in planned.data._in_use.values())
    in_a_stack = 2 * planned.data(planned.runs[0].spec).nbytes * len(planned.stacks[0].runs)
    assert max(2 * held, in_a_stack) <= 0.004 * 2**30


def test_data_that_changes_during_a_command_is_not_trained_under_the_old_id():
    cache = DataCache()
    first, second = specs("dataset=npz dataset.path=d.npz dataset.seed=0,1 trainer.memory_gb=1e-9")
    np.savez("d.npz", x=np.arange(20), y=np.arange(20) % 2)
    cache.summary(first), cache.summary(second)
    np.savez("d.npz", x=np.arange(30), y=np.arange(30) % 2)
    with pytest.raises(DataChangedError):
        cache(first)
