/* The few calls we make into Unicorn 2. Its own header would need a C library's. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    UC_HOOK_INTR = 1 << 0,
    UC_HOOK_CODE = 1 << 2,
    UC_HOOK_MEM_INVALID = 0x3f << 4,
    UC_HOOK_MEM_READ = 1 << 10,
    UC_HOOK_MEM_WRITE = 1 << 11,
    UC_HOOK_MEM_READ_AFTER = 1 << 13,
    UC_HOOK_TLB_FILL = 1 << 17
};

enum { UC_MEM_FETCH = 18 };
enum { UC_PROT_DATA = 3, UC_PROT_ALL = 7 };

struct uc_tlb_entry {
    uint64_t address;
    int rights;
};

enum { UC_ARM_REG_EPSR = 121 };

int uc_hook_add(void *uc, size_t *handle, int type, void *callback, void *data, uint64_t begin, uint64_t end, ...);
int uc_hook_del(void *uc, size_t handle);
int uc_emu_start(void *uc, uint64_t begin, uint64_t until, uint64_t timeout, size_t count);
int uc_emu_stop(void *uc);
int uc_reg_read(void *uc, int id, void *value);
int uc_reg_write(void *uc, int id, const void *value);
int uc_mem_read(void *uc, uint64_t address, void *bytes, uint64_t size);
int uc_mem_write(void *uc, uint64_t address, const void *bytes, uint64_t size);
int uc_mmio_map(void *uc, uint64_t address, uint64_t size, void *load, void *load_data, void *store, void *store_data);
