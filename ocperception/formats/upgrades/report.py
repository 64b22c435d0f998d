"""Reports of the first release, which stored no samples from which their pictures could be drawn again."""

from pathlib import Path

from ocperception.formats.files import write_atomically

EARLIER_REPORT = "report-from-training.html"


def keep_earlier_report(report: Path, target: Path) -> bool:
    """Copy such a report to `target`, beside the one that an edit writes. Returns whether there is one."""
    for path in (report.with_name(EARLIER_REPORT), report):
        if path.exists():
            write_atomically(target / EARLIER_REPORT, path.read_bytes())
            return True
    return False
