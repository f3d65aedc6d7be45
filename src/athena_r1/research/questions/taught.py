"""Questions that a teacher writes from numbered passages, and its three checks of them."""

from collections.abc import Sequence
from random import Random
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from athena_r1.research.questions.draft import WRONG_OPTIONS, Draft, Named, Source
from athena_r1.research.questions.drugs import data
from athena_r1.research.questions.names import is_named
from athena_r1.research.questions.treatments import CATEGORY, drug_in
from athena_r1.research.questions.uses import Use
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import Teacher, prompt
from athena_r1.tools.labels.reading_places import passages_on

CHECKS = ("grounded", "answerable", "explained")
_EXCERPT = 2500  # characters of one section
_COMPARED_EXCERPT = 700
_STANDS_OUT = 1.5  # times as long as any wrong option

Shape = TypeVar("Shape", bound=BaseModel)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=3000)]


class Written(BaseModel):
    question: Text
    answer: Text
    explanation: Text
    passages: list[int] = Field(min_length=1, max_length=12)


class Fact(Written):
    wrong_options: list[Text] = Field(min_length=WRONG_OPTIONS, max_length=WRONG_OPTIONS)


class Contrast(BaseModel):
    differences: list[Text] = Field(min_length=1)


class Verdict(BaseModel):
    reason: str
    passed: bool


def excerpt(drug: Named, field: str, rng: Random | None, size: int = _EXCERPT) -> list[Source]:
    """Passages in a row, from a random one or else from the first."""
    passages = passages_on(drug.label, field)
    sources = []
    for passage in passages[rng.randrange(len(passages)) if rng and passages else 0 :]:
        if size <= 0:
            break
        sources.append(Source(drug, field, passage))
        size -= len(passage.display)
    return sources


def compared(candidates: Sequence[Use]) -> list[Source]:
    sources = []
    for use in candidates:
        sources.append(use.found.source)
        for field in data("patients")["compared"]:
            sources += excerpt(drug_in(use), field, None, _COMPARED_EXCERPT)
    return sources


async def ask_fact(teacher: Teacher, material: list[Source], category: str, seed: int) -> Draft:
    drug = material[0].drug
    fact = await _ask(teacher, "fact", Fact, material, seed, drug=drug.name, category=category)
    sources = _cited(fact, material)
    draft = Draft(
        fact.question, fact.answer, fact.wrong_options, fact.explanation, category, [drug], sources
    )
    require_fair(draft)
    return draft


def require_fair(draft: Draft) -> None:
    if draft.drugs[0].name.lower() not in draft.question.lower():
        raise RejectedError("does not name its drug", draft.question)
    if len({option.lower() for option in (draft.answer, *draft.wrong)}) <= WRONG_OPTIONS:
        raise RejectedError("options repeat", draft.question)
    if len(draft.answer) > _STANDS_OUT * max(map(len, draft.wrong)):
        raise RejectedError("the answer stands out by its length", draft.question)


async def ask_case(teacher: Teacher, material: list[Source], disease: str, seed: int) -> Draft:
    """The teacher first contrasts the drugs, then designs the patient."""
    drugs = list(dict.fromkeys(source.drug for source in material))
    known = {"disease": disease, "drugs": "; ".join(drug.name for drug in drugs)}
    contrast = await _ask(teacher, "contrast", Contrast, material, seed, **known)
    known["differences"] = "\n".join(contrast.differences)
    case = await _ask(teacher, "case", Written, material, seed, **known)
    drugs.sort(key=lambda drug: drug.name.lower() != case.answer.lower())
    answer, *wrong = (drug.name for drug in drugs)
    if answer.lower() != case.answer.lower():
        raise RejectedError("the answer is none of the drugs", case.answer)
    if any(is_named(case.question, drug) for drug in drugs):
        raise RejectedError("the question names an option", case.question)
    sources = _cited(case, material)
    return Draft(case.question, answer, wrong, case.explanation, CATEGORY, drugs, sources)


async def check(teacher: Teacher, draft: Draft, seed: int) -> None:
    """The judge sees only the cited passages, which are what the reference calls return."""
    for name in CHECKS:
        request = prompt(
            __package__,
            "check",
            passages=_numbered(draft.sources),
            question=draft.question,
            answer=draft.answer,
            wrong="\n".join(draft.wrong),
            explanation=draft.explanation,
            test=prompt(__package__, name),
        )
        verdict = await teacher.ask(request, Verdict, seed=seed, temperature=0)
        if not verdict.passed:
            raise RejectedError(f"not {name}", verdict.reason[:200])


async def _ask(
    teacher: Teacher,
    name: str,
    shape: type[Shape],
    material: list[Source],
    seed: int,
    **values: str,
) -> Shape:
    request = prompt(__package__, name, passages=_numbered(material), **values)
    return await teacher.ask(request, shape, seed=seed)


def _numbered(sources: Sequence[Source]) -> str:
    return "\n".join(
        f"[{number}] {source.drug.name}, {source.field}: {source.text}"
        for number, source in enumerate(sources, 1)
    )


def _cited(written: Written, material: list[Source]) -> list[Source]:
    if not all(1 <= number <= len(material) for number in written.passages):
        raise RejectedError("cites a passage that was not given", str(written.passages))
    return [material[number - 1] for number in sorted(set(written.passages))]
