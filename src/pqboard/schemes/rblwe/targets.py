"""The built-in firmware as targets, from the templates in firmware/targets."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pqboard.checks.registry import CHECKS
from pqboard.elf.image import load_elf
from pqboard.schemes.rblwe.configs import Configuration
from pqboard.schemes.rblwe.params import HASH_BYTES, ParameterSet
from pqboard.schemes.rblwe.silicon import published_cycles
from pqboard.schemes.templates import read_templates
from pqboard.support.assets import asset_path
from pqboard.target.file import read_target
from pqboard.target.model import Function, Target
from pqboard.toolchain.compilers import find_compiler

# The paper's configuration that gives the same protection.
_COUNTERPARTS = {"tuned-cpa": "ct", "tuned-cca": "cca", "tuned-masked": "masked", "tuned-full": "masked"}


def describe_image(
    image: Path, params: ParameterSet, config: Configuration, changes: dict[str, Any]
) -> Target:
    """The target of an image of this set and configuration, built with `changes` to the defaults."""
    facts = {
        "set": params.name,
        "config": config.name,
        "scheme": config.scheme,
        "paper": config.is_paper,
        "masked": config.is_masked,
        "pool": config.slots["rng"] != "direct",
        "standard": not changes and find_compiler().name == "gcc",
    }
    content = read_templates(asset_path("firmware", "targets"), _sizes(params, config), facts)
    labels = [entry.pop("labels", {}) for entry in content["function"]]
    origin = {"set": params.name, "config": config.name, **changes}
    name = f"the built-in target {params.name} {config.name}"
    target = read_target(content, name, asset_path("firmware", "targets"), load_elf(image), origin, CHECKS)
    shown = {key: value for key, value in origin.items() if key != "slots"} | changes.get("slots", {})
    if config.name in _COUNTERPARTS:
        shown["counterpart"] = _COUNTERPARTS[config.name]
    functions = (
        _labelled(each, own, shown, config) for each, own in zip(target.functions, labels, strict=True)
    )
    return replace(target, functions=tuple(functions), labels=shown)


def _labelled(
    function: Function, own: dict[str, str], image: dict[str, str], config: Configuration
) -> Function:
    """Given its `own` labels and its image's. An operation has its fault classes and the authors' figure."""
    # Not at the top: it loads numpy, which the audit of a user's ELF never needs.
    from pqboard.schemes.rblwe.outcomes import RblweClassifier

    if "operation" not in own:
        return replace(function, labels=own)
    operation, decoder = own["operation"], "tracking" if image.get("decoder") == "tracking" else "paper"
    is_prefetched = own.get("entropy") == "prefetched"
    return replace(
        function,
        labels=own,
        published=published_cycles(
            image["set"], config.name, image.get("counterpart"), operation, is_prefetched
        ),
        classifier=RblweClassifier(image["set"], config.scheme, decoder, operation, own.get("tampered")),
    )


def _sizes(params: ParameterSet, config: Configuration) -> dict[str, int | str]:
    sizes, n = params.sizes(config.scheme), params.n
    z = sizes.sk - HASH_BYTES
    key = 2 * n + sizes.sk - sizes.msg
    return {
        **asdict(sizes),
        "n": n,
        "two_n": 2 * n,
        "five_n": 5 * n,
        "six_n": 6 * n,
        "n_and_msg": n + sizes.msg,
        "two_msg": 2 * sizes.msg,
        "q_mask": params.q - 1,
        "sk_z": z,
        "key": key,
        "key_z": key - HASH_BYTES,
        "zeros_32": "00" * 32,
        "ones_32": "ff" * 32,
        "msg_zeros": "00" * sizes.msg,
        "msg_ones": "ff" * sizes.msg,
        "n_zeros": "00" * n,
        "chosen_ct": bytes([params.q // 8]).ljust(sizes.ct, b"\0").hex(),
    }
