"""The manual's commands and examples, at the smoke budget. CI runs them on an installed wheel."""

import inspect
import re
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import ROOT, options, write

import regexp
from regexp.training.step import train_step

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(sh|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def make_users_files():
    generator = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"age": generator.integers(20, 80, 60), "ward": generator.choice(["a", "b"], 60)}
    )
    rows.assign(outcome=np.where(rows["age"] > 50, "ill", "well")).to_csv(
        "patients.csv", index=False
    )
    rows.to_csv("new.csv", index=False)
    for name in ("adult.data", "adult.test"):
        pd.read_csv("patients.csv").to_csv(name, index=False, header=False)
    np.savez("scans.npz", x=generator.random((20, 16, 16)), y=np.arange(20) % 2)
    for index in range(20):
        (folder := Path("photos", "ab"[index % 2])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(generator.integers(256, size=(40, 50, 3), dtype=np.uint8)).save(
            folder / f"{index}.jpg"
        )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_a_pages_examples_run(page, cli, monkeypatch):
    make_users_files()
    for name in ("train", "compare"):
        monkeypatch.setattr(
            regexp, name, partial(getattr(regexp, name), "budget=smoke"), raising=False
        )
    for language, text in blocks(page):
        if named := re.search(r"^# (my_conf/\S+)$", text, re.MULTILINE):
            write(named[1], text)
        elif language == "python":
            exec(text, {})
        for line in text.splitlines() if language == "sh" else ():
            program, *words = shlex.split(line.removeprefix("uv run "), comments=True)
            if program == "regexp":
                trains = words[0] in ("train", "compare")
                assert cli(shlex.join(words + ["budget=smoke"] * trains))


def test_the_architecture_page_prints_the_step_as_it_is():
    assert inspect.getsource(train_step) in (ROOT / "docs" / "architecture.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    ("page", "groups"),
    [
        ("experiments", ["exp"]),
        ("methods", ["regularizer", "augmentation", "optimizer"]),
        ("commands", ["dataset", "model"]),
    ],
)
def test_every_option_is_in_the_manual(page, groups):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert [name for group in groups for name in options(group) if f"`{name}`" not in text] == []
