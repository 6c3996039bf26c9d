# SPDX-License-Identifier: GPL-2.0
"""What the Python tests share: running pmcnode-tool as a user does, and reading its output."""

import csv
import io
import json
import os
import pathlib
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

TOP = pathlib.Path(__file__).resolve().parents[1]
TOOL = TOP / "tools/pmcnode-tool/pmcnode-tool"
ROUTER = TOP / "tools/examples/router"
ENDED_LIMIT = pathlib.Path("/sys/module/pmcnode/parameters/ended_limit_mib")

# The guest's CPU profile; None on real hardware.
MODEL = os.environ.get("PMCNODE_MODEL")

# Seconds after which a wait fails: enough for an emulator on a busy host.
PATIENCE = 60

Seen = TypeVar("Seen")


def eventually(look: Callable[[], Seen], is_right: Callable[[Seen], object] = bool) -> Seen:
    """Calls look() until what it returns is right, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not is_right(seen := look()):
        assert time.monotonic() < deadline, f"gave up waiting; last saw:\n{seen}"
        time.sleep(0.1)
    return seen


def strict_json(text: str) -> Any:
    """Unlike json.loads(), refuses NaN and Infinity, which are not JSON."""
    def refuse(word: str) -> NoReturn:
        raise ValueError(word)

    return json.loads(text, parse_constant=refuse)


def by_name(items: Iterable[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {item["name"]: item for item in items}


def csv_rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text), strict=True))


def row_of(text: str, name: str) -> list[str]:
    """The cells of the first row of a table that begins with this name."""
    return next(line[len(name):].split() for line in text.splitlines()
                if line.startswith(name + "  "))


def flat(text: str) -> str:
    """The text as it would be without line breaks."""
    return " ".join(text.split())


class ToolCase(unittest.TestCase):
    """Each case has a scratch directory, and none of the user's own bundles."""

    maxDiff = None
    timeout = 120
    executable = TOOL

    def setUp(self) -> None:
        self.dir = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = dict(os.environ, LC_ALL="C.UTF-8", PMCNODE_BUNDLE_PATH="",
                        XDG_CONFIG_HOME=str(self.dir / "config"))
        self.env.pop("COLUMNS", None)

    def save(self, name: str, content: bytes | str | dict[str, Any]) -> str:
        """Writes a file in the scratch directory, a dict as JSON. Returns the name."""
        if isinstance(content, dict):
            content = json.dumps(content)
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def run_tool(self, *args: object, status: int = 0,
                 **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs the tool, which must end with this status."""
        run = subprocess.run([self.executable, *map(str, args)], cwd=self.dir, env=self.env,
                             timeout=self.timeout, capture_output=True, encoding="utf-8",
                             check=False, **options)
        self.assertEqual(run.returncode, status,
                         f"{str(args)[:300]}: {run.stderr}{run.stdout[:3000]}")
        return run

    def tool(self, *args: object, **options: Any) -> str:
        """What the tool prints."""
        return self.run_tool(*args, **options).stdout

    def json(self, command: str, *args: object, status: int = 0) -> Any:
        return strict_json(self.tool(command, "--json", *args, status=status))

    def refused(self, *args: object, status: int, **options: Any) -> str:
        """The one line in which the tool says why it will not."""
        run = self.run_tool(*args, status=status, **options)
        self.assertEqual(run.stdout, "")
        self.assertRegex(run.stderr, r"\Apmcnode-tool: [^\n]+\n\Z")
        return run.stderr

    def assert_refused(self, args: Iterable[object], *words: str, status: int = 1,
                       **options: Any) -> None:
        """The tool prints no result, and an error that has all these words."""
        run = self.run_tool(*args, status=status, **options)
        self.assertEqual(run.stdout, "")
        for word in words:
            self.assertIn(word, run.stderr)

    def spawn(self, *command: object, **options: Any) -> subprocess.Popen[str]:
        """Starts a program, which is killed when the case ends."""
        process = self.enterContext(subprocess.Popen(
            list(map(str, command)), cwd=self.dir, env=self.env, encoding="utf-8", **options))
        self.addCleanup(process.kill)
        return process

    def background(self, *args: object) -> subprocess.Popen[str]:
        """Starts the tool in a process group of its own, with its output in a pipe."""
        return self.spawn(self.executable, *args, stdout=subprocess.PIPE, start_new_session=True)

    def end(self, process: subprocess.Popen[str]) -> int:
        """Asks a program to end, and returns its status."""
        process.send_signal(signal.SIGTERM)
        return process.wait(PATIENCE)

    def forget_ended_programs(self) -> None:
        """Drops the counts of earlier cases' programs. The case may then change the limit."""
        limit = ENDED_LIMIT.read_text()
        self.addCleanup(ENDED_LIMIT.write_text, limit)
        ENDED_LIMIT.write_text("0")
        ENDED_LIMIT.write_text(limit)
