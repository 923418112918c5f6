"""The firmware's C API, called on the engine."""

import shutil
from dataclasses import dataclass

from pqboard import Reference
from pqboard.elf.image import load_elf
from pqboard.engine.devices.efm32pg28 import Mailbox
from pqboard.engine.machine import Machine
from pqboard.schemes.rblwe.build import build_firmware
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.params import DEFAULT_SET, HASH_BYTES, SETS
from pqboard.schemes.rblwe.targets import describe_image
from pqboard.schemes.rblwe.vectors import builtin_vectors
from pqboard.support.assets import asset_path
from pqboard.support.seeds import seeded_bytes
from support.rblwe_vectors import load_vectors

CCA_CONFIGS = [name for name, config in CONFIGS.items() if config.scheme == "cca"]

_BUFFER_BYTES = 3200
_FILL = b"\xa5"


@dataclass(frozen=True)
class Out:
    """An output buffer."""

    size: int


class Firmware:
    """One image. Its buffers start `skew` bytes past a word boundary, and every call checks that
    it wrote nothing but its outputs. `last` is the latest call's cost.
    """

    def __init__(self, set_name, config, *, skew=0, **build_options):
        self.reference = Reference(set_name, CONFIGS[config].scheme)
        self.params, self.sizes = self.reference.params, self.reference.sizes
        self.machine = Machine(load_elf(build_firmware(set_name, config, **build_options)))
        self.mailbox = self.machine.bus.device(Mailbox)
        self.element = self.mailbox.element
        self._margin = _FILL * (8 + skew)
        self._buffers = [self.machine.allocate(_BUFFER_BYTES) for _ in range(4)]
        self.last = None

    def call(self, function, *arguments):
        """The status, then the outputs. A bytearray is changed in place."""
        contents = [_FILL * each.size if isinstance(each, Out) else bytes(each) for each in arguments]
        for buffer, content in zip(self._buffers, contents, strict=False):
            self.machine.write(buffer, (self._margin + content).ljust(_BUFFER_BYTES, _FILL))
        addresses = [buffer + len(self._margin) for buffer in self._buffers[: len(arguments)]]
        self.last = self.machine.call(self.machine.elf.symbol(function).address, addresses)

        outputs = []
        for buffer, address, argument, content in zip(
            self._buffers, addresses, arguments, contents, strict=False
        ):
            if not isinstance(argument, bytes):
                content = self.machine.read(address, len(content))
            assert self.machine.read(buffer, _BUFFER_BYTES) == (self._margin + content).ljust(
                _BUFFER_BYTES, _FILL
            )
            if isinstance(argument, Out):
                outputs.append(content)
            elif isinstance(argument, bytearray):
                argument[:] = content
        return (self.last.returned - (self.last.returned >> 31 << 32), *outputs)

    def keygen(self, coins=None):
        outputs = Out(self.sizes.pk), Out(self.sizes.sk)
        if coins is None:
            return self.call("rblwe_keygen", *outputs)
        return self.call("rblwe_keygen_coins", *outputs, coins)

    def encrypt(self, pk, msg, coins=None):
        if coins is None:
            return self.call("rblwe_encrypt", Out(self.sizes.ct), msg, pk)
        return self.call("rblwe_encrypt_coins", Out(self.sizes.ct), msg, pk, coins)

    def decrypt(self, sk, ct):
        return self.call("rblwe_decrypt", Out(self.sizes.msg), ct, sk)

    def imported(self, sk):
        """The key in shares, which each decryption changes."""
        status, key = self.call("rblwe_import_key", Out(len(sk) + 15 * self.params.n // 8), sk)
        assert status == 0
        return bytearray(key)

    def encapsulate(self, pk):
        return self.call("crypto_kem_enc", Out(self.sizes.ct), Out(HASH_BYTES), pk)

    def decapsulate(self, sk, ct):
        return self.call("crypto_kem_dec", Out(HASH_BYTES), ct, sk)

    def sample(self, seed=0):
        """pk, sk, msg and ct from the reference model, such that ct decrypts to msg."""
        reference, sizes = self.reference, self.sizes
        pk, sk = reference.keygen(seeded_bytes(sizes.keygen_coins, seed, "key"))
        for attempt in range(100):
            msg = seeded_bytes(sizes.msg, seed, "msg", attempt)
            ct = reference.encrypt(pk, msg, seeded_bytes(sizes.encrypt_coins, seed, "coins", attempt))
            if reference.decrypt(sk, ct) == msg:
                return pk, sk, msg, ct
        raise AssertionError("no message decrypts")

    def operations(self):
        """Each function that draws its own coins, ready to call on the sample."""
        pk, sk, msg, ct = self.sample()
        calls = {
            "keygen": self.keygen,
            "encrypt": lambda: self.encrypt(pk, msg),
            "decrypt": lambda: self.decrypt(sk, ct),
        }
        if self.reference.scheme == "cca":
            calls |= {"enc": lambda: self.encapsulate(pk), "dec": lambda: self.decapsulate(sk, ct)}
        return calls

    def wrong_vectors(self):
        """The operation and count of each built-in vector that the image gets wrong."""
        wrong = []
        for record in load_vectors(builtin_vectors(self.params.name, self.reference.scheme)).records:
            values = record.values
            match record.operation.lower():
                case "keygen":
                    right = self.keygen(values["coins"]) == (0, values["pk"], values["sk"])
                case "encrypt":
                    right = self.encrypt(values["pk"], values["msg"], values["coins"]) == (0, values["ct"])
                case _:
                    right = self.decrypt(values["sk"], values["ct"]) == (0, values["msg"])
            if not right:
                wrong.append((record.operation.lower(), record.count))
        return wrong


def edited_tree(folder, file, old, new):
    """A copy of the firmware with one planted flaw, for `source=`."""
    tree = shutil.copytree(asset_path("firmware"), folder / "firmware")
    text = (tree / file).read_text()
    assert text.count(old) == 1
    (tree / file).write_text(text.replace(old, new))
    return tree


def flawed_target(folder, config, file, old, new, set_name=DEFAULT_SET):
    """The built-in target of firmware with one planted flaw."""
    image = build_firmware(set_name, config, source=edited_tree(folder, file, old, new))
    return describe_image(image, SETS[set_name], CONFIGS[config], {})
