"""Runs weft and the peers, and keeps their rows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import files
from workloads import Workload

Row = dict[str, Any]  # A line that weft-peers or run_peers.py printed.


class RunError(Exception):
    """A workload failed, or its result was wrong."""


@dataclass
class Record:
    """The latest row of each workload and peer, and what they ran on."""

    setup: str
    rows: dict[str, dict[str, Row]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def run_weft(program: Path, load: Workload) -> Row:
    """Times a workload in a new process, so its first call includes starting the compiler, and checks the result."""
    with tempfile.TemporaryDirectory(dir=program.parent) as name:
        folder = Path(name)
        inputs = files.write_inputs(folder, load)
        time.sleep(0.3)  # Lets the threads of whatever ran last go to sleep.
        done = subprocess.run([program, "--save", folder, load.name], stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise RunError(f"{load.name}: weft ended with status {done.returncode}")
        row: Row = json.loads(done.stdout)
        try:
            return row | {"error": files.check_results(folder, load, inputs)}
        except ValueError as wrong:
            raise RunError(str(wrong)) from wrong


class PeerProcess:
    """A peer that waits between workloads. All can then take turns on each, and none is imported twice."""

    def __init__(self, name: str, module: str, inductor_cache: Path) -> None:
        self.name = name
        self.environment = os.environ | {"WORKLOADS": module, "TORCHINDUCTOR_CACHE_DIR": str(inductor_cache)}
        # conda-forge's PyTorch keeps SLEEF apart, and Inductor then emits scalar code unless it is preloaded.
        if name == "inductor" and (sleef := Path(sys.prefix, "lib/libsleef.so")).exists():
            self.environment["LD_PRELOAD"] = str(sleef)
        self.process: subprocess.Popen[str] | None = None

    def run(self, load: Workload) -> Row:
        if self.process is None:
            command = [sys.executable, str(Path(__file__).with_name("run_peers.py")), self.name, "-"]
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=self.environment)
        assert self.process.stdin and self.process.stdout
        print(load.name, file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith('{"workload"'):
                row: Row = json.loads(line)
                return row
        self.close()
        raise RunError(f"{load.name}: {self.name} failed")

    def close(self) -> None:
        if self.process:
            self.process.communicate()
            self.process = None
