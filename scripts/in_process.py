"""Runs the board inside this Python process with pyrenode3, and does one round trip on it.

pyrenode3 is not on PyPI: install it from its git repository, antmicro/pyrenode3.
"""

import os
import tempfile
from pathlib import Path

import pqboard

os.environ.update(pqboard.pyrenode3_environment())

from pyrenode3.wrappers import Emulation, Monitor


def main() -> None:
    monitor = Monitor()
    with tempfile.TemporaryDirectory() as folder:
        port = Path(folder, "uart")
        monitor.execute(f'$bin="{pqboard.build()}"')
        monitor.execute(f'$pty="{port}"')
        _, error = monitor.execute_script(str(pqboard.asset_path("scripts", "firmware.resc")))
        if error:
            raise SystemExit(error)
        monitor.execute("se_seed 1")
        monitor.execute("start")

        with pqboard.Client(port) as client:
            message = bytes(range(client.info.sizes.msg))
            pk, sk = client.keygen()
            decrypted = client.decrypt(sk, client.encrypt(pk, message))

        cpu = Emulation().get_mach("efm32pg28").sysbus.cpu
        print(f"round trip {'ok' if decrypted == message else 'FAILED'}")
        print(f"{cpu.ExecutedInstructions:,} instructions; {monitor.execute('se_calls')[0].strip()}")
        Emulation().clear()


if __name__ == "__main__":
    main()
