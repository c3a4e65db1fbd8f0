"""Runs a reader in a forked process, since HDF5 can crash, hang or take all memory on a damaged file."""

import faulthandler
import os
import pickle
import resource
import signal
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

BASE_BYTES = 256e6
BASE_SECONDS = 3.0
LEAST_BYTES_PER_SECOND = 5e6
"""Slower than the slowest unpacking, so that only an endless loop meets the limit."""


class ReaderLostError(Exception):
    """The process ended without an answer."""


def confine(extra_bytes: float) -> None:
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    wanted = int(held + BASE_BYTES + extra_bytes)
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or wanted < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (wanted, hard))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, BASE_SECONDS + extra_bytes / LEAST_BYTES_PER_SECOND)


def guarded(read: Callable[[], T], extra_bytes: float) -> T:
    """Returns or raises what `read` does. It may take that much memory beyond a base, and time to match."""
    source, sink = os.pipe()
    with warnings.catch_warnings():
        # Python warns of any fork beside threads. h5py guards its own lock, and the child needs no other.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            os.close(source)
            confine(extra_bytes)
            outcome: T | Exception
            try:
                outcome = read()
            except Exception as error:
                outcome = error
            with os.fdopen(sink, "wb") as stream:
                pickle.dump(outcome, stream)
        finally:
            os._exit(0)
    os.close(sink)
    try:
        with os.fdopen(source, "rb") as stream:
            outcome = pickle.load(stream)
    except (EOFError, pickle.UnpicklingError) as error:
        raise ReaderLostError("HDF5 crashed on it, or did not finish") from error
    finally:
        os.waitpid(child, 0)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
