"""`epsilean audit`: paper, theorem, code and measurement, side by side."""

from pathlib import Path
from typing import Annotated

from typer import Option

from epsilean.errors import VerificationError
from epsilean.terminal.printing import complain, progress, say, say_table


def audit(
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for audit.html and audit.json.")
    ] = None,
) -> None:
    """Measure this installation's privacy loss, and set it beside the papers and the theorems.

    It takes a minute or two, reads no data of yours, and needs no Lean. It exits with status 1 if
    a measurement exceeds its proved bound. A pass is evidence, not proof.

    \b
    Example:
      epsilean audit --out audit
    """
    from epsilean.release.saving import check_destination, write_folder

    if out is not None:
        check_destination(out)

    from epsilean.audit.report import page
    from epsilean.audit.report.assembly import run_audit

    with progress("Auditing") as advance:
        report = run_audit(advance)
    rows = [
        [
            finding["title"],
            finding["quantity"],
            *map(page.figure, (finding["measured"], finding["bound"])),
            "VIOLATION" if finding["violation"] else "caught" if finding["fault"] else "within",
        ]
        for finding in page.summarize(report["findings"])
    ]
    say_table(["what was run", "quantity", "measured", "bound", "result"], rows)
    if out is None:
        say("For the page that sets these beside the papers and the theorems, add --out DIR.")
    else:
        write_folder(out, page.files(report))
        say(f"Open {out / page.PAGE_NAME} in a browser.")
    violations = [finding for finding in report["findings"] if finding["violation"]]
    for finding in violations:
        complain(f"{finding['title']}: {finding['detail']}")
    if violations:
        raise VerificationError(
            f"{len(violations)} of the checks failed. Do not release data with this installation."
        )
    say("No violation found, and every known fault was caught. This is evidence, not proof.")
