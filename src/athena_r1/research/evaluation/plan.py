"""What an evaluation is asked to do, and the settings that follow from it."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from athena_r1.core.configuration import Layer, load_settings, validated
from athena_r1.core.errors import InputError
from athena_r1.core.options import PUBLISHED_SAMPLING, RunOptions
from athena_r1.core.settings import PUBLISHED_MODEL, Backend, Settings
from athena_r1.models.traits import TRAITS
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.teacher import prompt
from athena_r1.tools.calculators import CALCULATORS
from athena_r1.tools.catalogue import Catalogue, load_catalogue
from athena_r1.tools.labels.extra import EXTRA_TOOLS

_PUBLISHED_SETTINGS = {
    "labels": "tooluniverse",
    "rag_model": "mims-harvard/ToolRAG-T1-GTE-Qwen2-1.5B",
    "enable_rag": True,
    "result_budget": 0,
    "enable_summary": True,
    "max_round": 40,
    "max_agent_level": 0,
    "presence_penalty": 0,
    "repetition_penalty": None,
}
_PUBLISHED_PLAN = {
    "protocol": "open-ended",
    "shuffle": False,
    "votes": 1,
    "tools": True,
    "verify": False,
    **PUBLISHED_SAMPLING,
}
# Where a server is does not change an answer, and may change between two sittings.
_SHAPING_SETTINGS = {*_PUBLISHED_SETTINGS, "backend", "chat_template", "max_token"}


class Plan(BaseModel, frozen=True):
    protocol: Literal["open-ended", "multiple-choice"] = "open-ended"
    paper: bool = False
    seed: int = 0
    limit: int | None = Field(None, gt=0)
    known_drugs: bool = False
    shuffle: bool = True
    votes: int = Field(1, gt=0, le=100)
    tools: bool = True
    verify: bool = True
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    max_new_tokens: int | None = None

    def with_published_sampling(self, recipe: Layer) -> "Plan":
        """Fills what nobody chose, where the recipe has the published value."""
        unchosen = {name for name in PUBLISHED_SAMPLING if getattr(self, name) is None}
        filled = {n: recipe[n] for n in unchosen if recipe.get(n) == PUBLISHED_SAMPLING[n]}
        return self.model_copy(update=filled)

    def run_options(self, seed: int, *, wrap_prompt: bool) -> RunOptions:
        shared = self.model_dump(include=set(RunOptions.model_fields))
        return validated(RunOptions, shared | {"seed": seed, "wrap_prompt": wrap_prompt})


def configure(
    flags: Layer, layers: Sequence[Layer], begun: Layer | None = None
) -> tuple[Plan, Settings]:
    """`paper` yields to a flag, and outranks the environment. A flag of None was not given.

    `begun` is the recipe of the run that this one goes on with.
    """
    given = {name: value for name, value in flags.items() if value is not None}
    for_settings = {name: given.pop(name) for name in given.keys() - Plan.model_fields.keys()}
    paper = given.get("paper")
    if given.get("tools") is False:
        if given.get("verify"):
            raise InputError("--verify reads labels, so it cannot go with --no-tools.")
        given["verify"] = False
        for_settings["system_prompt"] = prompt(__package__, "no_tools")
    if paper or given.get("tools") is False or (begun and not begun.get("read_first")):
        for_settings["read_first"] = False
    plan = validated(Plan, (_PUBLISHED_PLAN if paper else {}) | given)
    plan.run_options(0, wrap_prompt=True)  # refuses sampling that is out of range
    arguments, *ambient = layers
    settings = load_settings(
        [{**arguments, **for_settings}, _PUBLISHED_SETTINGS if paper else {}, *ambient]
    )
    if settings.backend is Backend.QUOTES and not plan.tools:
        raise InputError(
            "--no-tools needs a model. Give --base-url, --chat-model, --vllm-url or --local."
        )
    if settings.backend in {Backend.ATHENA, Backend.QUOTES}:
        plan = plan.with_published_sampling(PUBLISHED_SAMPLING)
    return plan, settings


def workbench_for(plan: Plan, settings: Settings) -> Workbench:
    """The paper's agent had none of our calculators, added label tools or approved tools."""
    bench = Workbench(settings)
    if plan.paper:
        ours = {*CALCULATORS, *EXTRA_TOOLS}
        bench.toolbox().catalogue = Catalogue(
            tool for tool in built_in_tools(settings) if tool.name not in ours
        )
    return bench


def built_in_tools(settings: Settings) -> Catalogue:
    as_published = settings.labels == "tooluniverse"
    return load_catalogue(settings.tool_categories, published_labels=as_published)


def conditions(plan: Plan, settings: Settings) -> dict[str, Any]:
    """All that shapes an answer, but for the model and the questions."""
    shaping = settings.model_dump(mode="json", include=_SHAPING_SETTINGS)
    if settings.read_first and TRAITS[settings.backend].reads_first:
        shaping["read_first"] = True
    return plan.model_dump(exclude={"limit"}) | shaping


def departures_from_paper(recipe: Layer) -> dict[str, Any]:
    model = {"backend": Backend.ATHENA, "model": PUBLISHED_MODEL, "chat_template": None}
    published = {**model, **_PUBLISHED_PLAN, **_PUBLISHED_SETTINGS}
    departures = {name: recipe[name] for name, value in published.items() if recipe[name] != value}
    if not (recipe["mapper"].startswith("self: ") or recipe["mapper"] == "gpt: gpt-5"):
        departures["mapper"] = recipe["mapper"]
    return departures
