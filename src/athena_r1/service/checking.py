"""Checking a text, for the Python API and the servers."""

from concurrent.futures import Future
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from athena_r1.core.blocks import Passages, Understood
from athena_r1.core.records import Extract
from athena_r1.core.result import CheckResult
from athena_r1.service.service import Service

if TYPE_CHECKING:
    from athena_r1.graph.runs import Runs


@dataclass
class Shown:
    """A checked text as blocks: the quotations of each claim and finding, and the patient."""

    claims: list[list[Passages]]
    findings: list[list[Passages]]
    understood: list[Understood]


def check(service: Service, text: str, patient: Any = None) -> Future[CheckResult]:
    """Nothing of it is stored."""

    async def job(runs: "Runs") -> CheckResult:
        from athena_r1.report.text_check import check_text

        return await check_text(text, patient, runs.engine()[0])

    return service.submit(job)


def shown(result: CheckResult) -> Shown:
    from athena_r1.evidence.citation import quotations
    from athena_r1.evidence.patient import upgraded
    from athena_r1.evidence.patient.showing import understood_block

    evidence = {item["id"]: item for item in result.evidence}

    def quoted(ids: list[str]) -> list[Passages]:
        extracts = [
            Extract(evidence=[*of_drug], heading="", caption="", score=0, essential=False)
            for _, of_drug in groupby(ids, lambda id: evidence[id]["drug"])
        ]
        return quotations(extracts, evidence)

    return Shown(
        [quoted(claim["evidence"]) for claim in result.claims],
        [quoted(finding["evidence"]) for finding in result.findings],
        understood_block(upgraded(result.understood)) if result.understood else [],
    )
