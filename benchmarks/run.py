"""Time regexp and its baselines in turn, check that they reach the same quality, and print ratios.

python benchmarks/run.py            # everything on the CPU
python benchmarks/run.py esl mnist  # some of it
python benchmarks/run.py gpu        # everything on a CUDA GPU
python benchmarks/run.py manual     # what docs/performance.md shows, and write it there
"""

import contextlib
import re
import sys
import tempfile
from collections.abc import Callable, Iterator

import components
import convolutions
import gpu
import release
import scaling
import small_nets
import tables
import torch
from measuring import HEADER, ROOT, Row

from regexp.backends.devices import describe, has_bf16

ON_A_CPU: dict[str, Callable[[], Iterator[Row]]] = {
    "sweep": small_nets.sweep_command,
    "training": small_nets.sweep_training,
    "esl": small_nets.esl_fits,
    "mnist": small_nets.mnist_sweep,
    "cifar": release.cifar_commands,
    "report": release.report,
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
MANUAL = ROOT / "docs" / "performance.md"
TABLES = {
    "Training": ["sweep", "training", "esl", "mnist", "cifar", "report", "resnet", "dropout"],
    "Commands": ["start", "runs", "data", "memory"],
    "`compare` and `predict`": ["compare"],
}
"""The benchmarks whose rows make the first table under each of these headings."""


def write_table(heading: str, rows: list[Row]) -> None:
    before, title, after = MANUAL.read_text("utf-8").partition(f"## {heading}\n")
    table = "\n".join([HEADER, *map(str, rows), ""])
    MANUAL.write_text(
        before + title + re.sub(r"(?m)(^\|.*\n)+", lambda _: table, after, count=1), "utf-8"
    )


def main() -> None:
    groups = {"gpu": list(ON_A_GPU), "manual": [name for own in TABLES.values() for name in own]}
    names = [name for word in sys.argv[1:] or ON_A_CPU for name in groups.get(word, [word])]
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
    print(HEADER)
    found: dict[str, list[Row]] = {name: [] for name in names}
    for name, rows in found.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for row in BENCHMARKS[name]():
                print(row, flush=True)
                rows.append(row)
    for heading, own in TABLES.items() if "manual" in sys.argv else ():
        write_table(heading, [row for name in own for row in found[name]])
    if not all(row.agrees for rows in found.values() for row in rows):
        sys.exit("A quality check failed, so its ratio does not count.")


if __name__ == "__main__":
    main()
