"""A virtual EFM32PG28 running post-quantum schemes, and cost and security checks for Cortex-M ELFs.

The names in `__all__` are the public API; every other module is private.
"""

import importlib
from typing import TYPE_CHECKING

from pqboard.support.host import require_supported_host as _require_supported_host

# Imported on first use, so that a command loads only what it needs.
_HOMES = {
    "Answer": "target.outcomes",
    "Board": "board.board",
    "Client": "schemes.rblwe.client",
    "Experiment": "api.reproduce",
    "Fault": "board.fault",
    "FaultRules": "target.outcomes",
    "Finding": "results.model",
    "FirmwareError": "board.client",
    "Inconclusive": "support.errors",
    "InputError": "support.errors",
    "LinkError": "board.protocol",
    "PqboardError": "support.errors",
    "Reference": "schemes.rblwe.reference",
    "Replay": "api.replay",
    "Report": "results.model",
    "Result": "results.model",
    "StandardClient": "schemes.standards.client",
    "Status": "board.protocol",
    "Target": "target.model",
    "ToolError": "support.errors",
    "asset_path": "support.assets",
    "attack": "api.attack",
    "audit": "api.audit",
    "audit_matrix": "api.audit",
    "bench": "api.bench",
    "build": "api.build",
    "builtin_target": "schemes.registry",
    "check": "api.check",
    "decaps": "api.kem",
    "decrypt": "api.operations",
    "demo": "api.demo",
    "dfr": "api.dfr",
    "doctor": "api.doctor",
    "encaps": "api.kem",
    "encrypt": "api.operations",
    "faults": "api.faults",
    "include_path": "support.assets",
    "init": "api.init",
    "kat": "api.kat",
    "keygen": "api.operations",
    "leakage": "api.leakage",
    "library": "api.library",
    "load_report": "results.saved",
    "load_target": "api.targets",
    "pyrenode3_environment": "toolchain.renode",
    "replay": "api.replay",
    "reproduce": "api.reproduce",
    "residue": "api.residue",
    "robot": "api.robot",
    "run": "api.run",
    "sign": "api.signatures",
    "timing": "api.timing",
    "verify": "api.signatures",
    "write_report": "api.report",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from pqboard.api.attack import attack as attack
    from pqboard.api.audit import audit as audit
    from pqboard.api.audit import audit_matrix as audit_matrix
    from pqboard.api.bench import bench as bench
    from pqboard.api.build import build as build
    from pqboard.api.check import check as check
    from pqboard.api.demo import demo as demo
    from pqboard.api.dfr import dfr as dfr
    from pqboard.api.doctor import doctor as doctor
    from pqboard.api.faults import faults as faults
    from pqboard.api.init import init as init
    from pqboard.api.kat import kat as kat
    from pqboard.api.kem import decaps as decaps
    from pqboard.api.kem import encaps as encaps
    from pqboard.api.leakage import leakage as leakage
    from pqboard.api.library import library as library
    from pqboard.api.operations import decrypt as decrypt
    from pqboard.api.operations import encrypt as encrypt
    from pqboard.api.operations import keygen as keygen
    from pqboard.api.replay import Replay as Replay
    from pqboard.api.replay import replay as replay
    from pqboard.api.report import write_report as write_report
    from pqboard.api.reproduce import Experiment as Experiment
    from pqboard.api.reproduce import reproduce as reproduce
    from pqboard.api.residue import residue as residue
    from pqboard.api.robot import robot as robot
    from pqboard.api.run import run as run
    from pqboard.api.signatures import sign as sign
    from pqboard.api.signatures import verify as verify
    from pqboard.api.targets import load_target as load_target
    from pqboard.api.timing import timing as timing
    from pqboard.board.board import Board as Board
    from pqboard.board.client import FirmwareError as FirmwareError
    from pqboard.board.fault import Fault as Fault
    from pqboard.board.protocol import LinkError as LinkError
    from pqboard.board.protocol import Status as Status
    from pqboard.results.model import Finding as Finding
    from pqboard.results.model import Report as Report
    from pqboard.results.model import Result as Result
    from pqboard.results.saved import load_report as load_report
    from pqboard.schemes.rblwe.client import Client as Client
    from pqboard.schemes.rblwe.reference import Reference as Reference
    from pqboard.schemes.registry import builtin_target as builtin_target
    from pqboard.schemes.standards.client import StandardClient as StandardClient
    from pqboard.support.assets import asset_path as asset_path
    from pqboard.support.assets import include_path as include_path
    from pqboard.support.errors import Inconclusive as Inconclusive
    from pqboard.support.errors import InputError as InputError
    from pqboard.support.errors import PqboardError as PqboardError
    from pqboard.support.errors import ToolError as ToolError
    from pqboard.target.model import Target as Target
    from pqboard.target.outcomes import Answer as Answer
    from pqboard.target.outcomes import FaultRules as FaultRules
    from pqboard.toolchain.renode import pyrenode3_environment as pyrenode3_environment
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'pqboard' has no attribute '{name}'")
        if _HOMES[name] != "support.errors":  # so that the refusal can be caught
            _require_supported_host()
        return getattr(importlib.import_module(f"pqboard.{_HOMES[name]}"), name)
