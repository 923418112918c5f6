#include "efm32pg28.h"
#include "hal.h"

#define BAUD 115200u
/* Port D. The third pin connects the other two to the kit's debugger. */
#define TX_PIN 7u
#define RX_PIN 8u
#define CONNECT_PIN 6u

void uart_start(void)
{
    SET_BITS(CMU_CLKEN0) = CMU_CLKEN0_USART0 | CMU_CLKEN0_GPIO;
    DATA_BARRIER();
    SET_BITS(GPIO_PORTD_DOUT) = 1u << TX_PIN | 1u << CONNECT_PIN;
    SET_BITS(GPIO_PORTD_MODEL) = GPIO_MODE_PUSH_PULL << 4 * TX_PIN | GPIO_MODE_PUSH_PULL << 4 * CONNECT_PIN;
    SET_BITS(GPIO_PORTD_MODEH) = GPIO_MODE_INPUT << 4 * (RX_PIN - 8);

    USART0_EN = 1;
    USART0_CTRL = 0;
    USART0_FRAME = USART0_FRAME_8N1;
    USART0_CLKDIV = 8 * ((2 * HAL_CLOCK_HZ + BAUD / 2) / BAUD - 32);
    GPIO_USART0_TXROUTE = GPIO_ROUTE_PORTD(TX_PIN);
    GPIO_USART0_RXROUTE = GPIO_ROUTE_PORTD(RX_PIN);
    GPIO_USART0_ROUTEEN = GPIO_USART0_ROUTEEN_RX_TX;
    USART0_IEN = USART0_IEN_RX_DATA;
    NVIC_ISER0 = 1u << USART0_RX_IRQ;
    USART0_CMD = USART0_CMD_RX_TX_ENABLE;
}

uint8_t uart_read(void)
{
    /* A byte that arrives after the test leaves the interrupt pending, so the WFI cannot miss it. */
    while (!(USART0_STATUS & USART0_STATUS_RX_DATA)) {
        __asm__ volatile("wfi");
        NVIC_ICPR0 = 1u << USART0_RX_IRQ;
    }
    return (uint8_t)USART0_RXDATA;
}

void uart_write(uint8_t byte)
{
    while (!(USART0_STATUS & USART0_STATUS_TX_ROOM)) {
    }
    USART0_TXDATA = byte;
}
