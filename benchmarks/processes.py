"""Runs a command as a process of its own, and measures its time and peak memory, on Linux."""

import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

ROLES = ("--humans", "h*", "--judges", "j*")
# A child starts with its parent's peak memory, so a small process stands between the two.
_LAUNCHER = (
    "import os, sys, time; start = time.perf_counter(); "
    "_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0); "
    "os.write(int(sys.argv[1]), f'{time.perf_counter() - start} {usage.ru_maxrss}'.encode()); "
    "sys.exit(status != 0)"
)
# Both sides may keep their bytecode, as they would once installed.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


class Run(NamedTuple):
    output: bytes
    seconds: float
    bytes: int


class Command(NamedTuple):
    arguments: tuple
    folder: Path | None = None

    def extended(self, *arguments):
        return self._replace(arguments=(*self.arguments, *arguments))

    def run(self):
        reader, writer = os.pipe()
        line = [sys.executable, "-S", "-c", _LAUNCHER, str(writer), *map(str, self.arguments)]
        done = subprocess.run(
            line, capture_output=True, cwd=self.folder, env=_ENVIRONMENT, pass_fds=[writer]
        )
        os.close(writer)
        with open(reader, "rb") as measured:
            seconds, kilobytes = measured.read().split()
        if done.returncode:
            raise RuntimeError(done.stderr.decode().strip().splitlines()[-1])
        return Run(done.stdout, float(seconds), 1024 * int(kilobytes))


def in_turns(first, second, budget=25.0):
    """Two commands' median runs. They take turns, since a machine's speed drifts."""
    start, turns = perf_counter(), []
    while len(turns) < 3 or (perf_counter() - start < budget and len(turns) < 9):
        turns.append((first.run(), second.run()))
    each = zip(*turns, strict=True)
    return [sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in each]


def ours(*arguments):
    return Command((sys.executable, "-m", "reliability", *arguments))


def peer(job, path):
    return Command((sys.executable, Path(__file__).with_name("peers.py"), job, path))
