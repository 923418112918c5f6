"""The parameter set that a generator was started for, from Table 1 of FIPS 204."""

from assembly import arguments

N, Q, D = 256, 8380417, 13

_SETS = {
    44: (4, 2, 39, 1 << 17, (Q - 1) // 88),
    65: (5, 4, 49, 1 << 19, (Q - 1) // 32),
    87: (7, 2, 60, 1 << 19, (Q - 1) // 32),
}
L, ETA, TAU, GAMMA1, GAMMA2 = _SETS[arguments()[0]]
BETA = TAU * ETA

Z_BITS = GAMMA1.bit_length()
WIDE_BITS = 24
S1_SHIFT = 11
