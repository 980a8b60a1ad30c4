"""Runs an executable Lean model, so that tests can compare Python with it."""

import json
import os
import subprocess
from contextlib import contextmanager

from epsilean.lean import project, toolchain


@contextmanager
def lean_oracle(tool):
    """Yield a function that sends one JSON request to `Tools/<tool>.lean` and returns the reply."""
    toolchain.install()
    root = project.build(f"Tools.{tool}")
    with subprocess.Popen(
        [toolchain.program("lean"), "--run", root / "Tools" / f"{tool}.lean"],
        env={**os.environ, "LEAN_PATH": str(project.library(root))},
        cwd=root,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def ask(request):
            print(json.dumps(request), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            assert "error" not in reply, reply["error"]
            return reply["ok"]

        yield ask
