"""Downloads, against a server on this machine that misbehaves as real ones do."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from regexp.datasets import download
from regexp.datasets.cifar import CIFAR10
from regexp.datasets.sources import data_folder, fingerprint
from regexp.errors import RegexpError

RECORDS = np.random.default_rng(0).integers(10, size=(20, 3073), dtype=np.uint8).tobytes()
HALF = len(RECORDS) // 2
FAULTS = ["403", "503", "html", "trickle", "cut", "altered"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.path.split("/")[1]
        is_first_try = self.server.asked.count(self.path) == 1
        if fault.isdigit() or (fault == "busy_once" and is_first_try):
            self.send_error(int(fault) if fault.isdigit() else 503)
            return
        body = {"html": b"<html>Sign in</html>", "altered": RECORDS[:-1] + b"\xff"}.get(
            fault, RECORDS
        )
        wanted = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(wanted[1]) if wanted and fault != "cut" else 0
        self.send_response(302 if fault == "moved" else 206 if start else 200)
        if fault == "moved":
            self.send_header("Location", self.path.replace("moved", "cut_once"))
            self.end_headers()
            return
        self.server.starts.append(start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("ETag", '"1"')
        self.end_headers()
        breaks_off = fault == "cut" or (fault in ("cut_once", "stall_once") and is_first_try)
        with suppress(ConnectionError):
            for _ in range(100 * (fault == "trickle")):
                self.wfile.write(b"\0")
                time.sleep(0.05)
            self.wfile.write(body[start : HALF if breaks_off else None])
        time.sleep(0.6 * (breaks_off and fault == "stall_once"))

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Call it with the sources' faults, in order, to make CIFAR-10 a tiny set served that way."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.starts = [], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(download, "PATIENCE_SECONDS", 0.4)
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.002)
    files = [tmp_path / "train.bin", tmp_path / "test.bin"]
    for file in files:
        file.write_bytes(RECORDS)
    genuine = fingerprint(CIFAR10.source.parse(files))

    def publish(*faults):
        base = f"http://127.0.0.1:{server.server_port}"
        sources = tuple(tuple(f"{base}/{fault}/{file.name}" for file in files) for fault in faults)
        tiny = replace(
            CIFAR10.source, mirrors=sources, is_genuine=lambda a: fingerprint(a) == genuine
        )
        monkeypatch.setattr(CIFAR10, "source", tiny)
        return server.asked

    publish.starts = server.starts
    yield publish
    server.shutdown()
    server.server_close()


TRAIN = "train dataset=cifar10 dataset.val_size=4 model=linear trainer.epochs=1"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_source_is_left_for_the_next(serve, fault):
    asked, started = serve(fault, "good"), time.monotonic()
    download.fetch(CIFAR10.source)
    assert asked[-2:] == ["/good/train.bin", "/good/test.bin"]
    assert len(CIFAR10.source.load()["train_x"]) == 20
    assert fault != "trickle" or time.monotonic() - started < 4.9, "it waited for the whole trickle"


@pytest.mark.parametrize(
    ("fault", "starts"),
    [("busy_once", [0]), ("cut_once", [0, HALF]), ("stall_once", [0, HALF]), ("moved", [0, HALF])],
)
def test_a_download_is_retried_and_resumes_where_it_broke_off(serve, fault, starts):
    serve(fault)
    download.fetch(CIFAR10.source)
    assert serve.starts == starts * 2
    assert len(CIFAR10.source.load()["train_x"]) == 20


def test_when_all_fail_one_message_says_what_to_put_where_and_nothing_is_kept(serve, cli):
    serve(*FAULTS)
    message = cli(TRAIN, 1)
    for part in ("403", "503", "too slow", "regexp data import cifar10", str(data_folder())):
        assert part in message
    assert [path.name for path in data_folder().iterdir() if path.suffix != ".lock"] == []
    assert not Path("runs").exists()


def test_training_downloads_once_and_a_dry_run_never(serve, cli):
    asked = serve("good")
    assert "would be downloaded" in cli(f"{TRAIN} dry_run=true")
    assert not asked
    cli(TRAIN)
    cli(f"{TRAIN} seed=1")
    assert len(asked) == 2


def test_cold_starts_share_one_download(serve):
    asked = serve("good")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(download.fetch, [CIFAR10.source] * 4))
    assert len(asked) == 2


def test_a_folder_that_holds_the_data_is_never_written_to(serve, cli):
    serve("good")
    cli("data fetch cifar10")
    before = {path: path.stat().st_mtime_ns for path in [data_folder(), *data_folder().iterdir()]}
    cli(TRAIN)
    cli("data fetch cifar10")
    assert {p: p.stat().st_mtime_ns for p in [data_folder(), *data_folder().iterdir()]} == before


def test_a_folder_that_cannot_be_written_is_explained(serve):
    serve("good")
    data_folder().write_text("a file in the folder's place")
    with pytest.raises(RegexpError, match="Set REGEXP_DATA"):
        download.fetch(CIFAR10.source)


def test_import_verify_and_mend(serve, cli):
    serve("good")
    assert "missing" in cli("data")
    assert "not a good copy" in cli("data import cifar10 train.bin", 2)
    assert "here" in cli("data import cifar10 train.bin test.bin")
    copy = CIFAR10.source.copy_in(data_folder())
    copy.write_bytes(copy.read_bytes()[:-10])
    assert "regexp data fetch cifar10" in cli("data verify", 1)
    cli("data fetch cifar10")
    assert "cifar10: good" in cli("data verify")
    assert "Did you mean cifar10?" in cli("data fetch cifar1", 2)
