import importlib
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from athena_r1.evidence.label import Label
from support.label_files import record
from support.shared import require_module


@pytest.fixture
def load(monkeypatch):
    require_module("tooluniverse")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def get_uncompressed(address):
    return httpx.get(address, headers={"Accept-Encoding": "identity"})


def test_replies_share_the_stand_ins_bandwidth(load):
    label = record("velotrazine", description=["long " * 20_000])
    with load("consult_runs").DistantOpenFda([label], 0, megabits=4) as openfda:
        address = f"{openfda.url}/drug/label.json?search=set_id:velotrazine"
        started = time.monotonic()
        with ThreadPoolExecutor() as threads:
            list(threads.map(get_uncompressed, [address] * 3))
        assert time.monotonic() - started >= sum(openfda.sizes) * 8 / 4e6 > 0.6


def test_a_reply_is_charged_for_its_gzipped_size_if_the_client_takes_gzip(load):
    label = record("velotrazine", description=["long " * 20_000])
    with load("consult_runs").DistantOpenFda([label], 0, megabits=1000) as openfda:
        address = f"{openfda.url}/drug/label.json?search=set_id:velotrazine"
        plain, gzipped = get_uncompressed(address), httpx.get(address)

    assert gzipped.json() == plain.json()
    assert openfda.sizes == [len(plain.content), gzipped.num_bytes_downloaded]
    assert gzipped.num_bytes_downloaded < len(plain.content) / 10


def test_a_drug_does_not_own_the_label_of_a_longer_name(load):
    labels = [Label(record(name), name) for name in ("esvelotrazine", "velotrazine")]
    assert load("consult_script").own_labels(labels, "velotrazine") == labels[1:]


def test_the_worst_prompt_is_printed_beside_the_runs_sum(load, capsys):
    prompt = load("consult_prompts").Prompt
    prompts = [prompt(10, 0, 0), prompt(1000, 900, 900), prompt(200, 100, 20)]
    load("consult_report").Report().prefixes({"run": prompts})
    assert capsys.readouterr().out.splitlines()[-1].split()[1:5] == ["92.0%", "76.0%", "20.0%", "1"]
