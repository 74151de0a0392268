"""Where a study's jobs run: on this machine, or on Slurm."""


def thread_limits(threads: int) -> dict[str, str]:
    """Variables that fix every library's thread count, on which the order of sums depends."""
    libraries = ("OMP", "MKL", "OPENBLAS", "NUMBA")
    return {f"{library}_NUM_THREADS": str(threads) for library in libraries}
