"""Build the network that a run's `model` settings describe."""

import torch

from regexp.models.base import Network, StackableModel
from regexp.models.module import ModuleNetwork
from regexp.stack.components import TARGET, Settings, arguments, class_named
from regexp.stack.streams import Streams, derived_seed
from regexp.training.batches import StackData

FIRST_EXAMPLES = 5000


def is_stackable(model: Settings) -> bool:
    return issubclass(class_named(model[TARGET]), StackableModel)


def build_network(model: Settings, data: StackData, streams: Streams) -> Network:
    make, settings = class_named(model[TARGET]), arguments([model])
    input_shape, outputs = tuple(data.train.x.shape[2:]), data.train.y.shape[2]
    if is_stackable(model):
        network: Network = make(**settings).network(input_shape, outputs, streams)
        return network
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(derived_seed(streams.seeds[0], "init"))
        module = make(input_shape=input_shape, outputs=outputs, **settings)
        module.to(streams.device, streams.dtype)
        if hasattr(module, "start_from_data"):
            module.start_from_data(data.standardise(data.train.take(slice(FIRST_EXAMPLES))[0])[0])
    return ModuleNetwork(module)
