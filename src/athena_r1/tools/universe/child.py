"""ToolUniverse in a child process, where its prints, environment and patches can do no harm."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.settings import Settings
from athena_r1.tools.tool import Tool
from athena_r1.tools.universe.environment import child_environment
from athena_r1.tools.universe.reply import MONARCH, OPEN_TARGETS, OPENFDA, Reply

START_SECONDS = 180
# The child holds each call to the timeout and knows why it ran out, so it gets time to say so.
_GRACE_SECONDS = 2
_ENDED = {"error": "its process ended. The next call starts it again."}


class ChildUniverse:
    """Starts the child at the first call, and again if it has ended."""

    def __init__(self, settings: Settings, tools: Sequence[Tool]) -> None:
        self._settings = settings
        self._tools = tools
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def call(
        self, name: str, arguments: dict[str, Any], definition: Mapping[str, Any] | None = None
    ) -> Reply:
        """`definition` is that of a generated Open Targets tool, which ToolUniverse lacks."""
        call = {"name": name, "arguments": arguments, "definition": definition}
        child, timeout = self._running(), self._settings.tool_timeout
        try:
            reply = child.ask(call, timeout + _GRACE_SECONDS)
        except TimeoutError:
            child.stop_if_idle()
            raise SourceUnavailableError(
                f"The tool gave no answer in {timeout:g} s. Try again, or raise tool_timeout."
            ) from None
        return Reply(reply["result"], reply["exchanges"])

    def check(self) -> str:
        self._running()
        return f"ToolUniverse {version('tooluniverse')} loads on this machine."

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.stop()
            self._child = None

    def _running(self) -> "_Child":
        with self._lock:
            if self._child is None or self._child.has_ended():
                self._child = self._start()
                # The thread that reads replies keeps the child alive, so its end is tied to ours.
                weakref.finalize(self, self._child.stop)
            child = self._child
        try:
            if not child.loaded:
                child.ask(None, START_SECONDS)
        except TimeoutError:
            child.stop()
            raise SourceUnavailableError(
                f"ToolUniverse did not load in {START_SECONDS} s. Try again."
            ) from None
        return child

    def _start(self) -> "_Child":
        setup = {
            "categories": sorted({tool.category for tool in self._tools if tool.category}),
            "names": [tool.name for tool in self._tools],
            "timeout": self._settings.tool_timeout,
            "routes": {
                OPENFDA: self._settings.openfda_url,
                OPEN_TARGETS: self._settings.opentargets_url,
                MONARCH: self._settings.monarch_url,
            },
        }
        try:
            return _Child(setup, child_environment(self._settings, self._tools))
        except OSError as error:
            raise SourceUnavailableError(f"Cannot start ToolUniverse: {error}.") from error


class _Child:
    """One process, and the calls that wait for it."""

    def __init__(self, setup: Mapping[str, Any], environment: Mapping[str, str]) -> None:
        self.loaded = False
        self._parent = os.getpid()
        self._workspace = tempfile.mkdtemp(prefix="athena-r1-tools-")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "athena_r1.tools.universe.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # what it prints can quote keys
            cwd=self._workspace,
            env=environment,
            text=True,
            start_new_session=True,  # Ctrl-C is the host's to handle
        )
        self._writing = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._ended = threading.Event()
        self._write({**setup, "workspace": self._workspace})
        threading.Thread(target=self._read, name="athena-r1 tool replies", daemon=True).start()

    def ask(self, call: dict[str, Any] | None, timeout: float) -> dict[str, Any]:
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        try:
            self._write({"id": number, "call": call})
            reply = _ENDED if self._ended.is_set() else future.result(timeout)
        finally:
            self._waiting.pop(number, None)
        if "error" in reply:
            raise SourceUnavailableError(f"ToolUniverse failed: {reply['error']}")
        self.loaded = True
        return reply

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop_if_idle(self) -> None:
        """A call that hangs cannot be stopped alone, and others may still be answered."""
        if not self._waiting:
            self.stop()

    def stop(self) -> None:
        if os.getpid() == self._parent:  # and not a fork of the host that is exiting
            self._process.kill()
            self._ended.wait(_GRACE_SECONDS)

    def _write(self, message: Mapping[str, Any]) -> None:
        assert self._process.stdin
        # If the pipe is broken or closed, the reader tells everyone who waits.
        with self._writing, suppress(OSError, ValueError):
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def _read(self) -> None:
        assert self._process.stdout
        try:
            with suppress(OSError, json.JSONDecodeError), self._process:
                for line in self._process.stdout:
                    reply = json.loads(line)
                    if future := self._waiting.pop(reply["id"], None):
                        future.set_result(reply)
        finally:
            self._process.wait()
            shutil.rmtree(self._workspace, ignore_errors=True)
            self._ended.set()
            for future in list(self._waiting.values()):
                future.set_result(_ENDED)
