"""`skiff explore` on controllers of several shapes, each with one bug and a mended twin. Needs kubectl on PATH."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

SKIFF = os.environ.get("SKIFF", Path(__file__).parents[2] / "build/bin/skiff")
BUGS = {
    "polling.py": ("crash", "pods/default/web-*"),
    "several_kinds.py": ("stale", "secrets/default/shop-licence"),
    "finalizer.py": ("rewind", "persistentvolumeclaims/default/web"),
    "timer.py": ("crash", "configmaps/default/web"),
    "script.sh": ("lost-reply", "configmaps/default/web"),
}


def explore(report: Path, subject: str, *flags: str, mended: bool = False) -> list[dict[str, Any]]:
    program = f"{sys.executable} -B {subject}" if subject.endswith(".py") else f"./{subject}"
    status = subprocess.call(
        [SKIFF, "explore", "--setup", "kubectl-lite apply -f definition.yaml", "--workload", f"{program} workload",
         "--controller", f"{program} controller{' --mended' * mended}", "--json", report, *flags],
        cwd=Path(__file__).parent / "subjects")
    assert status == (0 if mended else 1)
    return json.loads(report.read_text())["findings"]


@pytest.mark.parametrize("subject", BUGS)
def test_the_bug_is_found(tmp_path: Path, subject: str) -> None:
    fault, differing = BUGS[subject]
    findings = explore(tmp_path / "report.json", subject, "--faults", fault, "--patience", "4s")
    assert any(differing in finding["objects"] for finding in findings)


@pytest.mark.parametrize("subject", BUGS)
def test_the_mended_twin_survives_every_plan(tmp_path: Path, subject: str) -> None:
    assert explore(tmp_path / "report.json", subject, mended=True) == []
