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
from sklearn.datasets import load_breast_cancer
from support import ROOT, options, write

import regexp
from regexp.training.step import train_step

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(sh|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def make_users_files():
    generator = np.random.default_rng(0)
    tumors = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "benign"})
    tumors.to_csv("tumors.csv", index=False)
    tumors.drop(columns="benign").head(3).to_csv("new.csv", index=False)
    pd.DataFrame({"age": generator.integers(20, 80, 60), "survived": np.arange(60) % 2}).to_csv(
        "titanic.csv", index=False
    )
    np.savez("digits.npz", x=generator.random((20, 8, 8)), y=np.arange(20) % 2)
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
    names = {}
    for language, text in blocks(page):
        if named := re.search(r"^# (my_conf/\S+)$", text, re.MULTILINE):
            write(named[1], text)
        elif language == "python":
            exec(text, names)
        for line in text.splitlines() if language == "sh" else ():
            program, *words = shlex.split(line.removeprefix("uv run "), comments=True)
            if program == "regexp":
                trains = words[0] in ("train", "compare")
                assert cli(shlex.join(words + ["budget=smoke"] * trains))


def test_the_architecture_page_prints_the_step_as_it_is():
    assert inspect.getsource(train_step) in (ROOT / "docs" / "architecture.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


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
