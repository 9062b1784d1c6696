"""Train a stack in memory, straight from overrides."""

import textwrap
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from regexp.backends.choice import backend_for
from regexp.backends.devices import device_for
from regexp.config.composer import Composer
from regexp.config.expansion import Expansion
from regexp.config.request import read_requests
from regexp.datasets.data import Data, Examples
from regexp.execution.outcome import outcome_of
from regexp.planning.backbones import with_backbones
from regexp.planning.data_cache import DataCache
from regexp.planning.plan import make_plan
from regexp.stack.components import TARGET, build, class_named
from regexp.stack.streams import Streams
from regexp.training.learner import Learner
from regexp.training.loop import Training

ROOT = Path(__file__).parents[1]
COMPOSER = Composer()
DATA = DataCache()
PLANE = "dataset=mixture dataset.train_size=24 dataset.val_size=12 probe=[]"
IMAGES = "dataset=mnist dataset.stand_in=true dataset.train_size=24 probe=[]"
SHORT = "trainer.epochs=3 trainer.batch_size=8"


def options(group):
    return COMPOSER.options(group)


def sweeps():
    """Every experiment but the one that is a comparison."""
    return [name for name in options("exp") if name != "league"]


def knob_of(group, name):
    return class_named(COMPOSER.compose([], {group: [name]})[group][name][TARGET]).knob


@cache
def specs(line):
    line += " model.stand_in=true" * ("model=pretrained" in line or "+exp=transfer" in line)
    request = read_requests(COMPOSER, line.split())[0]
    return [cell.spec for cell in with_backbones(Expansion(request).runs, request, [])]


def learner(line, data=None):
    members = specs(line) if isinstance(line, str) else line
    return Learner(members, [data or DATA(spec) for spec in members], device_for(members[0]))


def training(line, data=None):
    stack = learner(line, data)
    return Training(stack, backend_for(stack))


def trained(line, data=None):
    """The learner after training, and its outcome."""
    run = training(line, data)
    for _ in run.steps():
        pass
    return run.learner, outcome_of(run)


def weights(line, data=None):
    return trained(line, data)[0].parameters.flat


def table_data(x, y, classes=0):
    """Data that trains, validates and tests on the same rows."""
    y = np.eye(classes)[y] if classes else np.reshape(y, (len(x), -1))
    rows = Examples(np.asarray(x, np.float32), y.astype(np.float32))
    return Data(rows, rows, rows, tuple(map(str, range(classes))), {})


def component(group, name, **settings):
    """A regularizer or augmentation for a stack of one."""
    words = " ".join(f"{group}.{name}.{key}={value}" for key, value in settings.items())
    return build([specs(f"{group}={name} {words}")[0][group][name]])


def noise(purpose="test", seed=0):
    return Streams([seed], torch.device("cpu"), torch.float32)(purpose)


def plan(line, config_dir=None):
    composer = Composer(config_dir) if config_dir else COMPOSER
    return make_plan(read_requests(composer, line.split())[0])


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")


def photos_in(folder, count):
    """Writes dark images of the class ant and bright ones of bee, and returns their paths."""
    generator, paths = np.random.default_rng(0), []
    for name, floor in (("ant", 0), ("bee", 100)):
        Path(folder, name).mkdir(parents=True)
        for number in range(count):
            paths.append(Path(folder, name, f"{number}.png"))
            pixels = generator.integers(floor, floor + 150, (12, 12, 3), np.uint8)
            Image.fromarray(pixels).save(paths[-1])
    return paths
