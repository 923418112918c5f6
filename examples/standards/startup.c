/* Stands for your own start-up code. Text and the exit status go out by semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SCB_CPACR (*(volatile uint32_t *)0xE000ED88)

extern char data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
void initialise_monitor_handles(void);
int main(void);

void reset_handler(void)
{
    SCB_CPACR |= 15u << 20; /* the FPU */
    __asm__ volatile("dsb; isb");
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    initialise_monitor_handles();
    exit(main());
}

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*reset)(void);
} vectors = {stack_top, reset_handler};
