"""The guide's commands, in an empty folder, print what the guide says they do."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_guide(tmp_path):
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```", (ROOT / "docs/guide.md").read_text(), re.M | re.S)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert {kind for kind, _ in blocks} == {"sh", "text"}
    printed = ""
    for kind, block in blocks:
        if kind == "sh":
            done = subprocess.run(
                ["bash", "-ec", block], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            printed = done.stdout + done.stderr
            assert done.returncode == 0, printed
        else:
            assert all(line in printed for line in block.splitlines()), printed
