"""The launch scripts with the real servers. Only `vllm` and `nvidia-smi` are stand-ins."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from athena_r1.core.configuration import load_settings, read_layers
from support.consults import QUESTION, in_another_process
from support.model_server import ModelServer, qwen3_template
from support.shared import REPOSITORY, absent, require_module
from support.tool_server import free_port

PORTS = {
    "vllm": "ATHENA_VLLM_PORT",
    "tooluniverse": "ATHENA_TOOL_PORT",
    "agui": "AGUI_PORT",
    "openai": "PORT",
}


def script(name, *arguments):
    command = [REPOSITORY / "scripts" / f"launch_{name}.sh", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=240)


def port(service):
    return os.environ[PORTS[service]]


def install(program, body):
    path = Path("bin", program)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def settings():
    return load_settings(read_layers({}, dotenv=Path(".env")))


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in {b"", b"Z"}


def pids_in(output):
    return re.findall(r"\(pid (\d+)\)", output)


@pytest.fixture(autouse=True)
def machine(clean_environment, monkeypatch, tmp_path):
    """A folder, a data folder, free ports and a GPU of the test's own."""
    monkeypatch.chdir(tmp_path)
    Path("bin").mkdir()
    install("nvidia-smi", "echo 'GPU 0: Stand-in (UUID: GPU-0)'")
    stand_in = Path(__file__).with_name("stand_in_vllm.py")
    install("vllm", f'PYTHONPATH="{REPOSITORY}/tests" exec "$PYTHON" "{stand_in}" "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("ATHENA_HOME", str(tmp_path / "data folder"))
    monkeypatch.delenv("LOG_DIR", raising=False)
    monkeypatch.setenv("ATHENA_WORKERS", "1")
    for variable in PORTS.values():
        monkeypatch.setenv(variable, str(free_port()))
    yield
    if list(tmp_path.glob("data folder/launch/*.pid")):
        script("all", "--stop")


def test_the_launched_model_answers_everywhere_until_it_is_stopped(monkeypatch, tmp_path):
    require_module("fastapi")
    monkeypatch.setenv("HOME", str(tmp_path))  # ToolUniverse writes there
    monkeypatch.setenv("TOOLUNIVERSE_LIGHT_IMPORT", "true")
    monkeypatch.setenv("ATHENA_LABELS", "demo")
    monkeypatch.setenv("ATHENA_RAG_MODEL", "lexical")
    monkeypatch.setenv("LOG_DIR", "my logs")
    Path(".env").write_text(own_lines := "# mine\nFDA_API_KEY=mine\n")
    Path("my model").mkdir()
    shutil.copy(qwen3_template(), "my model/chat_template.jinja")

    started = script("all", "my model")
    assert started.returncode == 0, started.stderr
    assert f"ask now uses {tmp_path / 'my model'}" in started.stdout
    assert {log.name for log in Path("my logs").iterdir()} == {f"{s}-{port(s)}.log" for s in PORTS}
    assert settings().tool_server == f"http://127.0.0.1:{port('tooluniverse')}"

    result = json.loads(in_another_process("ask", QUESTION, "--json", cwd="bin").stdout)
    assert result["backend"] == "athena"
    assert "From the launched model." in result["answer"]
    chat = {"model": "athena-r1", "messages": [{"role": "user", "content": QUESTION}]}
    url = f"http://127.0.0.1:{port('openai')}/v1/chat/completions"
    assert "From the launched model." in httpx.post(url, json=chat, timeout=120).text

    Path("bin/.env").write_text("ATHENA_BACKEND=quotes\n")
    monkeypatch.chdir("bin")
    again = script("all", tmp_path / "my model").stdout
    assert pids_in(again) == pids_in(started.stdout)
    assert "ask does not use" in again
    monkeypatch.chdir(tmp_path)
    status = script("all", "--status")
    assert (status.returncode, status.stdout.count(": up at http://127.0.0.1:")) == (0, 4)

    assert script("all", "--stop").stdout.count(": stopped") == 4
    worker = json.loads(Path("vllm.json").read_text())["worker"]
    assert not any(map(is_running, [*pids_in(started.stdout), worker]))
    assert (settings().backend, settings().tool_server) == ("quotes", None)
    assert Path(".env").read_text() == own_lines
    status = script("all", "--status")
    assert (status.returncode, status.stdout.count(": down")) == (1, 4)


def test_vllm_gets_the_published_arguments_and_yields_to_the_users_own_model(monkeypatch):
    monkeypatch.setenv("GPU_MEM", "0.5")
    monkeypatch.setenv("ATHENA_VLLM_CACHE", "/a cache")
    chosen = free_port()
    assert script("vllm", str(chosen)).returncode == 0

    given = json.loads(Path("vllm.json").read_text())
    assert (given["model"], given["port"]) == ("mims-harvard/ATHENA-R1-Qwen3-8B", chosen)
    assert (given["gpu_memory_utilization"], given["cache"]) == (0.5, "/a cache")
    assert settings().vllm_url == f"http://127.0.0.1:{chosen}/v1"
    assert f"vllm-{chosen}: up" in script("all", "--status").stdout
    Path(".env").write_text("ATHENA_BASE_URL=http://127.0.0.1:1/v1\n")
    assert (settings().backend, settings().model) == ("chat", None)
    assert load_settings(read_layers({})).backend == "quotes"  # as the Python API reads them


def test_another_model_needs_a_restart_and_a_failed_start_shows_its_log():
    (pid,) = pids_in(script("vllm", port("vllm"), "first").stdout)
    assert "--restart" in script("all", "too-large").stderr
    assert is_running(pid)

    restarted = script("all", "--restart", "too-large")
    assert restarted.returncode == 1
    assert "CUDA out of memory." in restarted.stderr
    assert not is_running(pid)
    assert settings().backend == "quotes"


def test_a_server_that_ends_at_once_shows_its_log():
    install("vllm", "echo 'No such flag.'; exit 2")
    assert "No such flag." in script("vllm").stderr


def test_without_a_gpu_nothing_starts():
    install("nvidia-smi", "echo 'No devices were found'; exit 6")
    failed = script("all")
    assert failed.returncode == 1
    assert "needs an NVIDIA GPU" in failed.stderr
    assert not list(Path("data folder").rglob("*.log"))


def test_a_missing_vllm_gives_the_command_that_installs_it(monkeypatch):
    Path("bin/vllm").unlink()
    install("python", f'exec "{sys.executable}" "$@"')
    monkeypatch.setenv("PYTHON", "python")
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:/usr/bin:/bin")
    assert 'pip install ".[vllm]"' in script("vllm").stderr


def test_a_server_that_was_already_there_is_used_only_if_it_has_the_model_and_is_never_stopped():
    with ModelServer(models=["theirs"], port=int(port("vllm"))) as server:
        assert "taken by another program" in script("vllm", port("vllm"), "ours").stderr
        assert settings().backend == "quotes"
        assert "not started by these scripts" in script("vllm", port("vllm"), "theirs").stdout
        assert settings().vllm_url == server.url
        assert ": stopped" not in script("all", "--stop").stdout
        assert settings().backend == "quotes"


def test_a_pid_that_has_passed_to_another_process_is_not_signalled():
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as bystander:
        pid_file = Path(f"data folder/launch/vllm-{port('vllm')}.pid")
        pid_file.parent.mkdir(parents=True)
        pid_file.write_text(f"{bystander.pid} Mon Jan  1 00:00:00 2024\n")
        stopped = script("all", "--stop")
        survived = bystander.poll() is None
        bystander.kill()
    assert survived
    assert "had already ended" in stopped.stdout
    assert not pid_file.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["all", "--stpo"], "Unknown option"),
        (["all", "--stop", "--status"], "only one"),
        (["all", "a", "b"], "Too many"),
        (["vllm", "some/model"], "A port is a number"),
        (["tooluniverse", "70000"], "A port is a number"),
    ],
)
def test_bad_arguments_get_their_cause_and_the_usage(arguments, cause):
    refused = script(*arguments)
    assert refused.returncode == 2
    assert cause in refused.stderr
    assert f"Usage: launch_{arguments[0]}.sh" in refused.stderr


def test_the_scripts_pass_shellcheck():
    shellcheck = shutil.which("shellcheck") or absent("shellcheck")
    scripts = (REPOSITORY / "scripts").glob("*.sh")
    checked = subprocess.run([shellcheck, "-x", *scripts], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
