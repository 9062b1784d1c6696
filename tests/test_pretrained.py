"""Frozen and fine-tuned backbones, on the stand-in network. test_timm.py has the real ones."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from support import DATA, IMAGES, SHORT, component, learner, noise, photos_in, plan, specs, trained

import regexp
from regexp.datasets import features
from regexp.errors import UsageError
from regexp.models import backbones
from regexp.models.backbones import Extractor

FROZEN = f"{IMAGES} {SHORT} model=pretrained"
FINE_TUNED = f"{FROZEN} model.freeze=false"
OWN = "dataset=image_folder dataset.path=photos model=pretrained model.stand_in=true"
QUIET = "trainer.epochs=4 report.figures={}"


@pytest.fixture
def passes(monkeypatch):
    """The number of images in each pass through a backbone."""
    counts, forward = [], Extractor.forward
    features._in_memory.cache_clear()
    monkeypatch.setattr(Extractor, "forward", lambda s, x: counts.append(len(x)) or forward(s, x))
    return counts


def test_each_image_and_view_passes_through_a_frozen_backbone_once(passes):
    photos_in("photos", 10)
    line = f"{OWN} dataset.val_size=0 augmentation=crop model.views=2"
    first = plan(f"{line} seed=0,1 regularizer=dropout regularizer.dropout.rate=0.1,0.5")
    assert [len(stack.runs) for stack in first.stacks] == [4]
    assert sum(passes) == 1 + 20 + 2 * 16  # The first pass only finds the number of features.
    features._in_memory.cache_clear()
    passes.clear()
    again = plan(line)
    assert sum(passes) == 1
    before, after = (each.data(each.runs[0].spec).train.x for each in (first, again))
    assert before.shape == (16, 3, 32)
    assert np.array_equal(before, after)
    assert not np.allclose(before[:, 0], before[:, 1])


def test_training_sees_the_augmented_views_and_evaluation_the_plain_image():
    stack = learner(f"{FROZEN} augmentation=rotation augmentation.rotation.keep=0,1")
    x, y = stack.batch(0)
    seen = stack.model.inputs(stack.augment(x, y, 0)[0])
    assert (seen[0][:, None] == x[0, :, 1:]).all(-1).any(-1).all()
    assert torch.equal(seen[1], x[0, :, 0])
    assert np.array_equal(DATA(stack.specs[0]).test.x[:, 3], DATA(specs(FROZEN)[0]).test.x)


def test_the_weights_content_is_in_the_id_and_the_features_rounding_is_not(monkeypatch):
    line = f"{FROZEN} model.stand_in=true"
    first = [plan(line).runs[0].id, plan(f"{line} model.freeze=false").runs[0].id]
    features._in_memory.cache_clear()
    shutil.rmtree("cache", ignore_errors=True)
    forward = Extractor.forward
    monkeypatch.setattr(Extractor, "forward", lambda s, x: forward(s, x) + 1e-6)
    assert plan(line).runs[0].id == first[0]
    monkeypatch.setattr(backbones, "seed_all", lambda _: torch.manual_seed(1))
    backbones._load.cache_clear()
    other = [plan(line).runs[0].id, plan(f"{line} model.freeze=false").runs[0].id]
    backbones._load.cache_clear()
    features._in_memory.cache_clear()
    assert not set(first) & set(other)


@pytest.mark.parametrize("keys", ["augmentation=flip", "model.freeze=false"])
def test_a_model_file_predicts_with_no_store_no_cache_and_no_download(cli, monkeypatch, keys):
    paths = photos_in("photos", 10)
    found = regexp.train(*f"{OWN} {QUIET} {keys} seed=0,1 name=m dataset.test_path=photos".split())
    cli("export name=m")
    expected = regexp.load_model(found.results["id"][0]).probabilities(paths)
    losses = -np.log(expected.to_numpy()[np.arange(20), np.arange(20) // 10])
    assert losses.mean() == pytest.approx(found.results["test_loss"][0], rel=1e-4)
    both = regexp.load_model("m").probabilities(paths)
    shutil.rmtree("runs")
    shutil.rmtree("cache", ignore_errors=True)
    monkeypatch.setattr(backbones, "_load", None)
    cli("predict model=model.safetensors input=photos")
    assert pd.read_csv("predictions.csv")["probability_bee"].tolist() == pytest.approx(
        both["bee"].tolist(), abs=1e-6
    )


def test_a_frozen_backbone_predicts_from_arrays_as_it_was_tested():
    x, y = np.random.default_rng(0).random((20, 9, 9)), np.arange(20) / 7
    np.savez("a.npz", x_train=x, y_train=y, x_test=x, y_test=y)
    line = f"dataset=npz dataset.path=a.npz dataset.val_size=0 model=pretrained {QUIET}"
    found = regexp.train(*line.split(), "model.stand_in=true")
    unexplained = np.mean((regexp.load_model(found.name).predict(x) - y) ** 2) / y.var()
    assert unexplained == pytest.approx(found.results["test_error"][0], rel=1e-4)


def test_a_frozen_backbone_is_stored_once():
    found = regexp.train(*f"{FROZEN} model.stand_in=true {QUIET} seed=range(3)".split())
    store = regexp.api.Store("runs")
    assert {name for run in found.results["id"] for name in store.weights(run)} == {
        "0.weight",
        "0.bias",
    }
    assert len(list(Path("runs/store/data").iterdir())) == 2  # The data set, and the backbone.
    assert store.record(found.results["id"][0]).stand_in


def test_a_comparison_tunes_how_often_a_cached_view_is_used(passes):
    photos_in("photos", 10)
    found = regexp.compare(*f"{OWN} {QUIET} budget=smoke methods=[crop,dropout]".split())
    ranking = found.ranking.set_index("method")
    assert 0 < ranking["augmentation.crop.keep"]["crop"] < 1
    assert "linear model" in ranking.index
    assert sum(count for count in passes if count > 1) <= 20 * 5


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_fine_tuning_agrees_with_a_torch_loop_that_has_two_learning_rates(optimizer):
    line = f"{FINE_TUNED} optimizer={optimizer} trainer.schedule=constant optimizer.lr=0.01"
    start, (ours, _) = learner(line), trained(line)
    net = start.network.module.train()
    groups = [
        {"params": [p], "lr": 0.001 if name.startswith("backbone") else 0.01}
        | {"weight_decay": start.specs[0]["optimizer"].get("weight_decay", 0) * (p.ndim > 1)}
        for name, p in net.named_parameters()
    ]
    theirs = (
        torch.optim.SGD(groups, momentum=0.9) if optimizer == "sgd" else torch.optim.AdamW(groups)
    )
    for step in range(start.steps):
        x, y = start.batch(step)
        theirs.zero_grad()
        torch.nn.functional.cross_entropy(net(x[0]), y[0]).backward()
        theirs.step()
    # Batch norm cancels the bias before it, so Adam turns that gradient's rounding into steps.
    names = [n for n in net.state_dict() if not n.endswith(("0.bias", "running_mean"))]
    found, expected = ours.network.module.state_dict(), net.state_dict()
    torch.testing.assert_close([found[n] for n in names], [expected[n] for n in names])


def test_frozen_batch_norm_keeps_its_statistics_and_its_parameters():
    line = f"{FINE_TUNED} model.freeze_batch_norm=true"
    before, after = learner(line).network.state_dict(), trained(line)[0].network.state_dict()
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    assert moved == {f"{n}.{k}" for n in ("backbone.layers.0", "head") for k in ("weight", "bias")}


def test_networks_can_be_swept_by_name():
    names = [spec["model"]["name"] for spec in specs(f"{FROZEN} model.name=a.b,owner/c-d")]
    assert names == ["a.b", "owner/c-d"]


def test_dropout_acts_on_the_features_alone():
    assert learner(FINE_TUNED).hidden_sizes == learner(FROZEN).hidden_sizes == [32]


def test_l2_sp_pulls_towards_the_start_where_l2_pulls_towards_zero():
    line = f"{FINE_TUNED} optimizer=sgd model.backbone_lr_scale=1"
    start = learner(line).parameters.weights[0].detach()

    def distance(method):
        end = trained(f"{line} regularizer={method} regularizer.{method}.lam=3")[0]
        return (end.parameters.weights[0] - start).norm(), end

    (near, stack), free = distance("l2_sp"), trained(line)[0].parameters.weights[0]
    assert near < (free - start).norm() < distance("l2")[0]
    expected = 3 / 2 * (near**2 + stack.parameters.weights[1].square().sum())
    torch.testing.assert_close(stack.regularizers["l2_sp"].penalty(stack.parameters)[0], expected)


def test_fine_tuning_has_its_own_trainer_unless_the_command_says_otherwise():
    run = plan(f"{IMAGES} model=pretrained model.stand_in=true model.freeze=false trainer.steps=7")
    trainer = run.runs[0].spec["trainer"]
    assert (trainer["batch_size"], trainer["steps"]) == (32, 7)
    assert "trainer.batch_size=32" in run.runs[0].command


def test_trivial_augment_gives_each_image_one_transform_or_none():
    x = torch.rand(1, 1, 1, 32, 32, generator=torch.Generator().manual_seed(0))
    changed = component("augmentation", "trivial_augment").transform(
        x.expand(1, 900, -1, -1, -1), noise()
    )
    assert (changed == x).flatten(2).all(2).float().mean() == pytest.approx(1 / 9, abs=0.04)
    # Only a shift by whole pixels brings in no new value but black.
    is_shift = torch.isin(changed, torch.cat([x.flatten(), torch.zeros(1)])).flatten(2).all(2)
    assert is_shift.float().mean() == pytest.approx(2 / 9, abs=0.05)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dataset=mixture", "needs images"),
        ("dataset=mixture model.freeze=false", "needs images"),
        ("dataset=image_folder dataset.path=p dataset.size=8 model.size=9", "Give one"),
        (f"{IMAGES} augmentation=cutmix", "Choose mixup"),
        (f"{IMAGES} dataset.mean=[0.5]", "its own normalization"),
    ],
)
def test_what_a_backbone_cannot_take_is_refused(line, message):
    with pytest.raises(UsageError, match=message):
        plan(f"{line} model=pretrained model.stand_in=true")


def test_without_timm_one_message_names_the_extra_and_a_dry_run_still_works(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    assert "pip install '.[pretrained]'" in cli(f"train {FROZEN}", status=2)
    assert "ra_in1k would be downloaded" in cli(f"train {FROZEN} dry_run=true")


def test_a_comparison_from_scratch_on_a_small_folder_suggests_a_pretrained_model():
    photos_in("photos", 10)
    line = (
        f"dataset=image_folder dataset.path=photos dataset.size=4 {QUIET} methods=[] search.seeds=2"
    )
    found = regexp.compare(*line.split(), "search={strengths:1,rounds:0,nested_rows:0}")
    assert found.conclusion.endswith("try model=pretrained.")
