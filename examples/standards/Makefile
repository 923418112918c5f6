# `make` builds build/app.elf, with Arm GCC and its newlib.
PQBOARD = pqboard
CC = arm-none-eabi-gcc
CPU = -mcpu=cortex-m33 -mthumb -mfloat-abi=hard
CFLAGS = $(CPU) -Os -g -Wall -Wextra -Werror -Ibuild
LDFLAGS = -T app.ld -nostartfiles --specs=nano.specs --specs=rdimon.specs -Wl,--gc-sections

build/app.elf: main.c randombytes.c startup.c build/libmlkem.a build/libmldsa.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

build/libmlkem.a:
	$(PQBOARD) library --set ml-kem-768 --out build

build/libmldsa.a:
	$(PQBOARD) library --set ml-dsa-44 --config small --out build
