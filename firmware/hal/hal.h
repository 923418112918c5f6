/* What the application needs from the board. */
#ifndef HAL_H
#define HAL_H

#include <stdint.h>

#include "efm32pg28.h"

#define HAL_CLOCK_HZ 20000000u

/* The kit's virtual COM port, at 115200 8N1. */
void uart_start(void);
/* Sleeps until a byte arrives. */
uint8_t uart_read(void);
void uart_write(uint8_t byte);

/* The DWT's counter. The barrier makes Renode, which updates it between blocks, give an exact count. */
static inline __attribute__((always_inline)) uint32_t dwt_read(void)
{
    INSTRUCTION_BARRIER();
    return DWT_CYCCNT;
}

int main(void);

#endif
