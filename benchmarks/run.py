"""Time regexp and its baselines in turn, check that they reach the same quality, and print ratios.

python benchmarks/run.py            # everything on the CPU
python benchmarks/run.py esl mnist  # some of it
python benchmarks/run.py gpu        # everything on a CUDA GPU
"""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterator

import components
import convolutions
import gpu
import scaling
import small_nets
import tables
import torch
from measuring import Row

from regexp.backends.devices import describe, has_bf16

ON_A_CPU: dict[str, Callable[[], Iterator[Row]]] = {
    "sweep": small_nets.sweep_command,
    "training": small_nets.sweep_training,
    "esl": small_nets.esl_fits,
    "mnist": small_nets.mnist_sweep,
    "resnet": convolutions.resnet,
    "dropout": convolutions.dropout,
    "start": scaling.start_up,
    "runs": scaling.many_runs,
    "data": scaling.much_data,
    "memory": scaling.memory_cap,
    "methods": components.every_method,
    "probes": components.every_probe,
    "figures": components.every_figure,
    "shapes": components.other_shapes,
    "compare": tables.compare_with_grid_search,
}
ON_A_GPU: dict[str, Callable[[], Iterator[Row]]] = {
    "gpu_resnet": gpu.resnet,
    "gpu_sharing": gpu.sharing,
    "gpu_fast_cifar": gpu.fast_cifar,
    "gpu_mnist": gpu.mnist_sweep,
}
BENCHMARKS = ON_A_CPU | ON_A_GPU


def main() -> None:
    names = list(ON_A_GPU) if sys.argv[1:] == ["gpu"] else sys.argv[1:] or list(ON_A_CPU)
    if not set(names) <= set(BENCHMARKS):
        sys.exit(f"{__doc__}\nChoose from: {', '.join(BENCHMARKS)}")
    if set(names) & set(ON_A_GPU):
        if not torch.cuda.is_available():
            sys.exit("torch finds no CUDA GPU here.")
        print(describe(torch.device("cuda")))
    cpu = torch.device("cpu")
    print(
        f"{describe(cpu)}, {torch.get_num_threads()} threads, "
        f"{'with' if has_bf16(cpu) else 'no'} bf16, torch {torch.__version__}\n"
    )
    print("| work | regexp | baseline | its result | ratio | check |\n|---|---|---|---|---|---|")
    agreed = True
    for name in names:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for row in BENCHMARKS[name]():
                print(row, flush=True)
                agreed &= row.agrees
    sys.exit(None if agreed else "A quality check failed, so its ratio does not count.")


if __name__ == "__main__":
    main()
