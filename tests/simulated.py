"""Results that are made up, so that the true effect is known."""

import numpy as np

from regexp.analysis.blocks import blocks_name
from regexp.analysis.results import Results, table_of
from regexp.report.outline import outline_of
from regexp.store.records import Entry, Manifest, Record

SHARED = {"_target_": "regexp.datasets.mnist.MNIST"}
DRAWN = {"_target_": "regexp.datasets.rings.Rings", "test_size": 2000}
LATTICE = {"_target_": "regexp.datasets.mixture.Mixture", "test_size": 2000}


def results_of(arms, dataset=DRAWN, arrays=None):
    """Makes results from {arm or (arm, λ): {metric: values}}, or from the test losses alone.

    Values are [seed], or [seed, block]. None is a run that diverged. The metric `curve` is the
    training loss at epochs 1, 2 and so on. Each seed has its own `dataset.seed` by default.
    """
    entries, records, arrays = [], {}, arrays or {}
    for key, measured in arms.items():
        arm, lam = key if isinstance(key, tuple) else (key, 0)
        metrics = measured if isinstance(measured, dict) else {"test_loss": measured}
        for seed, values in enumerate(zip(*metrics.values(), strict=True)):
            run, found = f"{arm}{lam}{seed}", dict(zip(metrics, values, strict=True))
            curve, has_diverged = list(found.pop("curve", [0])), values[0] is None
            entries.append(
                Entry(id=run, arm=arm, seed=seed, settings={"lam": lam}, options={"dataset": "d"})
            )
            records[run] = Record(
                id=run,
                status="diverged" if has_diverged else "done",
                metrics={} if has_diverged else {n: np.mean(v) for n, v in found.items()},
                curves={"epoch": list(range(1, len(curve) + 1)), "train_loss": curve},
                spec={"seed": seed, "dataset": {"seed": seed} | dataset},
                data=str(dataset.get("seed", seed)),
                **{
                    "examples": 1,
                    "stand_in": False,
                    "command": "",
                    "finished": "",
                    "provenance": {},
                },
            )
            arrays.setdefault(run, {blocks_name(n): v for n, v in found.items() if np.ndim(v)})
    manifest = Manifest(
        **{"name": "n", "experiment": None, "budget": "quick", "is_trial": False, "command": ""},
        axes=["lam"],
        report={},
        entries=entries,
    )
    return Results(manifest, table_of(manifest, records), records, arrays.__getitem__, None)


def judged(report, results):
    outline = outline_of(report)
    return outline.findings(outline.completed(results))
