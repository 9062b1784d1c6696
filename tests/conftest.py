import os
from functools import cache

import pytest
import torch
from hypothesis import HealthCheck, Phase, settings

from regexp.cli.main import main
from regexp.datasets import download
from regexp.datasets.sources import data_folder

REAL_DATA = data_folder()

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The tests run in two processes, and their models are tiny.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test has an empty working folder and an empty data folder, and can download nothing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REGEXP_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("REGEXP_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("HYDRA_FULL_ERROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    store = download.HTTPStore

    def loopback_only(url, **options):
        if not url.startswith("http://127.0.0.1:"):
            raise ConnectionError("cannot connect")
        return store(url, **options)

    monkeypatch.setattr(download, "HTTPStore", loopback_only)


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    """Even where there is a GPU. test_gpu.py lifts this."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    # Cached like the real one: importing torch's compiler looks inside it.
    monkeypatch.setattr(torch.backends.mps, "is_available", cache(lambda: False))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def real(monkeypatch):
    """Call it with a data set's class to use the real files, or to skip where they are absent."""

    def use(dataset):
        name = dataset.source.name
        if not dataset.source.files_in(REAL_DATA):
            pytest.skip(f"{name} is not in {REAL_DATA}: run `regexp data fetch {name}`")
        monkeypatch.setenv("REGEXP_DATA", str(REAL_DATA))

    return use


@pytest.fixture
def cli(capsys):
    """Runs a command line, checks its exit status, and returns all that it printed."""

    def run(line, status=0):
        import shlex

        found = main(shlex.split(line))
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        assert "Traceback" not in printed or line.startswith("runs")
        return printed

    return run
