"""What a worker says of its machine."""

import os
import shutil
import socket
import time
from pathlib import Path
from uuid import UUID

from pegwise.core.workers import WorkerHealth

_GPU_DRIVERS = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # the second is WSL's


def machine_devices() -> list[str]:
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return [f"{len(os.sched_getaffinity(0))} CPU cores", f"{memory_gb:.0f} GB of memory"]


def cell_devices() -> list[str]:
    """What is plugged in. Nothing is opened."""
    cameras = {path.read_text().strip() for path in Path("/sys/class/video4linux").glob("*/name")}
    return [*sorted(cameras), *sorted(path.name for path in Path("/dev/serial/by-id").glob("*"))]


def gpu_devices() -> list[str]:
    """Those that training can use. Without a driver, torch is spared the seconds that it takes to import."""
    if not any(path.exists() for path in _GPU_DRIVERS):
        return []
    import torch

    return [f"CUDA: {torch.cuda.get_device_name(index)}" for index in range(torch.cuda.device_count())]


def health_of(folder: Path, devices: list[str], job_id: UUID | None, outbox: int) -> WorkerHealth:
    return WorkerHealth(
        host=socket.gethostname(),
        devices=devices,
        job_id=job_id,
        outbox=outbox,
        refused=sum(1 for _ in folder.glob("outbox/refused/*")),
        free_disk_gb=shutil.disk_usage(folder).free / 1e9,
        load=os.getloadavg()[0] / (os.cpu_count() or 1),
        wall_s=time.time(),
    )
