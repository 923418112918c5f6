"""The driver's side of the Secure Element's protocol, for the model on CPython and in Renode alike."""

import struct

import cryptography_vectors

RAM = 0x20000000
RANDOM, HASH, UPDATE, FINISH = 0x07000000, 0x03000400, 0x03010400, 0x03030400
CONSTADDRESS, REALIGN, DISCARD = 1 << 28, 1 << 29, 1 << 30
IV = bytes.fromhex("6a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19")


def nist_sha256(name):
    """(message, digest) for each record of one of NIST's response files."""
    with cryptography_vectors.open_vector_file(f"hashes/SHA2/SHA256{name}.rsp", "r") as file:
        values = [line.split()[2] for line in file if line.startswith(("Len", "Msg", "MD"))]
    records = zip(values[::3], values[1::3], values[2::3], strict=True)
    return [(bytes.fromhex(msg)[: int(bits) // 8], bytes.fromhex(md)) for bits, msg, md in records]


class Driver:
    """Works on anything with a Board's read_memory, write_memory, read_register and write_register."""

    def __init__(self, device, base=0x4C000000):
        self.device, self._base, self._free = device, base, RAM

    def place(self, data, alignment=1):
        address = -(-(self._free + 1) // alignment) * alignment
        self._free = address + len(data)
        self.device.write_memory(address, data)
        return address

    def chain(self, *pieces):
        """Descriptors for pieces that are bytes, or (address, length with flags)."""
        link = 1
        for piece in reversed(pieces):
            address, length = piece if isinstance(piece, tuple) else (self.place(piece), len(piece) | REALIGN)
            link = self.place(struct.pack("<III", address, link, length), alignment=4)
        return link if pieces else 0

    def send(self, *words):
        self.device.write_register(self._base + 0x50, 4 + 4 * len(words))
        for word in words:
            self.device.write_register(self._base, word)

    @property
    def has_reply(self):
        return bool(self.device.read_register(self._base + 0x44) & 1 << 20)

    def status(self):
        assert self.has_reply
        return self.device.read_register(self._base + 0x54) >> 16 & 15

    def ask(self, command, pieces, count, *parameters):
        """The status and the output buffer, which starts as 0xEE."""
        output = self.place(b"\xee" * count)
        self.send(command, self.chain(*pieces), self.chain((output, count | REALIGN)), *parameters)
        self._free = RAM
        return self.status(), self.device.read_memory(output, count)

    def _output(self, *request):
        status, output = self.ask(*request)
        assert status == 0
        return output

    def random(self, count):
        return self._output(RANDOM, [], count, count)

    def hash(self, *pieces):
        return self._output(HASH, pieces, 32, sum(map(len, pieces)))

    def streamed_hash(self, message, blocks_per_update=3):
        state, whole = IV, len(message) // 64 * 64
        for start in range(0, whole, 64 * blocks_per_update):
            blocks = message[start : min(start + 64 * blocks_per_update, whole)]
            state = self._output(UPDATE, [state, blocks], 32, len(blocks))
        return self._output(FINISH, [state, message[whole:]], 32, len(message) - whole, len(message))
