"""Where the page's results come from, and which of them stand for the lecture's experiments."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from regexp.analysis.results import FULL_SIZE, Results
from regexp.errors import RegexpError
from regexp.report.output import Output, write_output
from regexp.report.reference import load_reference
from regexp.store import records
from regexp.store.records import Manifest
from regexp.store.reference import shipped_folder
from regexp.store.store import Store

BUDGETS = ("quick", *FULL_SIZE)
FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Source:
    """An experiment in the store, or a folder of reference results."""

    name: str
    reference: Path | None = None

    def write(self, store: Store, style: str, footer: bool, *more_formats: str) -> Output:
        if self.reference:
            results, folder = load_reference(self.reference), store.report_folder / self.name
        else:
            results = Results.load(store, store.manifest(self.name))
            folder = store.folder(self.name)
        if results.runs.empty:
            raise RegexpError(f"{self.name} is still searching. Repeat its command to finish it.")
        return write_output(results, folder, style, footer, (*FORMATS, *more_formats))


def candidates(store: Store, manifests: Mapping[str, Manifest]) -> list[Sequence[Source]]:
    """Lists what could stand for each experiment at each size, with the first choice first.

    The user's runs take the reference's place only once all of them have ended, and only if they
    are of the experiment as it is today, with the same figures and claims.
    """
    ranked: dict[tuple[str | None, bool], list[Source]] = defaultdict(list)
    reports = []
    for path in sorted(shipped_folder().glob("*/manifest.json")):
        shipped = records.loads(Manifest, path.read_bytes(), path)
        ranked[_place(shipped)].insert(0, Source(shipped.name, path.parent))
        reports.append((shipped.experiment, shipped.report))
    own = [each for each in manifests.values() if each.budget in BUDGETS and not each.is_trial]
    for manifest in sorted(own, key=lambda each: BUDGETS.index(each.budget)):
        is_current = (manifest.experiment, manifest.report) in reports
        if is_current and all(map(store.is_finished, manifest.run_ids)):
            ranked[_place(manifest)].insert(0, Source(manifest.name))
    return list(ranked.values())


def _place(manifest: Manifest) -> tuple[str | None, bool]:
    return manifest.experiment, manifest.budget in FULL_SIZE
