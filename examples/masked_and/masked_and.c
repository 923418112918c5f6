/* The textbook two-share ISW AND. As written, no intermediate value depends on x or y.
 * But XOR is associative, so the compiler may drop the brackets and factor: GCC 12.2.1 does. */
#include <stdint.h>

void masked_and_in_c(uint32_t z[2], const uint32_t x[2], const uint32_t y[2], const uint32_t *random)
{
    uint32_t x0 = x[0], x1 = x[1], y0 = y[0], y1 = y[1], r = *random;
    z[0] = (x0 & y0) ^ r;
    z[1] = (x1 & y1) ^ ((r ^ (x0 & y1)) ^ (x1 & y0));
}
