"""Starts whole jobs, and checks how they end and what they leave: jobs.py MPI_JOB CAVITY KMEANS CLUSTER."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

JOB, CAVITY, KMEANS, CLUSTER = sys.argv[1:]


def run(processes, *command, check=True, **variables):
    """With no processes, it runs without mpiexec. A hang is a timeout."""
    launcher = [os.environ["WEFT_MPIEXEC"], "--bind-to", "none", "-n", str(processes)] if processes else []
    result = subprocess.run(
        [*launcher, *map(str, command)], env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def check_examples_write_the_same_files():
    rng = np.random.default_rng(0)
    np.save("points.npy", (rng.normal(size=(9000, 5)) + 3 * rng.integers(0, 3, (9000, 5))).astype(np.float32))
    for program, *arguments in [(CAVITY, 41, 6), (KMEANS, "points.npy", 7)]:
        run(0, program, *arguments, "alone.npy")
        for processes in (0, 3):
            output = run(processes, program, "--mpi", *arguments, f"{processes}.npy").stdout
            assert output.count("wrote") == 1, output
            assert Path(f"{processes}.npy").read_bytes() == Path("alone.npy").read_bytes(), (program, processes)
    assert run(0, CLUSTER).stdout == run(2, CLUSTER).stdout != ""


def check_a_file_of_four_loads_on_three_and_in_numpy():
    run(4, JOB, "save", "x.npy")
    np.testing.assert_array_equal(np.load("x.npy"), np.arange(35.0).reshape(7, 5), strict=True)
    assert run(3, JOB, "load", "x.npy").stdout.count("sum 595\n") == 3


def check_a_process_that_ends_stops_the_others():
    assert run(3, JOB, "leave").stdout.count("process 2 of the group has ended") == 4
    assert run(3, JOB, "fail", check=False).returncode != 0
    assert run(2, JOB, "quit", check=False, WEFT_NUM_THREADS="2").returncode != 0


def check_a_killed_job_leaves_a_whole_file():
    assert run(3, JOB, "die", "saved.npy", check=False).returncode != 0
    saved = np.load("saved.npy")
    assert saved.shape == (600, 600)
    assert (saved == saved[0, 0]).all()


def check_processes_share_the_cores():
    alone = int(run(0, JOB, "threads").stdout.split()[1])
    assert run(2, JOB, "threads").stdout == f"threads {max(alone // 2, 1)}\n" * 2
    assert run(2, JOB, "threads", WEFT_NUM_THREADS="3").stdout == "threads 3\n" * 2


def check_one_trace_has_all_processes():
    for scene in (["load", "x.npy"], ["own_mpi"]):
        output = run(2, JOB, *scene, WEFT_PROFILE="trace.json").stdout
        assert output.count("MPI has ended") == (2 if scene == ["own_mpi"] else 0)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        Path("trace.json").unlink()
        for category in ("kernel", "mpi"):
            assert {event["pid"] for event in events if event.get("cat") == category} == {0, 1}
    assert run(2, JOB, "load", "x.npy", WEFT_PROFILE="1").stderr.count("weft profile:") == 1


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["WEFT_CACHE_DIR"] = f"{folder}/cache"  # The processes of a host share it.
    check_examples_write_the_same_files()
    check_a_file_of_four_loads_on_three_and_in_numpy()
    check_a_process_that_ends_stops_the_others()
    check_a_killed_job_leaves_a_whole_file()
    check_processes_share_the_cores()
    check_one_trace_has_all_processes()
print("ok")
