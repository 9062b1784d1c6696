"""The whole page in Chromium, as a single file with no network."""

import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.distance import directed_hausdorff
from support import options, write

import regexp
from regexp.report.outline import outline_of
from regexp.report.page.page import write_page
from regexp.report.reference import load_reference
from regexp.store.reference import shipped_folder
from regexp.store.store import Store

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</script><script>document.title='taken'</script>"
DESKTOP, PHONE = {"width": 1366, "height": 768}, {"width": 320, "height": 640}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"),
]


@pytest.fixture
def runs(tmp_path_factory, worker_id):
    """A runs folder with the lecture and one sweep of a user's. The tests' processes share it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "page"
    with FileLock(f"{folder}.lock"):
        if not (folder / "report" / "index.html").exists():
            slider = {"key": "optimizer.lr", "title": HOSTILE}
            odd = {
                "sweep": {
                    "grid": ["optimizer.lr=0,0.1", "dataset.train_size=50,200", "seed=range(9)"]
                },
                "trainer": {"epochs": 200, "evaluations": 200},
                "report": {"title": HOSTILE, "sliders": [slider]},
            }
            write("mine/exp/odd.yaml", f"# @package _global_\n{json.dumps(odd)}")
            regexp.train("+exp=odd", f"runs_dir={folder}", config_dir="mine")
            write_page(Store(folder), "slides", footer=True)
    return folder


@pytest.fixture
def open_page(runs):
    """Opens a copy of the page that has no other file beside it, and expects no error."""
    from playwright.sync_api import sync_playwright

    address = Path(shutil.copy(runs / "report" / "index.html", ".")).resolve().as_uri()
    problems, allowed = [], ("data:", "blob:", "file:")

    def opened(viewport=DESKTOP, **settings):
        tab = browser.new_page(viewport=viewport, **settings)
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", problems.append)
        tab.on("request", lambda r: r.url.startswith(allowed) or problems.append(r.url))
        tab.goto(address)
        tab.wait_for_function("[...document.images].every((image) => image.naturalWidth)")
        return tab

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield opened
    assert problems == []


def downloaded(tab, link):
    with tab.expect_download() as download:
        link.click()
    assert download.value.suggested_filename == link.get_attribute("download")
    return Path(download.value.path()).read_bytes()


def test_the_first_screen_has_the_slider_and_the_headlines_and_the_scorecard_is_last(open_page):
    tab = open_page()
    assert Path("index.html").stat().st_size < 15e6
    links = tab.locator(".headlines a").all()
    assert [link.get_attribute("href") for link in links] == [
        "#weight_decay_2d",
        "#mixup_cifar",
        "#dropout_cifar",
    ]
    for part in (tab.locator("header .picture"), *links):
        box = part.bounding_box()
        assert box["y"] + box["height"] <= DESKTOP["height"]
    anchors = tab.locator("section").evaluate_all("(all) => all.map((each) => each.id)")
    assert sorted(anchors[1:-2]) == sorted(options("exp"))
    assert anchors[-2:] == ["your-runs-odd-quick", "the-scorecard"]
    assert tab.locator("#the-scorecard li .verdict").first.inner_text() == "contradicted"
    assert HOSTILE in tab.locator(".own h3").inner_text()
    assert tab.title() != "taken"
    tab.locator("#the-scorecard").scroll_into_view_if_needed()
    assert 0 <= tab.locator("nav a[href='#ridge']").bounding_box()["y"] < DESKTOP["height"]


def test_figures_tables_and_curves_download(open_page, runs):
    tab, folder = open_page(), runs / "report" / "weight_decay_2d-quick"
    assert tab.locator("figure").count() == tab.locator("figure .svg[href^=blob]").count()
    svg = downloaded(tab, tab.locator("#weight_decay_2d .svg").first).decode()
    assert "No weight decay" in svg
    assert "Reference results" in svg
    for _ in range(2):
        png = Image.open(io.BytesIO(downloaded(tab, tab.locator("#weight_decay_2d .png").first)))
        pair = (
            each.convert("RGB").resize((160, 90))
            for each in (png, Image.open(folder / "boundary.png"))
        )
        assert np.abs(np.subtract(*pair, dtype=int)).mean() < 2
    large = (runs / "odd-quick" / "curves.csv").read_bytes()
    assert len(large) > 500_000
    assert downloaded(tab, tab.locator(".own").get_by_text("curves.csv")) == large
    for link in tab.locator("#mixup_cifar .csv").all()[:5]:
        assert (
            downloaded(tab, link)
            == (runs / "report/mixup_cifar-quick" / link.inner_text()).read_bytes()
        )


def test_the_slider_draws_the_boundary_of_the_figure(open_page):
    results = load_reference(shipped_folder() / "weight_decay_2d-quick")
    outline = outline_of(results.manifest.report)
    layout = outline.figures["boundary"].layout(outline.completed(results), outline.labeler, "")
    panel, _, part = layout.copies[0]
    panel.draw(axes := Figure().add_subplot(), part, outline.labeler)
    contour = next(each for each in axes.collections if not each.filled)
    in_the_figure = axes.transLimits.transform(contour.get_paths()[0].vertices)

    slider = open_page().locator("header .slider")
    assert slider.locator("output").inner_text() == "0"
    lines = slider.locator(".boundary").evaluate_all(
        "(all) => all.map((l) => l.getAttribute('points'))"
    )
    points = np.array(re.split("[ ,]", " ".join(lines)), float).reshape(-1, 2) / 300
    points[:, 1] = 1 - points[:, 1]
    assert directed_hausdorff(points, in_the_figure)[0] < 0.002
    assert directed_hausdorff(in_the_figure, points)[0] < 0.002
    assert f"test error {part.first().metrics['test_error']:.1%}" in slider.inner_text()


def test_each_slider_moves_names_what_it_holds_fixed_and_agrees_with_its_thumb(open_page):
    tab = open_page()
    for experiment in ("overfitting", "bias_variance", "dropout_2d", "early_stopping"):
        assert tab.locator(f"#{experiment} .slider").count() == 1
    titles = tab.locator(".own .slider b").all_inner_texts()
    assert titles == [f"{HOSTILE}, training examples = {size}:" for size in (50, 200)]
    for slider in tab.locator(".slider").all():
        before = slider.locator(".picture").inner_html()
        slider.locator("input").press("ArrowRight")
        assert slider.locator(".picture").inner_html() != before
    write("other.html", "<p>Another page</p>")
    tab.goto(Path("other.html").resolve().as_uri())
    tab.go_back()
    for slider in tab.locator(".slider").all():
        labels = json.loads(slider.locator("script").text_content())["labels"]
        thumb = int(slider.locator("input").input_value())
        assert slider.locator("output").inner_text() == labels[thumb]


def test_on_a_phone_nothing_is_cut_off_and_no_figure_text_is_under_9_pixels(open_page):
    tab = open_page(PHONE)
    tab.evaluate("document.querySelectorAll('main details').forEach((each) => (each.open = true))")
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    figures = tab.locator("figure img").evaluate_all(
        """(all) => Promise.all(all.map(async (image) =>
            [image.alt, image.clientWidth, await (await fetch(image.currentSrc)).text()]))"""
    )
    assert len(figures) > 50
    for alt, pixels, svg in figures:
        # Matplotlib draws its glyphs 100 points high, and scales each text to its size.
        points = 100 * min(map(float, re.findall(r"<!--[^>]*--><g [^>]*scale\(([\d.]+)", svg)))
        assert points * pixels / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1]) >= 9, alt
        assert len(alt) > 30
    sizes = tab.locator("section .views text").evaluate_all(
        "(all) => all.map((t) => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
    )
    assert min(sizes) >= 9


def test_the_dark_theme_follows_the_system_and_can_be_switched(open_page):
    def brightness():
        return np.mean(Image.open(io.BytesIO(figure.screenshot())).convert("L"))

    tab = open_page(color_scheme="dark")
    figure = tab.locator("#ridge figure").first
    assert brightness() < 60
    tab.locator("nav button").click()
    assert brightness() > 200
