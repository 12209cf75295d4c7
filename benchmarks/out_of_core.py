"""Time and peak memory of `meter_profiles` on synthetic readings that outgrow a Dask cluster.

    python benchmarks/out_of_core.py [--meters 150000] [--days 28] [--memory-limit 800MB]

It writes a long table of half-hourly readings to a temporary folder, in time order as a utility
would, so that every meter is spread over all files. Workers listen on loopback only.
"""

import argparse
import tempfile
import threading
import time
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import psutil
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

import energy_repset as rep

SLOTS = 48
ROWS_PER_FILE = 800_000
BYTES_PER_ROW = 24  # meter, stamp and value in memory
# Dask's defaults suit workers of several GB. Each of its senders holds on to its last message.
SHUFFLE_BUFFERS = {
    "distributed.p2p.comm.concurrency": 2,
    "distributed.p2p.comm.buffer": "32 MiB",
    "distributed.p2p.storage.buffer": "32 MiB",
}


def write_readings(folder, n_meters, n_days):
    rng = np.random.default_rng(0)
    stamps = pd.date_range("2024-01-01", periods=n_days * SLOTS, freq="30min")
    peaks = rng.integers(0, SLOTS, n_meters)
    per_file = max(ROWS_PER_FILE // n_meters, 1)
    for start in range(0, len(stamps), per_file):
        steps = np.arange(start, min(start + per_file, len(stamps)))
        shape = 0.2 + np.exp(-((steps[:, None] % SLOTS - peaks) ** 2) / 20)
        table = {
            "meter": np.tile(np.arange(n_meters), len(steps)),
            "time": stamps[steps].repeat(n_meters),
            "kwh": (shape * rng.uniform(0.5, 1.5, shape.shape)).round(3).ravel(),
        }
        pd.DataFrame(table).to_parquet(folder / f"{start:07}.parquet", index=False)


def watch(pids, scratch, peaks, stop):
    """Record each process's greatest resident memory, and the most that was spilled to disk."""
    while not stop.wait(0.1):
        for name, pid in pids.items():
            peaks[name] = max(peaks.get(name, 0), psutil.Process(pid).memory_info().rss)
        peaks["scratch disk"] = max(peaks.get("scratch disk", 0), psutil.disk_usage(scratch).used)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--meters", type=int, default=150_000)
    parser.add_argument("--days", type=int, default=28)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory-limit", default="800MB", help="of each worker")
    args = parser.parse_args()
    rows, limit = args.meters * args.days * SLOTS, args.workers * parse_bytes(args.memory_limit)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "readings")
        folder.mkdir()
        write_readings(folder, args.meters, args.days)
        dask.config.set(SHUFFLE_BUFFERS)
        cluster = LocalCluster(
            host="127.0.0.1",
            n_workers=args.workers,
            threads_per_worker=1,
            memory_limit=args.memory_limit,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # else it binds port 8787
            local_directory=scratch,
        )
        with cluster, Client(cluster) as client:
            pids = {f"worker {name}": nanny.pid for name, nanny in cluster.workers.items()}
            pids["client"] = psutil.Process().pid
            peaks, stop, used = {}, threading.Event(), psutil.disk_usage(scratch).used
            threading.Thread(target=watch, args=(pids, scratch, peaks, stop), daemon=True).start()
            start = time.perf_counter()
            meters = rep.meter_profiles(folder)
            seconds = time.perf_counter() - start
            stop.set()
            cpu = sum(client.run(time.process_time).values())

    peaks["scratch disk"] -= used
    size = rows * BYTES_PER_ROW
    print(f"{rows:,} readings: {size / 1e9:.1f} GB in memory, {size / limit:.1f} x all workers'")
    print(f"{len(meters):,} profiles in {seconds:.0f} s; the workers used {cpu:.0f} s of CPU")
    for name, peak in peaks.items():
        print(f"peak of {name}: {peak / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
