"""Steps of convolutional networks. Both sides run the same architecture."""

from collections.abc import Iterator

import torch
from baselines.image_loops import PerImage, stepper
from measuring import Row, best_product_rate, data_of, module_of, per_call, plan, step_time
from torch import nn
from torch.utils.data import DataLoader
from torch.utils.flop_counter import FlopCounterMode

from regexp.backends.devices import has_bf16


def _precisions() -> list[str]:
    return ["bf16", "fp32"] if has_bf16(torch.device("cpu")) else ["fp32"]


def resnet() -> Iterator[Row]:
    line = "+exp=mixup_cifar budget=paper arms=[mixup] dataset=cifar10 model=preact_resnet18"
    planned, net = plan(line), module_of(plan(line))
    data = data_of(planned)
    batches = iter(DataLoader(PerImage(data.train.x, data.train.y, data.fitted, True), 128, True))
    step = stepper(net, mixup=True, lr=0.1, weight_decay=1e-4)
    theirs = per_call(lambda: step(*next(batches)))
    with FlopCounterMode(display=False) as counter:
        net(torch.zeros(2, 3, 32, 32)).sum().backward()
    for precision in _precisions():
        ours = step_time(f"{line} trainer.precision={precision}")
        peak = best_product_rate(torch.bfloat16 if precision == "bf16" else torch.float32)
        share = 64 * counter.get_total_flops() / ours / peak
        check = f"{128 / ours:.0f} images a second, {share:.0%} of {peak / 1e9:.0f} GFLOP/s"
        work = f"a step of PreAct ResNet-18 with crop, flip and mixup, {precision}"
        yield Row(work, ours, "fp32, DataLoader, per-image transforms", theirs, check)


def dropout() -> Iterator[Row]:
    net = "model={channels:[32,48,64,96,96],kernels:[3,3,3,3,1],strides:[2,1,2,2,1]}"
    line, layers = f"+exp=dropout_cifar seed=0 trainer.batch_size=100 {net}", []
    for layer in module_of(plan(line)):
        layers += [layer, nn.Dropout(0.2)] if isinstance(layer, nn.ReLU) else [layer]
    step, batch = (
        stepper(nn.Sequential(*layers), lr=0.01),
        (torch.randn(100, 3, 32, 32), torch.arange(100) % 10),
    )
    theirs = per_call(lambda: step(*batch))
    for precision in _precisions():
        none, sampled, analytic = (
            step_time(f"{line} arms=[{arm}] trainer.precision={precision}")
            for arm in ("none", "dropout", "analytic")
        )
        work = f"a step of a five-layer convnet with dropout, {precision}"
        yield Row(work, sampled, "plain fp32 torch with `nn.Dropout`", theirs)
        yield Row(
            work,
            sampled,
            "our step with no dropout",
            none,
            f"dropout adds {sampled / none - 1:.0%}",
        )
        check = f"{analytic / sampled:.1f} times the cost"
        yield Row(
            f"the same with analytic dropout, {precision}", analytic, "our dropout", sampled, check
        )
