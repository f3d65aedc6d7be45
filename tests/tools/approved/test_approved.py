import json
import subprocess
import sys
from contextlib import closing

import pytest

from athena_r1.core.errors import InputError
from athena_r1.core.settings import Settings
from athena_r1.tools.catalogue import offered_catalogue
from athena_r1.tools.context import CallContext
from athena_r1.tools.search import ToolSearch
from athena_r1.tools.toolbox import Toolbox
from support.openfda import OpenFda
from support.opentargets import RECORDS, OpenTargets
from support.pharmacy import stocked
from support.tool_server import ToolServer
from support.toolgen import LABELS, PATHWAYS, READER, STORED, approve_stored, edit, stored

GENE = {"ensemblId": "ENSG00000000001"}


@pytest.fixture
def folder(tmp_path):
    return approve_stored(tmp_path)


@pytest.fixture
def settings(tmp_path, folder):
    return Settings(home=tmp_path, rag_model="lexical")


def test_tools_stored_in_format_1_join_the_catalogue_of_their_category(settings):
    catalogue = offered_catalogue(settings)
    labels_only = settings.model_copy(update={"tool_categories": ("fda_drug_label",)})
    assert [catalogue.get(name).source for name in (READER, PATHWAYS)] == ["openfda", "opentargets"]
    assert offered_catalogue(labels_only).get(READER)
    assert not offered_catalogue(labels_only).get(PATHWAYS)


@pytest.mark.parametrize(
    "need, name",
    [
        ("chemical make-up and appearance of warfarin", READER),
        ("signalling routes of TP53", PATHWAYS),
    ],
)
def test_tool_search_finds_an_approved_tool(settings, need, name):
    found = ToolSearch(offered_catalogue(settings), settings).find(need, 3)
    assert name in [tool.name for tool in found.tools]


def test_an_approved_label_tool_reads_the_right_product_with_evidence(
    settings, tmp_path, shared_home
):
    store = stocked(tmp_path, shared_home, *LABELS)
    toolbox = Toolbox(settings, lambda: store)
    read, silent, missing = (
        toolbox.run(READER, {"drug_name": name}, CallContext())
        for name in ("metformin", "codeine", "sitagliptin")
    )
    assert [(one["set_id"], one["text"]) for one in read["evidence"]] == [
        ("metformin", "Metformin is a white powder for oral use.")
    ]
    assert (silent["status"], missing["status"]) == ("silent", "not_found")


def test_an_approved_query_runs_here_even_with_a_tool_server(settings, dead_url):
    records = RECORDS | {"ENSG2": {"approvedSymbol": "EXM2", "pathways": []}}
    with OpenTargets(records) as service:
        changes = {"opentargets_url": service.url, "tool_server": dead_url}
        with closing(Toolbox(settings.model_copy(update=changes), labels=None)) as toolbox:
            results = [
                toolbox.run(PATHWAYS, {"ensemblId": id}, CallContext())
                for id in (GENE["ensemblId"], "ENSG2", "ENSG3")
            ]
    assert [result["status"] for result in results] == ["ok", "silent", "not_found"]
    assert "some pathway" in results[0]["evidence"][0]["text"]


def test_tooluniverse_itself_loads_and_runs_the_files():
    files = {name: str(STORED / f"{name}.json") for name in (READER, PATHWAYS)}
    with OpenTargets() as targets, OpenFda(LABELS) as openfda:
        with ToolServer(opentargets=targets.url, openfda=openfda.url) as server:
            server.invoke("load_tools", categories=list(files), tool_config_files=files)
            label, gene = (
                json.dumps(server.invoke("run_one_function", function_call_json=call))
                for call in (
                    {"name": READER, "arguments": {"drug_name": "metformin"}},
                    {"name": PATHWAYS, "arguments": GENE},
                )
            )
    assert "white powder" in label
    assert "some pathway" in gene


def test_a_sound_edit_after_approval_takes_effect(settings, folder):
    edit(folder / f"{PATHWAYS}.json", description="Gives the pathways of a gene.")
    assert offered_catalogue(settings).get(PATHWAYS).spec["description"].startswith("Gives the")


@pytest.mark.parametrize(
    "name, changes, cause",
    [
        (READER, {"type": "PythonCodeExecutor"}, "type: Input should be"),
        (READER, {"name": "FDA_get_BOXED_warning_info_by_drug_name"}, "another tool is named"),
        (READER, {"fields": stored(READER)["fields"] | {"return_fields": ["hue"]}}, "no field"),
        (READER, {"format": 2}, "a newer athena-r1"),
        (READER, {"api": "../../other.yaml"}, "api: String should match"),
        (PATHWAYS, {"query_schema": "query { hue }"}, "does not fit the schema"),
    ],
)
def test_an_unsound_edit_after_approval_is_refused(settings, folder, name, changes, cause):
    edit(folder / f"{name}.json", **changes)
    with pytest.raises(InputError, match=rf"{name}\.json cannot be used: .*{cause}.* or delete"):
        offered_catalogue(settings)


@pytest.mark.parametrize("approved, spared", [(False, "approved.spec"), (True, "graphql")])
def test_a_start_loads_no_checker_that_it_does_not_need(tmp_path, approved, spared):
    if approved:
        approve_stored(tmp_path)
    code = (
        "import sys; from athena_r1.tools.catalogue import Settings, offered_catalogue;"
        "offered_catalogue(Settings(home=sys.argv[1])); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert not [name for name in modules if name.endswith(spared)]
