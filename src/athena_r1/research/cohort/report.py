"""The findings as files: one page with no script and nothing fetched, its plot, and the figures."""

import base64
import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from athena_r1.core.files import write_private
from athena_r1.research.cohort import cautions, published, wording
from athena_r1.research.cohort.forest import draw_forest
from athena_r1.research.cohort.results import CAVEAT, SIMULATED, Findings
from athena_r1.research.cohort.scale import Scale


def write_report(findings: Findings, folder: Path) -> Path:
    plot, page = folder / "forest.png", folder / "report.html"
    write_private(
        folder / "results.json", json.dumps(published.document(findings), indent=2) + "\n"
    )
    draw_forest(findings, plot)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = (files(__package__) / "data" / "report.html").read_text("utf-8")
    text = environment.from_string(template).render(
        findings=findings,
        study=findings.study,
        say=wording,
        scale=Scale.of(findings),
        shared_warnings=cautions.shared_warnings(findings.comparisons),
        warnings_of=cautions.grouped_warnings,
        label_states=dict.fromkeys(r.label for c in findings.comparisons for r in c.hypotheses),
        caveat=CAVEAT,
        simulated=SIMULATED if findings.simulated else "",
        plot=base64.b64encode(plot.read_bytes()).decode(),
    )
    write_private(page, text)
    return page
