"""Names the user's own work by what sets it apart: the file and the target, or the overrides."""

from pathlib import Path
from typing import Any

from regexp.quoting import overrides_in
from regexp.report.output import Output

OUTPUT_KEYS = ("+exp", "name", "style", "footer", "runs_dir", "reference_dir")
DATA_KEYS = ("dataset", "dataset.path", "dataset.target")


def own_title(output: Output) -> dict[str, Any]:
    """Returns the title, and the overrides that the title does not already tell of."""
    manifest, data = output.results.manifest, _own_data(output)
    words = overrides_in(manifest.command)
    told = (*OUTPUT_KEYS, *(DATA_KEYS if data else ()))
    overrides = [word for word in words if word.partition("=")[0] not in told]
    # A shipped title states a result, which other runs need not share.
    is_changed = manifest.experiment and manifest.is_trial
    kind = manifest.experiment if is_changed else output.outline.title or manifest.experiment
    return {"title": ": ".join(filter(None, [kind, data])) or "Training", "overrides": overrides}


def _own_data(output: Output) -> str:
    datasets = [record.spec["dataset"] for record in output.results.records.values()]
    found = {(each.get("path"), each.get("target")) for each in datasets}
    if len(found) != 1 or not datasets[0].get("path"):
        return ""
    path, target = found.pop()
    file = "a DataFrame" if Path(path).parts[-3:-1] == ("store", "frames") else Path(path).name
    return f"{target} in {file}" if target else file
