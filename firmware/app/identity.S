/* The configuration's name, for the INFO command. Only this file is built for each configuration. */
    .section .rodata.config_name, "a", %progbits
    .global config_name
    .type config_name, %object
config_name:
    .ascii CONFIG_NAME
    .fill 32, 1, 0
    .size config_name, . - config_name
