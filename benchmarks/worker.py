"""The processes that do the work: weft's program, and one for each peer."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import files
from workloads import Array

Row = dict[str, Any]  # A line that program/main.cpp or run_peers.py printed.


class RunError(Exception):
    """A workload failed, or its result was wrong."""


class Worker:
    """A process that waits between requests. All can then take turns on a workload, and none has to start twice."""

    def __init__(self, name: str, command: Sequence[str | Path], environment: Mapping[str, str] = os.environ) -> None:
        self.name = name
        self.command = command
        self.environment = environment
        self.process: subprocess.Popen[str] | None = None

    def ask(self, *request: str | float) -> Row:
        if self.process is None:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, text=True, env=self.environment)
        assert self.process.stdin and self.process.stdout
        print(*request, file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith('{"workload"'):
                row: Row = json.loads(line)
                return row
        self.close()
        raise RunError(f"{request[0]}: {self.name} failed")

    def close(self) -> None:
        """The next request starts a fresh process."""
        if self.process:
            self.process.communicate()
            self.process = None


class WeftWorker(Worker):
    """weft-peers or weft-bench, whose usage lists the requests. Inputs and results are files in `folder`."""

    def __init__(self, program: Path, folder: Path, *options: str) -> None:
        super().__init__(program.name, [program, *options, folder, "-"])
        self.folder = folder

    @contextmanager
    def given(self, name: str, inputs: Sequence[Array]) -> Iterator[Path]:
        """The workload's folder, which has its inputs for that long."""
        files.write_inputs(self.folder / name, inputs)
        try:
            yield self.folder / name
        finally:
            shutil.rmtree(self.folder / name)


@contextmanager
def weft_worker(program: Path, *options: str) -> Iterator[WeftWorker]:
    # Not in the system's temporary folder, which may be in memory: inputs take up to some GB.
    with (
        tempfile.TemporaryDirectory(dir=program.parent) as folder,
        closing(WeftWorker(program, Path(folder), *options)) as worker,
    ):
        yield worker


def peer_worker(name: str, module: str, inductor_cache: Path) -> Worker:
    environment = os.environ | {"WORKLOADS": module, "TORCHINDUCTOR_CACHE_DIR": str(inductor_cache)}
    # conda-forge's PyTorch keeps SLEEF apart, and Inductor then emits scalar code unless it is preloaded.
    if name == "inductor" and (sleef := Path(sys.prefix, "lib/libsleef.so")).exists():
        environment["LD_PRELOAD"] = str(sleef)
    return Worker(name, [sys.executable, Path(__file__).with_name("run_peers.py"), name, "-"], environment)
