"""The child process that imports ToolUniverse. It speaks JSON lines on its standard streams.

The first line in is its set-up, and each later one a call. It ends when its input does, which
is also what it sees when the parent is killed.
"""

import json
import os
import shutil
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TextIO

from athena_r1.tools.universe.transport import Transport


class _Worker:
    def __init__(self, setup: dict[str, Any], replies: TextIO) -> None:
        self._replies = replies
        self._writing = threading.Lock()
        self._transport = Transport(setup["routes"], setup["timeout"])
        self._transport.install()
        # Loaded beside the main thread, which must stay free to notice the end of its input.
        self._universe: Future[Any] = ThreadPoolExecutor(1).submit(_load, setup)

    def answer(self, request: dict[str, Any]) -> None:
        try:
            reply = json.dumps({"id": request["id"], **self._run(request["call"])}, default=str)
        except Exception as error:  # noqa: BLE001  The parent reports it.
            reply = json.dumps({"id": request["id"], "error": f"{type(error).__name__}: {error}"})
        with self._writing:
            print(reply, file=self._replies, flush=True)

    def _run(self, call: dict[str, Any] | None) -> dict[str, Any]:
        """With no call, only wait until ToolUniverse is loaded."""
        universe = self._universe.result()
        with self._transport.watch() as exchanges:
            result = _result(universe, **call) if call else None
        return {"result": result, "exchanges": exchanges}


def _result(universe: Any, name: str, arguments: dict[str, Any], definition: Any) -> Any:
    if definition is None:
        return universe.run_one_function({"name": name, "arguments": arguments})
    from tooluniverse.graphql_tool import OpentargetTool

    # Not looked up by its `type`, so that no definition can choose the code that runs.
    return OpentargetTool(definition).run(arguments)


def _load(setup: dict[str, Any]) -> Any:
    from tooluniverse import ToolUniverse

    # Python files in its workspace would be imported, hence an empty one.
    universe = ToolUniverse(load_workspace=False, workspace=setup["workspace"])
    universe.load_tools(categories=setup["categories"], include_tools=setup["names"])
    return universe


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # ToolUniverse prints
    setup = json.loads(sys.stdin.readline())
    try:
        worker = _Worker(setup, replies)
        for line in sys.stdin:
            threading.Thread(target=worker.answer, args=[json.loads(line)], daemon=True).start()
    finally:
        shutil.rmtree(setup["workspace"], ignore_errors=True)
        os._exit(0)  # without waiting for calls in flight


if __name__ == "__main__":
    main()
