"""`athena-r1 cohort`: test adverse-event hypotheses in health records."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from athena_r1.cli.invocation import Invocation, command, group
from athena_r1.cli.research.running import Seed, run_with
from athena_r1.core.errors import InputError, require_extra

if TYPE_CHECKING:
    from athena_r1.research.cohort.records import Records
    from athena_r1.research.cohort.study import Study

app = group("cohort", "Test adverse-event hypotheses in OMOP health records.")

_MOST_PATIENTS = 10**8
_MOST_DAYS = 100_000


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


Data = Annotated[
    str, typer.Option("--data", help="A folder or zip of CSV or Parquet tables, or a Postgres URL.")
]
Out = Annotated[Path, typer.Option("--out", help="The folder to write to.")]
Schemas = Annotated[
    list[str] | None,
    typer.Option("--schema", help="Where Postgres has the tables. Repeat it for the vocabulary's."),
]
Patients = Annotated[int, typer.Option(min=1, max=_MOST_PATIENTS, help="How many to invent.")]


@command(app)
def hypothesize(
    call: Invocation,
    drug: Annotated[str, typer.Option(help="A drug or class: its name or concept id.")],
    data: Data,
    out: Out,
    disease: Annotated[str | None, typer.Option(help="What the patients have.")] = None,
    comorbidity: Annotated[list[str] | None, typer.Option(help="What else; may repeat.")] = None,
    comparator: Annotated[str, typer.Option(help="Another drug, or 'unexposed'.")] = "unexposed",
    limit: Annotated[int, typer.Option(min=1, max=50, help="The most outcomes to propose.")] = 6,
    schema: Schemas = None,
) -> None:
    """Have the agent propose outcomes, and write a study file. Only the vocabulary is read."""
    _require_libraries()
    from athena_r1.research.cohort.drafting import draft_study
    from athena_r1.research.cohort.records import DataLocation, open_records
    from athena_r1.research.cohort.terms import Terms

    path = out / "study.yaml"
    if path.exists():
        raise InputError(f"{path} exists, and may hold your edits. Give another --out.")
    with open_records(DataLocation(data, schema or ())) as records:
        terms, bench = Terms(records), call.bench
        profile = [*([] if disease is None else [disease]), *(comorbidity or ())]
        draft = run_with(bench, lambda: draft_study(bench, terms, drug, comparator, profile, limit))
    draft.write(path)
    for line, text in draft.lines():
        call.out.line(line, text)
    for remark in draft.remarks():
        call.out.aside(remark)
    call.out.aside(f"Read and edit {path}, then give it to `athena-r1 cohort run`.")


@command(app)
def run(
    call: Invocation,
    data: Data,
    out: Out,
    study: Annotated[Path | None, typer.Argument(help="A study file.")] = None,
    exposure: Annotated[str | None, typer.Option(help="Without a file: the drug's id.")] = None,
    comparator: Annotated[str | None, typer.Option(help="Another's id, or 'unexposed'.")] = None,
    outcome: Annotated[str | None, typer.Option(help="The outcome's concept id.")] = None,
    washout: Annotated[
        int | None, typer.Option(min=0, max=_MOST_DAYS, help="Days observed before the drug.")
    ] = None,
    follow_up: Annotated[
        int | None, typer.Option(min=1, max=_MOST_DAYS, help="Days in which outcomes count.")
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2010.")] = None,
    schema: Schemas = None,
) -> None:
    """Run a study file, or one comparison given by concept ids, and write the report."""
    _require_libraries()
    from athena_r1.research.cohort.analysis import study_of_ids
    from athena_r1.research.cohort.records import DataLocation, open_records
    from athena_r1.research.cohort.study_file import read_study

    if (study is None) == (exposure is None and comparator is None and outcome is None):
        raise InputError("Give either a study file, or --exposure, --comparator and --outcome.")
    written = None if study is None else read_study(study)
    with open_records(
        DataLocation(data, schema or (), date_order.value if date_order else None)
    ) as records:
        planned = written or study_of_ids(
            records,
            _concept_id("--exposure", exposure),
            _comparator_id(comparator),
            _concept_id("--outcome", outcome),
        )
        windows = {"washout_days": washout, "follow_up_days": follow_up}
        given = {name: days for name, days in windows.items() if days is not None}
        _run_and_report(call, records, planned.model_copy(update=given), out)


@command(app)
def simulate(
    call: Invocation,
    out: Out,
    patients: Patients = 100_000,
    seed: Seed = 0,
    format: Annotated[Format, typer.Option(help="Of the tables.")] = Format.csv,
) -> None:
    """Invent records with known effects and confounding, and a study file for them."""
    _require_libraries()
    from athena_r1.research.cohort import simulation
    from athena_r1.research.cohort.world import demo_world

    world = demo_world()
    study = simulation.simulate(world, out, patients, seed, format.value)
    planted = {outcome: odds_ratio for outcome, (_, odds_ratio) in world.effects.items()}
    call.out.line(
        {"patients": patients, "study": str(study), "planted": planted, "simulated": True},
        f"Wrote {patients:,} simulated patients to {out}. {study} names the planted effects.",
    )


@command(app)
def demo(
    call: Invocation,
    out: Out = Path("cohort-demo"),
    patients: Patients = 200_000,
    seed: Seed = 0,
) -> None:
    """Run the paper's six hypotheses on simulated patients."""
    _require_libraries()
    from tempfile import TemporaryDirectory

    from athena_r1.research.cohort import simulation
    from athena_r1.research.cohort.records import DataLocation, open_records
    from athena_r1.research.cohort.world import demo_world

    world = demo_world()
    with TemporaryDirectory() as folder:
        simulation.simulate(world, Path(folder), patients, seed, "parquet")
        with open_records(DataLocation(folder)) as records:
            _run_and_report(call, records, world.study(), out)


def _require_libraries() -> None:
    require_extra("cohort", "duckdb", "matplotlib", "pyarrow", "statsmodels")


def _concept_id(flag: str, text: str | None) -> int:
    from athena_r1.research.cohort.records.values import whole_number

    if text is None or (id := whole_number(text.strip())) is None:
        raise InputError(f"{flag} needs a concept id, which is a whole number.")
    return id


def _comparator_id(text: str | None) -> int | None:
    """None is the unexposed: the weaker design, so never the result of a forgotten flag."""
    from athena_r1.research.cohort.study import UNEXPOSED

    if text is None:
        raise InputError(f"--comparator needs another drug's concept id, or `{UNEXPOSED}`.")
    return None if text.strip().lower() == UNEXPOSED else _concept_id("--comparator", text)


def _run_and_report(call: Invocation, records: "Records", study: "Study", out: Path) -> None:
    from athena_r1.core.files import private_folder
    from athena_r1.research.cohort import published, wording
    from athena_r1.research.cohort.analysis import run_study
    from athena_r1.research.cohort.report import write_report
    from athena_r1.research.cohort.results import CAVEAT, SIMULATED

    private_folder(out)
    findings = run_study(records, study, lambda step: call.out.aside(step, dim=True))
    page = write_report(findings, out)
    for compared in findings.comparisons:
        for result in compared.hypotheses:
            text = wording.summary(compared, result, findings.simulated)
            call.out.line(published.line(findings, compared, result), text)
    notes = [wording.design(study), *findings.remarks, CAVEAT]
    if findings.simulated:
        notes.append(SIMULATED)
    call.out.aside("\n".join([*notes, f"The report is {page}"]))
