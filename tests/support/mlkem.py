"""ML-KEM's images, called on the engine."""

import pqboard
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine
from pqboard.schemes.mlkem import LIBRARY
from pqboard.target.model import Environment, Stub
from support.firmware import Out

SETS, CONFIGS = list(LIBRARY.sets), list(LIBRARY.configs)

_BUFFER_BYTES = 3200
_FILL = b"\xa5"


def encoded(numbers, bits=12):
    return sum(each << bits * place for place, each in enumerate(numbers)).to_bytes(
        len(numbers) * bits // 8, "little"
    )


def decoded(data, bits=12):
    whole = int.from_bytes(data, "little")
    return [whole >> shift & (1 << bits) - 1 for shift in range(0, 8 * len(data), bits)]


class Kem:
    """Every call checks that it wrote nothing but its outputs. `last` is the latest call's cost."""

    def __init__(self, set_name, config, *, random_status=None, **build_options):
        self.set_name, self.config, self.sizes = set_name, config, LIBRARY.sets[set_name].sizes
        elf = load_elf(pqboard.build(set_name, config, **build_options))
        failing = Stub("randombytes", elf.symbol("randombytes").address & ~1, random_status)
        self.machine = Machine(elf, Environment(() if random_status is None else (failing,)))
        self._buffers = [self.machine.allocate(_BUFFER_BYTES) for _ in range(4)]
        self.last = None

    def call(self, function, *arguments, skew=0):
        """The result, then what each `Out` and bytearray holds. A number is passed as it is."""
        margin = _FILL * (8 + skew)
        contents = {
            buffer: _FILL * each.size if isinstance(each, Out) else bytes(each)
            for buffer, each in zip(self._buffers, arguments, strict=False)
            if not isinstance(each, int)
        }
        for buffer, content in contents.items():
            self.machine.write(buffer, (margin + content).ljust(_BUFFER_BYTES, _FILL))
        passed = [
            buffer + len(margin) if buffer in contents else each
            for buffer, each in zip(self._buffers, arguments, strict=False)
        ]
        self.last = self.machine.call(self.machine.elf.symbol(function).address, passed)
        outputs = []
        for buffer, argument in zip(self._buffers, arguments, strict=False):
            if isinstance(argument, Out | bytearray):
                outputs.append(self.machine.read(buffer + len(margin), len(contents[buffer])))
                contents[buffer] = outputs[-1]
        for buffer, content in contents.items():
            assert self.machine.read(buffer, _BUFFER_BYTES) == (margin + content).ljust(_BUFFER_BYTES, _FILL)
        return self.last.returned - (self.last.returned >> 31 << 32), *outputs

    def keypair(self, seed=None, **options):
        outputs = Out(self.sizes["pk"]), Out(self.sizes["sk"])
        if seed is None:
            return self.call("crypto_kem_keypair", *outputs)
        return self.call("mlkem_keypair_seeded", *outputs, seed, **options)

    def encapsulate(self, pk, message=None, **options):
        outputs = Out(self.sizes["ct"]), Out(self.sizes["ss"])
        if message is None:
            return self.call("crypto_kem_enc", *outputs, pk)
        return self.call("mlkem_enc_seeded", *outputs, pk, message, **options)

    def decapsulate(self, sk, ct, **options):
        return self.call("crypto_kem_dec", Out(self.sizes["ss"]), ct, sk, **options)
