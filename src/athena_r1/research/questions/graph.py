"""QuestionGen: the graph that makes one question, or rejects the attempt.

gather -> fill_template | ask_teacher -> [hide_name] -> ground -> [check]
"""

from dataclasses import dataclass, field, replace
from random import Random
from string import ascii_uppercase
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from athena_r1.evidence.label import Label
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.questions import references, small, taught
from athena_r1.research.questions.descriptions import Described, describe
from athena_r1.research.questions.draft import NOT_STATED, WRONG_OPTIONS, Draft, Named, Source
from athena_r1.research.questions.drugs import Split, data
from athena_r1.research.questions.facts import templates, write_fact
from athena_r1.research.questions.names import finds, name_for
from athena_r1.research.questions.question import TEMPLATES, Kind, Question
from athena_r1.research.questions.treatments import candidates_with, write_case
from athena_r1.research.questions.uses import Use
from athena_r1.research.seeds import random_for, seed_for
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import Teacher

Update = dict[str, Any]
_MOST_TWINS = 8


@dataclass(frozen=True)
class Plan:
    kind: Kind
    set_id: str
    topic: str  # a template, or for a teacher a label field; empty for a disease
    turn: int  # how often this has been planned before

    @property
    def id(self) -> str:
        return "-".join(filter(None, [self.set_id, self.kind, self.topic, str(self.turn)]))


class State(TypedDict, total=False):
    plan: Plan
    drug: Named
    candidates: list[Use]
    material: list[Source]  # for a teacher; with none, a template writes
    fact: small.Fact
    draft: Draft
    described: Described
    question: Question


