"""Compiles each kernel once for each program and shape, and keeps it for later runs.

A built-in model is known by its name and the package's source, so it is found without tracing,
which would be a third of a small fit. Any other model can change in ways that no name shows, such
as a number in a table that it reads. So its whole kernel is traced anew for every fit and exported,
constants and all. The export is what is hashed, and also what is compiled.
"""

import gzip
import hashlib
import io
import os
import pickle
import platform
import re
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.layout import Layout, with_layout_constraint
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.experimental.xla_metadata import set_xla_metadata
from jax.interpreters.mlir import make_ir_context
from jaxlib import xla_client
from platformdirs import user_cache_path
lazy from jax.extend.mlir import deserialize_portable_artifact, passmanager

from deltarule.inference.likelihood.storage import CODE_VERSION, write_whole
from deltarule.startup import CACHE_VARIABLE, xla_flags

Kernel = Callable[..., Any]

MOST_BYTES = 500_000_000
"""Of the cache on disk. The kernels that have gone unused for longest make room."""
_MOST_IN_MEMORY = 512

# xla_cpu_prefer_vector_width=512 is no option: with AVX2, JAX 0.10 then gets arctan wrong.
_ON_CPU: dict[str, Any] = {
    # Every core already has a batch of its own, and XLA would spread each over all of them.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,dot-library-rewriter",
    # At level 3, JAX 0.12 unrolls the loop over lanes and fuses a * b + c * d one way in the first
    # copy and the other way in the rest, so that a person's rounding depends on their lane.
    "xla_backend_optimization_level": 2,
}
_ONE_PIECE = {"xla_cpu_small_call": "true", "inlineable": "false"}
"""Has XLA compile a kernel as one function, where it would dispatch each step's operations singly.
XLA marks small loops so itself. Its flag for larger ones would hold for the user's code too."""
_NEEDS_RUNTIME = re.compile(
    r"stablehlo\.(custom_call(?! @LayoutConstraint)|scatter|sort|fft|dot_general|convolution)"
)
"""What XLA hands to a library, and so cannot be part of one function."""


def compiled(kernel: Kernel, fixed: tuple[Any, ...], *examples: Any) -> Kernel:
    """`kernel(*fixed, ...)`, for arguments like the examples. `fixed[0]` is the program."""
    function, key = partial(kernel, *fixed), _key(kernel, fixed, examples)

    def find() -> Kernel:
        if fixed[0].is_built_in:
            # These are in one piece with or without `tune_process`, so both share them.
            name = key, CODE_VERSION, jax.config.values, xla_flags(with_ours=False)
            return _cached(repr(name), function, examples)
        if (exported := _export(function, examples)) is None:
            return _compile(function, examples)
        digest = repr((_digest(exported), xla_flags(with_ours=True)))
        return _once(digest, lambda: _cached(digest, exported.call, examples))

    executable = _once(key, find)
    return lambda *arguments: executable(*arguments)[0]


def compiled_anew(function: Kernel, *examples: Any, simplifies: bool) -> Kernel:
    """For a function with its data built in, which no later run could use.

    With `simplifies`, whatever in it `needs_runtime` is known to be simplified away by XLA.
    """
    executable = _compile(function, examples, simplifies)
    return lambda *arguments: executable(*arguments)[0]


def needs_runtime(function: Kernel, *examples: Any) -> bool:
    return bool(_NEEDS_RUNTIME.search(jax.jit(function).lower(*examples).as_text()))


def computation(kernel: Kernel, fixed: tuple[Any, ...], *examples: Any) -> str | None:
    """A name for what the kernel computes that holds in any process, or None if it has none."""
    key = _key(kernel, fixed, examples)
    if fixed[0].is_built_in:
        return repr((key, CODE_VERSION))

    def find() -> str | None:
        exported = _export(partial(kernel, *fixed), examples)
        return exported and _digest(exported)

    return _once((key, "name"), find)


def computed_once(arrays: Any) -> Any:
    """The same arrays. On a CPU, XLA would otherwise repeat their computation in each use."""
    if jax.default_backend() != "cpu":
        return arrays
    in_order = jax.tree.map(_row_major, arrays)
    return set_xla_metadata(jax.jit(jax.lax.optimization_barrier)(in_order), inlineable="false")


def _row_major(array: Any) -> Any:
    """Or XLA would leave a transposed array as it lay, and reorder it in each use."""
    order = tuple(range(array.ndim))
    return with_layout_constraint(array, Layout(order)) if array.ndim > 1 else array


