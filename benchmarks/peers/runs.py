"""Runs weft and the peers, and keeps their rows."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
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


class Worker:
    """A process that waits between workloads. All can then take turns on each, and none has to start twice."""

    def __init__(self, name: str, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self.name = name
        self.command = command
        self.environment = environment
        self.process: subprocess.Popen[str] | None = None

    def run(self, load: Workload) -> Row:
        if self.process is None:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, text=True, env=self.environment)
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


class WeftWorker(Worker):
    """Takes its inputs from files, and has its results checked."""

    def __init__(self, program: Path) -> None:
        self.folder = program.parent / "inputs"
        super().__init__("weft", [program, "--save", self.folder, "-"], os.environ)

    def run(self, load: Workload) -> Row:
        self.folder.mkdir(exist_ok=True)
        try:
            inputs = files.write_inputs(self.folder, load)
            time.sleep(0.3)  # Lets the threads of whatever ran last go to sleep.
            return super().run(load) | {"error": files.check_results(self.folder, load, inputs)}
        except ValueError as wrong:
            raise RunError(str(wrong)) from wrong
        finally:
            shutil.rmtree(self.folder)


def peer_worker(name: str, module: str, inductor_cache: Path) -> Worker:
    environment = os.environ | {"WORKLOADS": module, "TORCHINDUCTOR_CACHE_DIR": str(inductor_cache)}
    # conda-forge's PyTorch keeps SLEEF apart, and Inductor then emits scalar code unless it is preloaded.
    if name == "inductor" and (sleef := Path(sys.prefix, "lib/libsleef.so")).exists():
        environment["LD_PRELOAD"] = str(sleef)
    return Worker(name, [sys.executable, Path(__file__).with_name("run_peers.py"), name, "-"], environment)
