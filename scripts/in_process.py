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
        script = pqboard.asset_path("scripts", "start.resc")
        for command in (f'$bin="{pqboard.build()}"', f'$pty="{port}"', f'include "{script}"', "se_seed 1"):
            _, error = monitor.execute(command)
            if error:
                raise SystemExit(error)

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