def _key(kernel: Kernel, fixed: tuple[Any, ...], examples: Any) -> Hashable:
    leaves, structure = jax.tree.flatten(examples)
    shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
    return kernel.__module__, kernel.__name__, fixed, structure, shapes


def _export(function: Kernel, examples: Any) -> Any:
    """None for a function that is not self-contained, such as one that calls back into Python."""
    # JAX refuses what a later version of it might not run. An export never outlives its process.
    allowed = [jax.export.DisabledSafetyCheck.custom_call("LayoutConstraint")]
    try:
        return jax.export.export(jax.jit(function), disabled_checks=allowed)(*examples)
    except NotImplementedError, ValueError:
        return None


def _digest(exported: Any) -> str:
    # The module itself takes only the arguments that it uses, and knows no names.
    signature = exported.in_tree, exported.in_avals, exported.module_kept_var_idx, exported.out_tree
    content = io.BytesIO()
    with make_ir_context() as context:
        module = deserialize_portable_artifact(exported.mlir_module_serialized, context).operation
        passmanager.PassManager.parse("builtin.module(strip-debuginfo)").run(module)  # call sites
        module.write_bytecode(content)
    return hashlib.sha256(repr(signature).encode() + content.getvalue()).hexdigest()


@lru_cache(_MOST_IN_MEMORY)
def _slot(key: Hashable) -> tuple[threading.Lock, list[Any]]:
    return threading.Lock(), []


def _once(key: Hashable, make: Callable[[], Any]) -> Any:
    """What `make` gives. Threads that ask for the same key wait for the first."""
    lock, made = _slot(key)
    with lock:
        if not made:
            made.append(make())
    return made[0]


def _compile(function: Kernel, examples: Any, simplifies: bool = False) -> Any:
    """An executable that gives the function's result, and after it a number of no use."""

    @jax.jit
    def using_all(*arguments: Any) -> Any:
        # XLA aborts on an argument that a computation in one piece does not use.
        firsts = (leaf.ravel()[:1].astype(float).sum() for leaf in jax.tree.leaves(arguments))
        return function(*arguments), sum(firsts)

    def in_one_piece(*arguments: Any) -> Any:
        return set_xla_metadata(using_all(*arguments), **_ONE_PIECE)

    if jax.default_backend() != "cpu":
        return using_all.lower(*examples).compile()
    lowered = jax.jit(in_one_piece).lower(*examples)
    if simplifies:
        with suppress(jax.errors.JaxRuntimeError):  # other versions may simplify less
            return lowered.compile(_ON_CPU)
    if _NEEDS_RUNTIME.search(lowered.as_text()):
        lowered = using_all.lower(*examples)
    return lowered.compile(_ON_CPU)


def _cached(name: str, function: Kernel, examples: Any) -> Kernel:
    if not (folder := os.environ.get(CACHE_VARIABLE, user_cache_path("deltarule"))):
        return _compile(function, examples)
    path = Path(folder, hashlib.sha256(repr((name, _machine())).encode()).hexdigest())
    with suppress(Exception):  # whatever is wrong with the file, compiling replaces it
        code, inputs, outputs = pickle.loads(gzip.decompress(path.read_bytes()))
        executable = deserialize_and_load(code, inputs, outputs, execution_devices=_device())
        with suppress(OSError):
            os.utime(path)
        return executable
    executable = _compile(function, examples)
    with suppress(Exception):  # a home folder may be read-only, and not all code can be saved
        # Compressed for the checksum: damaged machine code might load, and compute nonsense.
        content = gzip.compress(pickle.dumps(serialize(executable)), 1)
        write_whole(path, lambda file: file.write(content))
        _make_room(path.parent)
    return executable


def _device() -> list[Any]:
    return jax.devices()[:1]


def _machine() -> tuple[Any, ...]:
    """What else machine code depends on. Computers that share a home folder may differ in it."""
    return (
        xla_client.get_topology_for_devices(_device()).fingerprint(),  # as in JAX's own cache
        np.show_config(mode="dicts").get("SIMD Extensions"),
        platform.machine(),
        platform.python_version(),
        jax.__version__,
        jax.lib.__version__,
        _ON_CPU,
    )


def _make_room(folder: Path) -> None:
    # The folder is the user's choice, and may hold files that are not ours.
    ours = {
        path: path.stat() for path in folder.iterdir() if re.fullmatch("[0-9a-f]{64}", path.name)
    }
    size = 0
    for path in sorted(ours, key=lambda path: -ours[path].st_mtime_ns):
        size += ours[path].st_size
        if size > MOST_BYTES:
            path.unlink(missing_ok=True)
