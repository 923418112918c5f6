"""A virtual EFM32PG28 running RBLWE, and cost, timing, leakage and fault checks for Cortex-M ELFs."""
