"""A campaign's first set of traces as files for other tools, written as they are acquired."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pqboard.checks.leakage.campaign import Campaign, scope_for
from pqboard.support.errors import Inconclusive, InputError
from pqboard.support.files import StrPath, atomic_output, replaced_together, user_path
from pqboard.support.progress import progress
from pqboard.support.workers import Workers
from pqboard.target.model import Argument

MAX_EXPORT_BYTES = 64 << 30

_TASK_BYTES = 16 << 20
_MAX_TASK_TRACES = 1000
# Riscure's trace set: the tags of its header, and its codes for bytes and floats.
_TRACE_COUNT, _SAMPLE_COUNT, _SAMPLE_CODING, _DATA_BYTES, _TITLE_BYTES, _END = (
    0x41,
    0x42,
    0x43,
    0x44,
    0x45,
    0x5F,
)
_CODINGS = {"int8": 0x01, "float32": 0x14}
_MAX_TRS_DATA_BYTES = 0x7FFF
_COLUMN = [("instruction", "<u4"), ("address", "<u4"), ("model", "S10"), ("place", "S14")]


def export_paths(path: StrPath) -> dict[str, Path]:
    """The files that an export to `path` writes, by what they hold."""
    traces = user_path(path)
    if traces.suffix.lower() not in (".npy", ".trs"):
        raise InputError(f"{path}: traces can be exported to .npy or .trs")
    beside = ("samples", "inputs") if traces.suffix.lower() == ".npy" else ("samples",)
    return {"traces": traces} | {name: traces.with_suffix(f".{name}.npy") for name in beside}


def require_room(campaign: Campaign, traces: int, path: StrPath) -> None:
    """Refuses an export that is too large, before a test has spent its time."""
    input_bytes, row_bytes = _sizes(campaign)
    if traces * row_bytes > MAX_EXPORT_BYTES:
        raise InputError(f"{path}: {traces * row_bytes:,} bytes are over the limit of {MAX_EXPORT_BYTES:,}")
    if "inputs" not in export_paths(path) and input_bytes > _MAX_TRS_DATA_BYTES:
        raise InputError(f"{path}: a .trs holds at most {_MAX_TRS_DATA_BYTES:,} bytes of input; use .npy")


def export_traces(campaign: Campaign, workers: Workers, traces: int, path: StrPath) -> None:
    """A trace's inputs are its class, then each buffer in which the classes differ, unshared."""
    paths, width, dtype = export_paths(path), int(scope_for(campaign).chosen.sum()), _sample_type(campaign)
    input_bytes, row_bytes = _sizes(campaign)
    with replaced_together(paths.values()), ExitStack() as stack:
        files = {name: stack.enter_context(atomic_output(each)) for name, each in paths.items()}
        columns = _columns(campaign)
        _write_npy_header(files["samples"], columns.dtype, columns.shape)
        files["samples"].write(columns.tobytes())
        if "inputs" in files:
            _write_npy_header(files["traces"], dtype, (traces, width))
            _write_npy_header(files["inputs"], np.dtype(np.uint8), (traces, input_bytes))
        else:
            files["traces"].write(_trs_header(traces, width, dtype, input_bytes))
        for inputs, samples in _batches(campaign, workers, traces, row_bytes):
            if "inputs" in files:
                files["inputs"].write(inputs.tobytes())
                files["traces"].write(samples.tobytes())
            else:
                files["traces"].write(np.hstack((inputs, samples.view(np.uint8))).tobytes())


def _sample_type(campaign: Campaign) -> np.dtype:
    return np.dtype("<f4" if campaign.noise else np.int8)


def _varied(campaign: Campaign) -> list[Argument]:
    names = campaign.function.varied_names
    return [each for each in campaign.function.everything if each.name in names]


def _sizes(campaign: Campaign) -> tuple[int, int]:
    """The bytes of one trace's inputs, and of those with its samples."""
    input_bytes = 1 + sum(each.size for each in _varied(campaign))
    return input_bytes, input_bytes + int(scope_for(campaign).chosen.sum()) * _sample_type(campaign).itemsize


def _batches(
    campaign: Campaign, workers: Workers, traces: int, row_bytes: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    size = min(_MAX_TASK_TRACES, max(1, _TASK_BYTES // row_bytes))
    tasks = [(campaign, range(traces)[start : start + size]) for start in range(0, traces, size)]
    with progress("export", traces, "traces") as bar:
        for batch in workers.map(_acquire, tasks):
            yield batch
            bar.update(len(batch[0]))


def _acquire(task: tuple[Campaign, range]) -> tuple[np.ndarray, np.ndarray]:
    campaign, indices = task
    scope = scope_for(campaign)
    names = [each.name for each in _varied(campaign)]
    rows, inputs = scope.rows(len(indices)), bytearray()
    for row, index in zip(rows, indices, strict=True):
        if scope.trace(row, 0, index):
            raise Inconclusive("the traces take different paths, so they were not exported")
        inputs += bytes([index % 2]) + b"".join(scope.harness.values[name] for name in names)
    samples = rows[:, : scope.tracer.samples].compress(scope.chosen, axis=1).astype(_sample_type(campaign))
    if campaign.noise:
        samples /= campaign.unit
    return np.frombuffer(inputs, np.uint8).reshape(len(indices), -1), samples


def _columns(campaign: Campaign) -> np.ndarray:
    scope = scope_for(campaign)
    tracer, samples = scope.tracer, np.flatnonzero(scope.chosen)
    columns = np.zeros(len(samples), _COLUMN)
    columns["instruction"] = tracer.step_of(samples)
    probes, kinds = tracer.probes[samples], tracer.kinds
    columns["address"] = tracer.blamed[probes]
    columns["model"] = np.array([each.model for each in kinds], "S")[probes]
    columns["place"] = np.array([each.place.removeprefix("the ") for each in kinds], "S")[probes]
    return columns


def _write_npy_header(file: BinaryIO, dtype: np.dtype, shape: tuple[int, ...]) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _trs_header(traces: int, width: int, dtype: np.dtype, data_bytes: int) -> bytes:
    fields = {
        _TRACE_COUNT: struct.pack("<I", traces),
        _SAMPLE_COUNT: struct.pack("<I", width),
        _SAMPLE_CODING: bytes([_CODINGS[dtype.name]]),
        _DATA_BYTES: struct.pack("<H", data_bytes),
        _TITLE_BYTES: b"\0",
        _END: b"",
    }
    return b"".join(bytes([tag, len(value)]) + value for tag, value in fields.items())
