#include "frame.h"

#include "hal.h"

enum { END = 0xC0, ESCAPE = 0xDB, ESCAPED_END = 0xDC, ESCAPED_ESCAPE = 0xDD };

#define CRC_START 0xFFFFFFFFu
#define CRC_POLYNOMIAL 0xEDB88320u
/* The state after any body followed by its own CRC. */
#define CRC_RESIDUE 0xDEBB20E3u

static uint32_t crc_update(uint32_t crc, uint8_t byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) {
        crc = crc >> 1 ^ (CRC_POLYNOMIAL & (0u - (crc & 1)));
    }
    return crc;
}

bool frame_receive(uint8_t *buffer, size_t capacity, size_t *length)
{
    uint8_t byte;
    do {
        byte = uart_read();
    } while (byte == END);

    uint32_t crc = CRC_START;
    size_t count = 0;
    bool escaped = false, damaged = false;
    for (; byte != END; byte = uart_read()) {
        if (escaped) {
            damaged |= byte != ESCAPED_END && byte != ESCAPED_ESCAPE;
            byte = byte == ESCAPED_END ? END : ESCAPE;
            escaped = false;
        } else if (byte == ESCAPE) {
            escaped = true;
            continue;
        }
        if (count == capacity) {
            damaged = true;
        } else {
            buffer[count++] = byte;
            crc = crc_update(crc, byte);
        }
    }
    if (damaged || escaped || count < FRAME_CRC_BYTES || crc != CRC_RESIDUE) {
        return false;
    }
    *length = count - FRAME_CRC_BYTES;
    return true;
}

static uint32_t send_escaped(uint32_t crc, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = bytes[i];
        crc = crc_update(crc, byte);
        if (byte == END || byte == ESCAPE) {
            uart_write(ESCAPE);
            byte = byte == END ? ESCAPED_END : ESCAPED_ESCAPE;
        }
        uart_write(byte);
    }
    return crc;
}

void frame_send(const void *header, size_t header_length, const void *payload, size_t payload_length)
{
    uart_write(END);
    uint32_t crc = send_escaped(CRC_START, header, header_length);
    crc = ~send_escaped(crc, payload, payload_length);
    send_escaped(0, (const uint8_t *)&crc, sizeof crc);
    uart_write(END);
}
