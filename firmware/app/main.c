/* Answers each request with one reply, and otherwise sleeps. */
#include "commands.h"
#include "ct.h"
#include "frame.h"
#include "hal.h"

#define REPLY_FLAG 0x80

static struct {
    uint16_t tag;
    uint8_t command;
    uint8_t reserved; /* zero; keeps `data` aligned */
    _Alignas(4) uint8_t data[COMMAND_DATA_BYTES];
} request;
#define HEADER_BYTES 4

static void serve(void)
{
    size_t length = 0;
    outcome result = {.status = STATUS_BAD_FRAME};
    if (frame_receive((uint8_t *)&request, sizeof request, &length) && length >= HEADER_BYTES) {
        length -= HEADER_BYTES;
        result = command_run(request.reserved ? 0 : request.command, request.data, length);
    }
    /* A damaged frame's tag is echoed too: if that much survived, the host can retry at once. */
    struct {
        uint16_t tag;
        uint8_t command;
        int8_t status;
        uint32_t ticks;
    } header = {request.tag, request.command | REPLY_FLAG, (int8_t)result.status, result.ticks};
    frame_send(&header, sizeof header, request.data + length, result.output_length);
    wipe(&request, sizeof request);
}

int main(void)
{
    uart_start();
    for (;;) {
        serve();
    }
}
