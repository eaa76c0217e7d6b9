"""Settings of the whole process that make JAX faster. Importing this module does not import JAX."""

import ctypes
import logging
import os
import platform
import sys

CACHE_VARIABLE = "DELTARULE_CACHE"
"""Names a folder for compiled models, in place of the user's cache. If empty, none are kept."""

# Compiles a scan into one loop. Our kernels ask for that themselves, unless they need a library.
_WHOLE_LOOPS = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


def xla_flags(*, with_ours: bool) -> list[str]:
    flags = os.environ.get("XLA_FLAGS", "").split()
    return [flag for flag in flags if with_ours or flag != _WHOLE_LOOPS]


def tune_process() -> None:
    """Gains a little speed, above all for a model of your own that multiplies matrices.

    Call it before anything imports JAX. It affects all use of JAX in this process, so the package
    never does it unasked. What you have already set in the environment is left as it is.
    """
    if "jax" in sys.modules and _WHOLE_LOOPS not in xla_flags(with_ours=True):
        logging.getLogger("deltarule").warning("Call tune_process() before JAX is imported.")
    flags = os.environ.get("XLA_FLAGS", "")
    if "xla_backend_extra_options" not in flags:
        os.environ["XLA_FLAGS"] = f"{flags} {_WHOLE_LOOPS}".strip()
    # Every core already has a batch, and BLAS's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if platform.libc_ver()[0] == "glibc":
        # Or every call of a kernel hands its buffers back to the system and faults them in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)
