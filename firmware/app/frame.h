/* Frames on the UART: a body and its CRC-32, between SLIP delimiters. See docs/reference/uart.md. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAME_CRC_BYTES 4

/* Waits for a frame that is not empty, and stores at most `capacity` bytes of it, CRC included.
 * Returns whether it is intact; if so, `length` gets the length of its body. */
bool frame_receive(uint8_t *buffer, size_t capacity, size_t *length);

/* Sends `header`, then `payload`, as one frame. */
void frame_send(const void *header, size_t header_length, const void *payload, size_t payload_length);

#endif
