"""Reads the claims and checks of an experiment's YAML."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import BeforeValidator

from regexp.analysis.claims import Claim, Control
from regexp.analysis.comparisons import BOUNDS, Comparison
from regexp.analysis.published import Published
from regexp.checking import checked
from regexp.errors import UsageError, suggestion

Keys = dict[str, Any]
"""A claim, or a part of one, as it stands in the YAML."""


def read_claim(written: Any) -> Claim:
    """Reads a claim or a check. Its comparisons, control and corrected form inherit its keys."""
    place = "report.claims"
    keys: Keys = checked(Keys, written, place)
    sentence = _sentence(keys.get("claim"), f"{place}.claim")
    own = ("claim", "source", "control", "published", "budgets", "corrected")
    known = [*own, "comparisons", *(each.name for each in fields(Comparison))]
    for key in (key for key in keys if key not in known):
        raise UsageError(f"The claim {sentence!r} has no key {key}. {suggestion(key, known)}")
    shared = {key: value for key, value in keys.items() if key not in own}
    comparisons, control, corrected = _comparisons(shared, {}, place), None, None
    if keys.get("control") is not None:
        changes = checked(Keys, keys["control"], f"{place}.control")
        description = _sentence(changes.pop("description", None), f"{place}.control.description")
        controls = _comparisons(shared, changes, f"{place}.control")
        control = Control(description=description, comparisons=controls)
    if keys.get("corrected") is not None:
        inherited = {k: v for k, v in keys.items() if k not in ("claim", "published", "corrected")}
        changes = checked(Keys, keys["corrected"], f"{place}.corrected")
        if changes.get("kind") in BOUNDS:  # A check needs no control.
            inherited.pop("control", None)
        corrected = read_claim(inherited | changes)
    listed = keys.get("published") or []
    published = [
        checked(Published if isinstance(each, dict) else str, each, f"{place}.published")
        for each in (listed if isinstance(listed, list) else [listed])
    ]
    for each in (each for each in published if isinstance(each, Published)):
        each.check_unit(comparisons[0].metric)
    return Claim(
        claim=sentence,
        comparisons=comparisons,
        source=checked(str, keys.get("source", ""), f"{place}.source"),
        control=control,
        published=published,
        budgets=checked(list[str] | None, keys.get("budgets"), f"{place}.budgets"),
        corrected=corrected,
        is_check=all(each.is_bound for each in comparisons),
    )


def _sentence(text: Any, place: str) -> str:
    if text is None:
        raise UsageError(f"{place} is missing. Say in words what it is.")
    return str(checked(str, text, place))


def _comparisons(shared: Keys, changes: Keys, place: str) -> list[Comparison]:
    """Returns a comparison for each entry of `comparisons`, with a control's `changes` made."""
    if "comparisons" in changes:
        shared, changes = shared | changes, {}
    entries = checked(list[Keys], shared.get("comparisons") or [{}], f"{place}.comparisons")
    merged = [shared | entry | changes | {"comparisons": None} for entry in entries]
    given = [{key: value for key, value in keys.items() if value is not None} for keys in merged]
    return [checked(Comparison, keys, place) for keys in given]


WrittenClaim = Annotated[Any, BeforeValidator(read_claim)]
"""A `Claim` in the report's YAML."""
