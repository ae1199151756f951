import subprocess
from pathlib import Path

import pytest

TABLE = """
| Folder | Includes | Job |
| --- | --- | --- |
| `base/` | | |
| `store/` | `base/` | |
| `api/` | `base/` | |
| `api/json/`, `api/yaml/` | | |
| `api/codec/` | | |
| `client/` | `api/` | |
"""
FOLDERS = ("base", "store", "api", "api/json", "api/yaml", "api/codec", "api/testing", "client")


@pytest.mark.parametrize("source, header, objection", [
    ("client/a.cc", "api/codec/x.h", None),
    ("client/a.cc", "base/x.h", None),
    ("api/codec/a.h", "api/json/x.h", None),
    ("api/json/a_test.cc", "api/codec/x.h", None),
    ("api/json/a_test.cc", "api/testing/x.h", None),
    ("base/a.cc", "api/x.h", "base/a.cc:1: base/ may not include api/"),
    ("client/a.cc", "store/x.h", "client/a.cc:1: client/ may not include store/"),
    ("api/a_test.cc", "client/x.h", "api/a_test.cc:1: api/ may not include client/"),
    ("api/a.h", "api/json/x.h", "api/a.h:1: api/ may not include api/json/"),
    ("api/yaml/a.cc", "api/json/x.h", "api/yaml/a.cc:1: api/yaml/ may not include api/json/"),
    ("api/a.cc", "api/testing/x.h", "api/a.cc:1: only tests may include from testing/"),
    ("api/a.cc", "json/x.h", "api/a.cc:1: json/x.h is not a path from the root"),
    ("api/a.cc", "api/../client/x.h", "api/a.cc:1: api/../client/x.h is not a path from the root"),
    ("api/new/a.cc", "base/x.h", "api/new/a.cc: api/new/ has no row in docs/architecture.md"),
])
def test_an_include_is_judged_by_the_table(tmp_path, source, header, objection):
    files = {f"{folder}/{name}": "" for folder in FOLDERS for name in ("x.h", "CMakeLists.txt")}
    for name, text in {**files, "docs/architecture.md": TABLE, source: f'#include "{header}"\n'}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    checked = subprocess.run([Path(__file__).with_name("check-layout"), tmp_path], capture_output=True, text=True)

    assert (checked.returncode, checked.stderr) == ((1, objection + "\n") if objection else (0, ""))
