"""Decryption failure rates of each decoder."""

import math
from collections import Counter
from dataclasses import dataclass

from pqboard.results.model import Report, Result, tool_versions
from pqboard.results.records import to_fields
from pqboard.schemes.rblwe.decoders import DECODERS, decoder_named
from pqboard.schemes.rblwe.failure_view import FailureRate
from pqboard.schemes.rblwe.failures import bit_failure_rates, count_failures
from pqboard.schemes.rblwe.params import DEFAULT_SET, SETS, ParameterSet, parameter_set
from pqboard.support.errors import InputError
from pqboard.support.progress import progress
from pqboard.support.proportions import CONFIDENCE, confidence_interval
from pqboard.support.seeds import resolve_seed
from pqboard.support.workers import Workers

DEFAULT_MESSAGES = 20_000
MESSAGE_LIMIT = 1_000_000_000

# Each batch has its own random stream, so changing this changes what a seed gives.
_BATCH_MESSAGES = 1000


@dataclass(frozen=True)
class _Batch:
    params: ParameterSet
    decoders: tuple[str, ...]
    messages: int
    seed: int
    index: int


def dfr(
    set_name: str = DEFAULT_SET,
    *,
    decoder: str | None = None,
    messages: int = DEFAULT_MESSAGES,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """One result for each set (`set_name` may be "all") and decoder (both, unless one is named).

    The decoders see the same messages, each under a fresh key. Rates are measured, not judged.
    """
    sets = list(SETS.values()) if set_name.lower() == "all" else [parameter_set(set_name)]
    if decoder is not None:
        decoder_named(decoder)
    decoders = tuple(DECODERS) if decoder is None else (decoder,)
    if not 1 <= messages <= MESSAGE_LIMIT:
        raise InputError(f"the number of messages must be from 1 to {MESSAGE_LIMIT:,}, but is {messages:,}")
    seed = resolve_seed(seed)
    batches = [
        _Batch(params, decoders, min(_BATCH_MESSAGES, messages - start), seed, index)
        for params in sets
        for index, start in enumerate(range(0, messages, _BATCH_MESSAGES))
    ]
    failures: dict[ParameterSet, Counter[str]] = {params: Counter() for params in sets}
    with Workers(jobs, scheduler) as workers, progress("dfr", messages * len(sets), "messages") as bar:
        for batch, counts in zip(batches, workers.map(_sample, batches), strict=True):
            failures[batch.params].update(counts)
            bar.update(batch.messages)
    results = [
        _result(params, name, messages, failures[params][name]) for params in sets for name in decoders
    ]
    return Report(results, {"seed": seed, "tools": tool_versions(["numpy"])})


def _sample(batch: _Batch) -> dict[str, int]:
    return count_failures(batch.params, batch.decoders, batch.messages, batch.seed, batch.index)


def _result(params: ParameterSet, decoder: str, messages: int, failures: int) -> Result:
    # A tracking decision depends on its neighbours' noise, which no single convolution gives.
    rates = bit_failure_rates(params) if decoder == "paper" else None
    rate = FailureRate(
        set=params.name,
        decoder=decoder,
        log2_per_bit=None if rates is None else math.log2(rates.mean()),
        log2_worst_bit=None if rates is None else math.log2(rates.max()),
        log2_union_bound=None if rates is None else math.log2(rates.sum()),
        messages=messages,
        failures=failures,
        rate=failures / messages,
        confidence=CONFIDENCE,
        interval=list(confidence_interval(failures, messages)),
    )
    return Result("dfr", "rblwe_decrypt", to_fields(rate))
