import pytest

from support.shared import require_module
from support.training import QUESTION, Scripted, attempt_with, bench_in, tiny_model


@pytest.fixture(autouse=True, scope="module")
def no_telemetry():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        yield


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bench = bench_in(tmp_path_factory.mktemp("bench"))
    yield bench
    bench.close_tools()


@pytest.fixture
def play(bench):
    """The attempt that these replies make in the real graph."""

    def play(*replies, question=QUESTION, **options):
        return attempt_with(bench, Scripted(replies), question, **options)

    return play


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    require_module("trl")
    return str(tiny_model(tmp_path_factory.mktemp("tiny")))
