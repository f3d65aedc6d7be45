"""The baseline: a plain serial loop over ToolUniverse, in the published prompt format.

It stores nothing and checks nothing. Its Tool_RAG is free: it is handed the names that ours found.
"""

import json
import os
import re
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO

import requests
from requests.adapters import HTTPAdapter

from athena_r1.core.settings import Settings
from athena_r1.models.athena.template import ChatTemplate
from athena_r1.models.wording import load_prompts
from athena_r1.nodes.offer import FINISH_SPEC, TOOL_RAG_SPEC

OPENFDA = "https://api.fda.gov"


def run_loop(question, found_tools, template, model_url, openfda_url):
    """The consult is timed once ToolUniverse is loaded."""
    _reroute(openfda_url, model_url)
    # ToolUniverse prints, and would import any Python file in its workspace.
    with tempfile.TemporaryDirectory() as workspace, redirect_stdout(StringIO()):
        universe, renderer = _load_universe(workspace), ChatTemplate(template)
        return timed(_consult, universe, question, iter(found_tools), renderer, model_url)


def timed(work, *arguments):
    """Its wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def _consult(universe, question, found_tools, template, model_url):
    prompts = load_prompts("athena", Settings())
    messages = [
        {"role": "system", "content": prompts.system},
        {"role": "user", "content": prompts.asking(question, wrap=True)},
    ]
    while True:
        body = {"prompt": template.render(messages, [TOOL_RAG_SPEC, FINISH_SPEC])}
        text = requests.post(f"{model_url}/completions", json=body).json()["choices"][0]["text"]
        calls = [json.loads(call) for call in re.findall(r"<tool_call>\n(.*)\n</tool_call>", text)]
        if not calls:
            return
        thought = text.partition("<tool_call>")[0]
        messages.append({"role": "assistant", "content": thought, "tool_calls": calls})
        for call in calls:
            if call["name"] == "Tool_RAG":
                result = json.dumps(_specs(universe, next(found_tools)), indent=1)
            else:
                result = universe.run_one_function(call)
            messages.append({"role": "tool", "content": json.dumps({"content": result})})


def _specs(universe, names):
    """Tools that only we have are left out, which shortens this side's prompts."""
    known = [universe.all_tool_dict[name] for name in names if name in universe.all_tool_dict]
    return universe.prepare_tool_prompts(known)


def _load_universe(workspace):
    os.environ |= {
        "TOOLUNIVERSE_CACHE_PERSIST": "false",
        "TOOLUNIVERSE_LOG_LEVEL": "ERROR",
        "TOOLUNIVERSE_QUIET": "1",
    }
    from tooluniverse import ToolUniverse

    universe = ToolUniverse(load_workspace=False, workspace=workspace)
    universe.load_tools(categories=["fda_drug_label", "opentarget", "monarch"])
    return universe


def _reroute(openfda_url, model_url):
    """ToolUniverse has no setting for an address. Nothing but the two stand-ins can be reached."""
    plain_send = HTTPAdapter.send

    def send(adapter, request, **options):
        if request.url.startswith(f"{OPENFDA}/"):
            request.url = openfda_url + request.path_url
        if not request.url.startswith((f"{openfda_url}/", f"{model_url}/")):
            raise requests.ConnectionError("The benchmark stays on loopback.")
        return plain_send(adapter, request, **options | {"proxies": {}})

    HTTPAdapter.send = send
