"""Random Thumb instructions, for tests against Unicorn."""

from pqboard.engine import thumb

LEFT_OUT = ("undefined", "wfi", "wfe", "yield", "bxns", "blxns")


def random_encodings(rng, count):
    while count:
        first = rng.choice(
            [rng.randrange(0xE800), rng.randrange(0xE800, 0x10000), rng.randrange(0xEC00, 0xEF00)]
        )
        second = rng.getrandbits(16)
        if 0xEC00 <= first < 0xEF00:
            second = second & 0xF0FF | rng.choice([0xA00, 0xB00])  # the FPU's coprocessor numbers
        elif 0xFA00 <= first < 0xFC00 and rng.random() < 0.7:
            second |= 0xF000  # most DSP instructions have these bits set
        if first & 0xFFD0 == 0xFA90 and second & 0x80:
            second = second & ~15 | first & 15  # REV and CLZ spell their source twice
        code = thumb.encoding(first.to_bytes(2, "little") + second.to_bytes(2, "little"))
        instruction = thumb.decode(code)
        if instruction.name not in LEFT_OUT and not instruction.it_slots:
            count -= 1
            yield code
