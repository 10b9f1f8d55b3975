"""Times each workload beside its peers, in one run. `make bench` runs it; names choose workloads.

Results are checked equal first. A time is the best of several. Memory is the peak that Python and
NumPy allocate beyond the input. It exits with 1 if a result differs or a target is missed.
"""

import sys
import tracemalloc
from time import perf_counter

from workloads import WORKLOADS, continuous, start_up

CONTINUOUS_MEGABYTES = 300


def seconds(runner, budget=3.0):
    times = []
    while len(times) < 3 or sum(times) < budget:
        start = perf_counter()
        runner()
        times.append(perf_counter() - start)
    return min(times)


def megabytes(runner):
    tracemalloc.start()
    runner()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def row(workload):
    (title, target), race, times = WORKLOADS[workload], workload(1), {}
    ours = race.ours()
    for name, peer in race.peers.items():
        try:
            if not race.check(ours, peer()):
                return f"| {title} | the result differs from {name} |", False
        except ImportError:
            return f"| {title} | skipped: {name} is not installed |", True
        times[name] = seconds(peer) / race.peer_share
    name, own = min(times, key=times.get), seconds(race.ours)
    met, memory, growth = times[name] / own >= target, "-", "-"
    if workload is not start_up:
        peak, larger = megabytes(race.ours), workload(10).ours
        memory = f"{peak:.0f} / {megabytes(race.peers[name]):.0f}"
        growth = f"{seconds(larger) / own:.1f}x, {megabytes(larger) / peak:.1f}x"
        met &= workload is not continuous or peak <= CONTINUOUS_MEGABYTES
    cells = (
        title,
        name,
        f"{1000 * own:,.1f} / {1000 * times[name]:,.0f}",
        f"{times[name] / own:.1f}x",
    )
    return (
        f"| {' | '.join(cells)} | {target}x{'' if met else ', missed'} | {memory} | {growth} |",
        met,
    )


def main(names):
    print(
        "| workload | peer | ms, ours / peer | faster | target | MB, ours / peer | time, memory "
        "at 10x |"
    )
    missed = False
    for workload in WORKLOADS:
        if not names or workload.__name__ in names:
            text, met = row(workload)
            print(text, flush=True)
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
