import gc
import os
import socket
import uuid
import zipfile
from pathlib import Path

import orjson
import pytest
from hypothesis import settings

from support.shared import SAMPLE_LABELS, absent, require, require_module

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# Each core has a worker, so the threads of NumPy and torch would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

PRODUCT_VARIABLES = ("ATHENA_", "AZURE_", "TOOLUNIVERSE_", "VLLM_URL", "FDA_API_KEY", "INFER_")


def pytest_collection_finish():
    """The collector would otherwise scan every module and label, thousands of times."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """One data folder for the whole run, so that indexes are built once."""
    return Path(os.environ.get("TEST_ATHENA_HOME") or tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def dead_url():
    """A loopback port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, shared_home, dead_url):
    for name in list(os.environ):
        if name.startswith(PRODUCT_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ATHENA_HOME", str(shared_home))
    # So that no test can reach a real service by forgetting its stand-in.
    for service in ("OPENFDA", "OPENTARGETS", "MONARCH"):
        monkeypatch.setenv(f"ATHENA_{service}_URL", dead_url)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """An empty database for threads, of each kind in turn."""
    if request.param == "sqlite":
        yield str(tmp_path / "threads.sqlite")
        return
    require_module("psycopg")
    import psycopg

    server = os.environ.get("TEST_POSTGRES_URL") or absent("a Postgres at TEST_POSTGRES_URL")
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def sample_records():
    with zipfile.ZipFile(require(SAMPLE_LABELS)) as archive:
        return orjson.loads(archive.read(archive.namelist()[0]))["results"]


@pytest.fixture(scope="session")
def sample_source(shared_home):
    from athena_r1.core.settings import Settings
    from athena_r1.evidence.sources import open_labels

    return open_labels(Settings(labels=str(require(SAMPLE_LABELS)), home=shared_home))
