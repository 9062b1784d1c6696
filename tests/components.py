"""A short run for every component in conf/."""

import pytest
from support import IMAGES, PLANE, SHORT, knob_of, options

METHODS = [(group, name) for group in ("regularizer", "augmentation") for name in options(group)]
METHODS.remove(("regularizer", "temperature"))  # It leaves training as it is.
FAST = "+exp=fast_cifar dataset.stand_in=true dataset.train_size=24 model.widths=[8,8] seed=0"
LARGE_MODELS = {
    "preact_resnet18": "model.stem=4 model.widths=[4,8] model.blocks=1",
    "wide_resnet": "model.stem=4 model.widths=[4,8] model.blocks=1",
    "densenet": "model.growth=2 model.layers_per_block=1",
    "convnet": "model.channels=[4,4] model.kernels=[3,3] model.strides=[2,2]",
    "fast_net": "model.widths=[8,8]",
    "all_cnn": "dataset=cifar10 dataset.train_size=4 trainer.batch_size=2",
}
RESNET = f"model=preact_resnet18 {LARGE_MODELS['preact_resnet18']}"


def plain(name):
    # Early stopping changes something only once the validation loss has turned.
    if name == "early_stopping":
        return f"{PLANE} model.hidden=[16] optimizer.lr=0.3 trainer.epochs=40 trainer.batch_size=8"
    if name == "stochastic_depth":
        return f"{IMAGES} {RESNET} optimizer=sgd {SHORT}"
    # Weight averaging refreshes batch norm, which must not happen where its strength is zero.
    norm = "model.batch_norm=before" if name in ("sam", "weight_average") else ""
    return f"{IMAGES} model.hidden=[6] optimizer=sgd {SHORT} {norm}"


def with_method(group, name, values=None):
    knob = knob_of(group, name)
    values = values or [
        min(knob.low, 0.1) if knob.off else knob.low if "stop" in name else knob.high
    ]
    return f"{plain(name)} {group}={name} {group}.{name}.{knob.key}={','.join(map(str, values))}"


def every_component():
    yield from (pytest.param(with_method(*method), id=method[1]) for method in METHODS)
    for name in options("optimizer"):
        yield pytest.param(f"{PLANE} model.hidden=[4] optimizer={name} {SHORT}", id=name)
    for name in options("model"):
        yield pytest.param(f"{IMAGES} {SHORT} model={name} {LARGE_MODELS.get(name, '')}", id=name)
    pretrained = f"{IMAGES} {SHORT} model=pretrained regularizer=[dropout,l2_sp] augmentation=crop"
    yield pytest.param(pretrained, id="cached_views")
    yield pytest.param(f"{pretrained} model.freeze=false", id="fine_tuned")
    yield pytest.param(f"{FAST} {SHORT}", id="fast_cifar")
    yield pytest.param(
        f"{PLANE} {SHORT} model.batch_norm=before trainer.schedule=cosine", id="norm"
    )


EVERY = list(every_component())