@dataclass(frozen=True)
class QuestionGen:
    bench: Workbench
    split: Split
    teacher: Teacher | None
    seed: int
    held_out: bool
    paid_for: set[str] = field(
        default_factory=set
    )  # plans under way that have cost a teacher's reply

    @property
    def writer(self) -> str:
        return self.teacher.name if self.teacher else TEMPLATES

    def compile(self) -> CompiledStateGraph[Any, Any, Any, Any]:
        """LangGraph runs the nodes that are not async in threads."""
        graph: StateGraph[Any, Any, Any, Any] = StateGraph(State)
        for node in ("gather", "fill_template", "ask_teacher", "hide_name", "ground", "check"):
            graph.add_node(node, getattr(self, node))
        graph.add_edge(START, "gather")
        graph.add_conditional_edges("gather", _after_gathering)
        graph.add_conditional_edges("fill_template", _after_writing)
        graph.add_conditional_edges("ask_teacher", _after_writing)
        graph.add_edge("hide_name", "ground")
        graph.add_conditional_edges("ground", _after_grounding)
        return graph.compile()

    def gather(self, state: State) -> Update:
        plan, source, rng = state["plan"], self.bench.labels(), self._random(state, "gather")
        drug = name_for(source.label(plan.set_id), source, None if plan.kind == "disease" else rng)
        if plan.kind == "disease":
            candidates = candidates_with(drug, source, self._may_be_option, rng)
            # Several labels side by side are more than a small teacher can read.
            is_taught = self.teacher and not self.teacher.is_small
            material = taught.compared(candidates[: WRONG_OPTIONS + 1]) if is_taught else []
            return {"drug": drug, "candidates": candidates, "material": material}
        if not self.teacher:
            return {"drug": drug}
        if self.teacher.is_small:
            fact = small.fact_in(drug, plan.topic, rng)
            if plan.kind == "chain":  # most have no fit description, and a reply takes long
                describe(Draft("", fact.key.text, [], "", "", [drug], [fact.source]), source)
            return {"drug": drug, "fact": fact, "material": [fact.source]}
        if not (material := taught.excerpt(drug, plan.topic, rng if plan.turn else None)):
            raise RejectedError(NOT_STATED)
        return {"drug": drug, "material": material}

    def fill_template(self, state: State) -> Update:
        plan, rng = state["plan"], self._random(state, "write")
        if plan.kind == "disease":
            return {"draft": write_case(state["candidates"], rng)}
        source = self.bench.labels()
        twins = list(map(source.label, self.split.twins(plan.set_id)[:_MOST_TWINS]))
        return {"draft": write_fact(state["drug"], twins, templates()[plan.topic], source, rng)}

    async def ask_teacher(self, state: State) -> Update:
        assert self.teacher
        plan, material = state["plan"], state["material"]
        seed = seed_for(self.seed, plan.id)
        self.paid_for.add(plan.id)
        if plan.kind == "disease":
            disease = state["candidates"][0].condition
            return {"draft": await taught.ask_case(self.teacher, material, disease, seed)}
        category = data("categories")[plan.topic]
        if self.teacher.is_small:
            return {"draft": await small.ask_fact(self.teacher, state["fact"], category, seed)}
        return {"draft": await taught.ask_fact(self.teacher, material, category, seed)}

    def hide_name(self, state: State) -> Update:
        described = describe(state["draft"], self.bench.labels())
        return {"draft": described.draft, "described": described}

    def ground(self, state: State) -> Update:
        """Hold the draft to the cut-off, to the names' products and to the real tools."""
        plan, draft, described = state["plan"], state["draft"], state.get("described")
        options = [draft.answer, *draft.wrong]
        said = [draft.question, draft.explanation, *options, *(s.text for s in draft.sources)]
        if not self.held_out and (name := self.split.named_in("\n".join(said))):
            raise RejectedError("names a held-out drug", name)
        if not all(
            finds(self.bench.labels(), d.name, d.label, draft.question) for d in draft.drugs
        ):
            raise RejectedError("no name finds this product")
        toolbox = self.bench.toolbox()
        calls = references.reading_calls(toolbox, draft.sources, draft.question)
        if described:
            search = described.condition, state["drug"].label.name, draft.question
            calls.insert(0, references.search_call(toolbox, *search))
        self._random(state, "shuffle").shuffle(options)
        question = Question(
            id=plan.id,
            question=draft.question,
            options=dict(zip(ascii_uppercase, options, strict=False)),
            correct_answer=ascii_uppercase[options.index(draft.answer)],
            category=draft.category,
            writer=self.writer if state.get("material") else TEMPLATES,
            kind=plan.kind,
            explanation=draft.explanation,
            drugs=[drug.name for drug in draft.drugs],
            set_ids=[drug.label.set_id for drug in draft.drugs],
            reference_calls=references.numbered(calls),
            reference_evidence=list(map(references.evidence_of, draft.sources)),
            identities=described.identities if described else [],
        )
        return {"question": question}

    async def check(self, state: State) -> None:
        assert self.teacher
        draft, described = state["draft"], state.get("described")
        seed = seed_for(self.seed, state["plan"].id)
        if self.teacher.is_small:
            await small.check(self.teacher, described.named if described else draft, seed)
            return
        if described:
            draft = replace(draft, sources=[*described.sources, *draft.sources])
        await taught.check(self.teacher, draft, seed)

    def _may_be_option(self, label: Label) -> bool:
        """A benchmark may set a new drug beside old ones. Training sees old ones only."""
        is_known = label.set_id in self.split.drugs
        return is_known and (self.held_out or not self.split.holds_label(label))

    def _random(self, state: State, step: str) -> Random:
        return random_for(self.seed, state["plan"].id, step)


def _after_gathering(state: State) -> Literal["ask_teacher", "fill_template"]:
    return "ask_teacher" if state.get("material") else "fill_template"


def _after_grounding(state: State) -> Literal["check", "__end__"]:
    return "check" if state.get("material") else "__end__"


def _after_writing(state: State) -> Literal["hide_name", "ground"]:
    return "hide_name" if state["plan"].kind == "chain" else "ground"
