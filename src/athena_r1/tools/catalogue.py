"""The tools on offer, under their present and earlier names."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from athena_r1.core.errors import InputError
from athena_r1.core.settings import Settings
from athena_r1.core.trace import CONTROL_TOOLS, RELAY
from athena_r1.tools import paper
from athena_r1.tools.approved import approved_tools
from athena_r1.tools.calculators import CALCULATORS
from athena_r1.tools.documents import DOCUMENTS_TOOL
from athena_r1.tools.labels.extra import EXTRA_TOOLS
from athena_r1.tools.specs import label_spec, outside_spec, with_reading_on
from athena_r1.tools.tool import Tool
from athena_r1.tools.universe.configs import ToolConfig, read_category

_LABEL_CATEGORY = "fda_drug_label"
# The graph has its own Tool_RAG, CallAgent and Finish.
_CONTROL_CATEGORIES = frozenset({"tool_finder", "special_tools"})
_WITHHELD = frozenset(
    {
        "ChEMBL_get_molecule_image",  # gives a picture
        "ChEMBL_search_similar_molecules",  # needs a chemistry toolkit that we do not install
        "SemanticScholar_get_pdf_snippets",  # downloads a file from any address, and converts it
    }
)


class Catalogue:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._by_any_name = {alias: tool for tool in self for alias in tool.aliases} | self._tools

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def get(self, name: str) -> Tool | None:
        return self._by_any_name.get(name)

    def names(self) -> set[str]:
        """Present and earlier, in lower case."""
        return {name.lower() for name in self._by_any_name}

    def near(self, name: str) -> list[str]:
        """The present names of the tools that a mistaken name is most like."""
        known = {spelling.lower(): tool.name for spelling, tool in self._by_any_name.items()}
        return list(dict.fromkeys(known[n] for n in get_close_matches(name.lower(), known, n=5)))


def offered_catalogue(settings: Settings) -> Catalogue:
    """The chosen categories, the generated tools that were approved, and the user's own."""
    as_published = settings.labels == "tooluniverse"
    built_in = load_catalogue(settings.tool_categories, published_labels=as_published)
    documents = [DOCUMENTS_TOOL] if settings.documents else []
    ours = Catalogue([*built_in, *documents, *approved_tools(settings, built_in.names())])
    return Catalogue([*ours, *_own_tools(settings, ours)])


def _own_tools(settings: Settings, ours: Catalogue) -> Iterator[Tool]:
    taken = dict.fromkeys([*ours.names(), *map(str.lower, (*CONTROL_TOOLS, RELAY))], "one of ours")
    for given in settings.tools:
        if owner := taken.get(given.name.lower()):
            raise InputError(f"The tool {given.name} has the name of {owner}. Rename it.")
        taken[given.name.lower()] = "another in tools"
        if given.spec:
            yield Tool(given.spec, "own", own=given.tool)


def load_catalogue(categories: Iterable[str], *, published_labels: bool = False) -> Catalogue:
    """`published_labels` describes the label tools as ToolUniverse itself runs them."""
    chosen = (
        tool
        for category in categories
        if category not in _CONTROL_CATEGORIES
        for tool in _category_tools(category, published_labels)
    )
    return Catalogue([*chosen, *(calculator.tool for calculator in CALCULATORS.values())])


def _category_tools(category: str, published_labels: bool) -> Iterator[Tool]:
    ours = category == _LABEL_CATEGORY and not published_labels
    for config in read_category(category):
        # ToolUniverse's later label tools would bypass the choice of the right product.
        if config["name"] in _WITHHELD or (ours and config["name"] not in paper.earlier_names()):
            continue
        yield _tool(config, category, as_published=not ours)
    for config in paper.retired_tools(category):
        yield _tool(config, category, as_published=False, retired=True)
    if category == _LABEL_CATEGORY:
        yield from (tool for tool, _ in EXTRA_TOOLS.values())


def _tool(config: ToolConfig, category: str, *, as_published: bool, retired: bool = False) -> Tool:
    name = config["name"]
    reads_labels = category == _LABEL_CATEGORY and name in paper.earlier_names()
    fields = config["fields"] if reads_labels else {}
    if reads_labels and not as_published:
        spec = label_spec(config)
    elif retired or name in paper.HPO_TOOLS:
        spec = outside_spec(config)
    else:
        spec = with_reading_on(outside_spec(config))
    return Tool(
        spec=spec,
        source="openfda" if reads_labels else {"opentarget": "opentargets"}.get(category, category),
        aliases=paper.earlier_names().get(name, ()),
        searched_fields={k: tuple(v) for k, v in fields.get("search_fields", {}).items()},
        returned_fields=tuple(fields.get("return_fields", ())),
        category=None if retired else category,
        dropped_arguments=paper.dropped_arguments(name),
        key_variables=(*config.get("required_api_keys", ()), *config.get("optional_api_keys", ())),
    )
