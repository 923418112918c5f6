"""Binary fields on Helium. gf2n.h has the contracts.

VMULLB.P16 and VMULLT.P16 give the carry-less products of the even and of the odd halfwords of two vectors.
Only byte loads and stores move vectors, since those need no alignment.
"""

from _fields import FIELDS, Field
from assembly import WORD, begin, emit, function

VECTOR = 16  # bytes
CARRY = "r3"  # of VSHLC


def half(vector: str, which: int) -> str:
    return f"d{2 * int(vector[1:]) + which}"


def shift_up(vectors: list[str]) -> None:
    """By a halfword, as one long number."""
    emit(*(f"vshlc {each}, {CARRY}, #16" for each in vectors))


def set_tail(field: Field, vector: str) -> None:
    if field.tail <= 0xFF:
        emit(f"vmov.i16 {vector}, #{field.tail:#x}")
    else:
        emit(f"movw r12, #{field.tail:#x}", f"vdup.16 {vector}, r12")


def store(field: Field, vectors: list[str]) -> None:
    emit(f"vstrb.8 {vectors[0]}, [r0]")
    if field.bits == 192:
        emit(f"vmov r2, r3, {half(vectors[1], 0)}", "str r2, [r0, #16]", "str r3, [r0, #20]")
    elif field.bits == 256:
        emit(f"vstrb.8 {vectors[1]}, [r0, #16]")


class Product:
    """Horner's rule over the words of b, from the top, in steps of a halfword.

    What is shifted past x^bits gathers in `excess`, and is folded back before it can overflow.
    GF(2^192) has room for that in the upper half of its second vector.
    """

    def __init__(self, field: Field) -> None:
        self.field, self.is_short = field, field.bits == 128
        self.word, self.swapped, self.term, self.excess = "q0", "q1", "q2", "q3"
        self.a, self.total = (["q4"], ["q5"]) if self.is_short else (["q4", "q6"], ["q5", "q7"])
        self.shifted = self.total if field.bits == 192 else [*self.total, self.excess]
        self.words_between_folds = 2 if field.bits == 192 else 4

    def emit(self) -> None:
        saved = "{d8-d11}" if self.is_short else "{d8-d15}"
        emit(f"vpush {saved}", f"movs {CARRY}, #0", f"vmov.i32 {self.excess}, #0")
        self.load_a()
        for index in reversed(range(self.field.words)):
            self.add_word(index)
        store(self.field, self.total)
        emit(f"vpop {saved}", "bx lr")

    def load_a(self) -> None:
        emit(f"vldrb.u8 {self.a[0]}, [r1]")
        if self.is_short:
            emit(f"vrev32.16 {self.swapped}, {self.a[0]}")
            return
        emit(f"vldrb.u8 {self.a[1]}, [r1, #{self.field.bits // 8 - VECTOR}]")
        if self.field.bits == 192:
            low, high = half(self.a[1], 0), half(self.a[1], 1)
            emit(f"vmov.f64 {low}, {high}", f"vmov.f64 {high}, {half(self.excess, 1)}")

    def add_word(self, index: int) -> None:
        """Odd halfwords times odd, then odd times even, then even times even, with a shift in between."""
        folds = index % self.words_between_folds == 0
        emit(f"ldr r1, [r2, #{WORD * index}]", f"vdup.32 {self.word}, r1")
        if index == self.field.words - 1:
            for total, a in zip(self.total, self.a, strict=True):
                emit(f"vmullt.p16 {total}, {a}, {self.word}")
        else:
            self.add_products("vmullt", self.a, self.word)
        shift_up(self.shifted)
        self.add_cross_products()
        if folds:
            set_tail(self.field, self.swapped)
            self.fold_even_halfwords()
        shift_up(self.shifted)
        if folds:  # the shift has brought the other halfwords into the even places
            self.fold_even_halfwords()
            if index:
                self.clear_excess()
        self.add_products("vmullb", self.a, self.word)

    def add_cross_products(self) -> None:
        """One vector of a is swapped once for all. With two, no registers are left for that."""
        if not self.is_short:
            emit(f"vrev32.16 {self.swapped}, {self.word}")
        vectors, factor = ([self.swapped], self.word) if self.is_short else (self.a, self.swapped)
        self.add_products("vmullb", vectors, factor)
        self.add_products("vmullt", vectors, factor)

    def add_products(self, mnemonic: str, vectors: list[str], factor: str) -> None:
        for total, vector in zip(self.total, vectors, strict=False):
            emit(f"{mnemonic}.p16 {self.term}, {vector}, {factor}", f"veor {total}, {total}, {self.term}")

    def fold_even_halfwords(self) -> None:
        if self.field.bits == 192:
            emit(f"vmov.f64 {half(self.excess, 0)}, {half(self.total[1], 1)}")
        self.add_products("vmullb", [self.excess], self.swapped)

    def clear_excess(self) -> None:
        if self.field.bits == 192:
            emit(f"vmov.f64 {half(self.total[1], 1)}, {half(self.excess, 1)}")
        else:
            emit(f"vmov.i32 {self.excess}, #0")


def square_bytes(vector: str, offset: int) -> None:
    """Eight bytes of a, each widened to a halfword, have their square in the right order."""
    emit(f"vldrb.u16 {vector}, [r1, #{offset}]", f"vmullb.p8 {vector}, {vector}, {vector}")


def square(field: Field) -> None:
    """The square of a's lower half, plus `tail` times that of its upper half."""
    tail, part, size = "q0", "q1", field.bits // 8
    totals = ["q2"] if field.bits == 128 else ["q2", "q3"]
    set_tail(field, tail)
    emit(f"movs {CARRY}, #0")
    for offset, total in zip((0, 8), totals, strict=False):
        is_half_used = size // 2 + offset + 8 > size
        square_bytes(part, min(size // 2 + offset, size - 8))
        if is_half_used:
            emit(f"vmov.f64 {half(part, 0)}, {half(part, 1)}")
        emit(f"vmullt.p16 {total}, {part}, {tail}", f"vmullb.p16 {part}, {part}, {tail}")
        shift_up([total])
        if is_half_used:
            emit(f"vmov.u16 {CARRY}, {total}[4]")
        emit(f"veor {total}, {total}, {part}")
        square_bytes(part, offset)
        emit(f"veor {total}, {total}, {part}")
    # The carry has the few bits that passed x^bits again.
    emit(f"vmov.i32 {part}, #0", f"vmov.16 {part}[0], {CARRY}", f"vmullb.p16 {part}, {part}, {tail}")
    emit(f"veor {totals[0]}, {totals[0]}, {part}")
    store(field, totals)
    emit("bx lr")


def main() -> None:
    begin()
    emit(".arch armv8.1-m.main", ".fpu fpv5-d16", ".arch_extension mve.fp")  # Clang has no plain mve
    emit('.eabi_attribute Tag_CPU_name, "cortex-m55"')  # binutils 2.40 has no such .cpu
    for field in FIELDS:
        with function(f"gf{field.bits}_mul"):
            Product(field).emit()
        with function(f"gf{field.bits}_sqr"):
            square(field)


if __name__ == "__main__":
    main()
