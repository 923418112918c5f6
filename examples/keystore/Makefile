# `make leaky` or `make fixed` builds build/keystore.elf. It needs no start-up code to be checked.
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m33 -mthumb -Os -g -Wall -Wextra
LDFLAGS = -nostdlib -Wl,-Ttext=0x08000000 -Wl,--entry=0

.PHONY: fixed leaky
fixed leaky:
	mkdir -p build
	$(CC) $(CFLAGS) $(LDFLAGS) $@.c -o build/keystore.elf
