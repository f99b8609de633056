"""Runs an Open MPI job on hosts that are network namespaces of this machine, with one process on each. It needs root.

Each host has a TUN device, and this script carries their packets, each after a delay. So it needs no netem.
"""

import argparse
import fcntl
import os
import select
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

NETWORK = "10.0.0"  # It exists only within the namespaces.
MTU = 60_000
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000

# What mpirun calls in place of ssh. Each host has a name of its own, or Open MPI would share memory between them.
AGENT = """#!/bin/sh
host=$1
shift
exec ip netns exec {prefix}${{host##*.}} unshare --uts sh -c "hostname host${{host##*.}}; $*"
"""


def ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)


def add_host(stack: ExitStack, prefix: str, number: int) -> int:
    """Returns the descriptor through which its packets come and go."""
    name = f"{prefix}{number}"
    ip("netns", "add", name)
    stack.callback(ip, "netns", "delete", name)
    device = os.open("/dev/net/tun", os.O_RDWR)
    stack.callback(os.close, device)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN | IFF_NO_PI))
    ip("link", "set", name, "netns", name)
    ip("-n", name, "address", "add", f"{NETWORK}.{number}/24", "dev", name)
    ip("-n", name, "link", "set", name, "mtu", str(MTU), "up")
    ip("-n", name, "link", "set", "lo", "up")
    return device


def carry_packets(devices: dict[int, int], delay: float, job: "subprocess.Popen[bytes]") -> None:
    """`devices` are by the last byte of their addresses. It returns when the job has ended."""
    under_way: deque[tuple[float, int, bytes]] = deque()
    while job.poll() is None:
        wait = max(under_way[0][0] - time.monotonic(), 0) if under_way else 0.1
        for device in select.select(list(devices.values()), [], [], wait)[0]:
            packet = os.read(device, MTU)
            is_ipv4 = packet[0] >> 4 == 4
            if is_ipv4 and packet[19] in devices:
                under_way.append((time.monotonic() + delay, devices[packet[19]], packet))
        while under_way and under_way[0][0] <= time.monotonic():
            _, device, packet = under_way.popleft()
            os.write(device, packet)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", type=int)
    parser.add_argument("delay", type=float, help="in ms, each way")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    prefix = f"weft{os.getpid()}-"
    with ExitStack() as stack:
        devices = {number: add_host(stack, prefix, number) for number in range(1, arguments.hosts + 1)}
        agent = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "agent"
        agent.write_text(AGENT.format(prefix=prefix))
        agent.chmod(0o700)
        settings = {"plm_rsh_agent": str(agent), "pml": "ob1", "btl": "self,tcp", "mpi_yield_when_idle": "1"}
        options = [word for name, value in settings.items() for word in ("--mca", name, value)]
        hosts = ",".join(f"{NETWORK}.{number}" for number in devices)
        mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--host", hosts, *options]
        job = stack.enter_context(subprocess.Popen(["ip", "netns", "exec", f"{prefix}1", *mpirun, *arguments.command]))
        stack.callback(job.terminate)
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))  # Or a packet would wait for a core as well.
        carry_packets(devices, arguments.delay / 1000, job)
        return job.returncode


if __name__ == "__main__":
    sys.exit(main())
