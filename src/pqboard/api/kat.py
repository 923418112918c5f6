"""Known-answer tests: vector files against the firmware or the host."""

import os
from collections.abc import Iterable, Mapping

from pqboard.api._kat_common import ALL
from pqboard.api._kat_rblwe import RblweRun, rblwe_runs
from pqboard.api._kat_standards import StandardRun, standard_runs
from pqboard.api.device import Device, On
from pqboard.results.model import Report, tool_versions
from pqboard.schemes.answers import SIZE_LIMIT
from pqboard.schemes.rblwe import vectors as rblwe
from pqboard.schemes.standards import vectors as standards
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, read_text, user_path
from pqboard.support.progress import progress


def kat(
    files: StrPath | Iterable[StrPath],
    set_name: str | None = None,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> Report:
    """One result for each file, set and configuration, with a finding for each record that does not match.

    `config` is by default the tuned or the fast one of a file's scheme, and "all" means each of that scheme.
    `set_name` picks one set from a file that has several; a file that lacks it is an error.
    Tests that pqboard cannot run are named, and make the result inconclusive.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    if not paths:
        raise InputError("no vector files were given")
    with Device(on, port, slots) as device:
        if port is not None and config is not None and config.lower() == ALL:
            raise InputError("a kit holds one configuration, so --port cannot go with --config all")
        runs: list[RblweRun | StandardRun] = []
        seen = []
        for path in [os.fspath(each) for each in paths]:
            text = read_text(path, SIZE_LIMIT)
            if not standards.is_standard(text):
                runs += rblwe_runs(device, rblwe.parse_vectors(text, path), set_name, config)
                continue
            vectors = standards.parse_vectors(text, path)
            whole = user_path(vectors.path).resolve(), vectors.cases
            if whole not in seen:  # both halves of a pair may be named
                seen.append(whole)
                runs += standard_runs(device, vectors, set_name, config)
        with progress("kat", sum(map(len, runs)), "records") as bar:
            results = [each.run(device, bar.update) for each in runs]
    return Report(results, {"tools": tool_versions(), "slots": device.slots})
