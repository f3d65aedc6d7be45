"""The step by which a person puts checked specs into the agent's catalogue."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from athena_r1.core.errors import InputError
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.toolgen.checker import Checker
from athena_r1.research.stage import RejectedError
from athena_r1.tools.approved import approved_folder
from athena_r1.tools.approved.apis import Api
from athena_r1.tools.approved.spec import Spec, SpecError
from athena_r1.tools.approved.storage import Provenance, api_of, digest, read_file, write_checked


def approve(bench: Workbench, paths: Sequence[Path]) -> list[Path]:
    """All of these files or, if one is unfit, none. Gives the approved copies."""
    folder = approved_folder(bench.settings)
    owners = {path.stem.lower(): path for path in folder.glob("*.json")}
    passed = []
    with closing(Checker(bench.settings, bench.labels)) as checker:
        for path in paths:
            try:
                spec, provenance, api = _checked(path, checker)
                _require_no_rival(spec, owners.setdefault(spec.name.lower(), path))
            except SpecError as error:
                raise InputError(f"{path} cannot be approved: {error}.") from None
            passed.append((spec, provenance, api))
    copies = [write_checked(folder, *one) for one in passed]
    for path, copy in zip(paths, copies, strict=True):
        if path.parent.samefile(folder) and path.exists() and not path.samefile(copy):
            path.unlink()  # an approved copy whose tool was renamed
    return copies


def _checked(path: Path, checker: Checker) -> tuple[Spec, Provenance, Api]:
    """A spec that was edited since its check makes its test calls again."""
    spec, provenance = read_file(path)
    checker.validate(spec, api := api_of(path, provenance))
    if provenance.checked != digest(spec):
        try:
            checker.try_calls(spec, provenance.test_examples, "test call")
        except RejectedError as unfit:
            raise SpecError(f"{unfit.reason} ({unfit.detail})") from None
    return spec, provenance, api


def _require_no_rival(spec: Spec, owner: Path) -> None:
    """Approving again must not overwrite another tool, or someone's edits."""
    with suppress(SpecError):
        if read_file(owner)[0] == spec:
            return
    raise SpecError(f"{owner} is another tool named {spec.name}; delete that, or rename this")
