"""Real networks from timm. The slow tests download theirs from the Hugging Face hub."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from support import DATA, IMAGES, SHORT, plan

import regexp
from regexp.backends.eager import Eager
from regexp.datasets.cifar import CIFAR100
from regexp.errors import UsageError
from regexp.training.learner import Learner
from regexp.training.loop import Training

timm = pytest.importorskip("timm", reason="it needs the extra `pretrained`")

CIFAR = "dataset=cifar10 dataset.stand_in=true dataset.train_size=16 probe=[]"


def saved(name, path, seed=0):
    torch.manual_seed(seed)
    model = timm.create_model(name)
    safetensors.torch.save_file(model.state_dict(), path)
    return model


@pytest.mark.parametrize("name", ["test_resnet", "test_vit"])
def test_features_are_timms_own_at_its_size_and_normalization(name):
    model = saved(name, "w.safetensors").eval()
    model.reset_classifier(0)
    planned = plan(f"{CIFAR} model=pretrained model.name={name} model.file=w.safetensors")
    spec, config = planned.runs[0].spec, timm.data.resolve_data_config(model=model)
    images = DATA(spec | {"dataset": spec["dataset"] | {"feature_extractor": None}}).test.x
    x = torch.nn.functional.interpolate(
        torch.tensor(images) / 255, config["input_size"][1:], mode="bicubic"
    )
    mean, std = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    expected = model((x - mean) / std).detach()
    expected /= expected.square().mean(1, keepdim=True).sqrt()
    torch.testing.assert_close(
        torch.tensor(planned.data(spec).test.x), expected, atol=1e-3, rtol=1e-3
    )


def test_a_vision_transformer_from_a_file_takes_another_size():
    saved("test_vit", "w.safetensors")
    planned = plan(
        f"{IMAGES} model=pretrained model.name=test_vit model.file=w.safetensors model.size=32"
    )
    assert planned.runs[0].spec["dataset"]["feature_extractor"]["backbone"]["size"] == 32


def test_a_deeper_networks_weights_are_refused():
    weights = saved("test_resnet", "w.safetensors").state_dict()
    safetensors.torch.save_file(weights | {"layer1.9.conv1.weight": torch.ones(1)}, "w.safetensors")
    with pytest.raises(UsageError, match="the network lacks layer1"):
        plan(f"{IMAGES} model=pretrained model.name=test_resnet model.file=w.safetensors")


def test_the_id_follows_a_files_content_and_not_its_name():
    def id_with(path, seed):
        saved("test_resnet", path, seed)
        line = f"{IMAGES} model=pretrained model.name=test_resnet model.size=32 model.file={path}"
        return plan(line).runs[0].id

    assert id_with("a.safetensors", 0) == id_with("b.safetensors", 0) != id_with("a.safetensors", 1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("model.name=resnet18.a1_in1", "Did you mean resnet18.a1_in1k"),
        ("model.file=none.safetensors", "there is no file"),
        ("model.name=test_resnet model.file=w.safetensors", "does not hold the weights"),
        ("model.name=test_resnet model.file=w.txt", "does not hold the weights"),
    ],
)
def test_a_wrong_name_or_file_is_refused(keys, message):
    saved("test_vit", "w.safetensors")
    Path("w.txt").write_text("no weights")
    with pytest.raises(UsageError, match=message):
        plan(f"{IMAGES} model=pretrained {keys}")


@pytest.mark.slow
def test_with_no_network_one_message_says_what_to_do():
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": "empty", "HF_HUB_CACHE": "empty"}
    words = [sys.executable, "-m", "regexp", "train", *IMAGES.split(), "model=pretrained"]
    ended = subprocess.run(words, env=offline, capture_output=True, text=True)
    assert ended.returncode == 1
    [line] = ended.stderr.splitlines()
    assert "model.file" in line


@pytest.mark.slow
@pytest.mark.parametrize("name", ["resnet18.a1_in1k", "resnet50.a1_in1k"])
def test_fine_tuning_agrees_with_a_plain_timm_loop(name):
    keys = (
        "model.freeze=false model.size=32 optimizer=sgd trainer={schedule:constant,precision:fp64}"
    )
    planned = plan(f"{CIFAR} {SHORT} trainer.epochs=2 model=pretrained model.name={name} {keys}")
    spec = planned.runs[0].spec
    ours = Learner([spec], [planned.data(spec)], torch.device("cpu"))
    list(Training(ours, Eager()).steps())

    net = timm.create_model(name, pretrained=True, num_classes=10).double()
    head = [torch.nn.init.zeros_(p) for p in net.fc.parameters()]
    body = [p for key, p in net.named_parameters() if not key.startswith("fc.")]
    optimizer = torch.optim.SGD([{"params": head}, {"params": body, "lr": 0.005}], 0.05, 0.9)
    mean, std = (torch.tensor(net.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    for step in range(ours.steps):
        x, y = ours.batch(step)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(net((x[0] - mean) / std), y[0]).backward()
        optimizer.step()
    module = ours.network.module
    found = module.backbone.layers.state_dict() | module.head.state_dict(prefix="fc.")
    torch.testing.assert_close(found, dict(net.state_dict()), atol=1e-6, rtol=1e-6)


@pytest.mark.slow
def test_sixty_images_of_five_classes_give_at_most_a_quarter_wrong(real):
    real(CIFAR100)
    corpus = CIFAR100(classes=[3, 42, 43, 88, 97]).corpus()
    for split, examples, count in (("train", corpus.pool, 60), ("test", corpus.test, 100)):
        for label in range(5):
            (folder := Path("photos", split, str(label))).mkdir(parents=True)
            for number, image in enumerate(examples.x[examples.y == label][:count]):
                Image.fromarray(np.moveaxis(image, 0, 2)).save(folder / f"{number}.png")
    line = "dataset=image_folder dataset.path=photos model=pretrained model.name=resnet18.a1_in1k"
    ranking = regexp.compare(*line.split(), "report.figures={}").ranking
    assert ranking["test_error"][ranking["recommended"]].item() <= 0.25
