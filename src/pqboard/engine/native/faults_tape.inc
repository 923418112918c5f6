/* Answers the interpreter's requests from the clean run's tape for as long as a trial keeps to it. */
#pragma once
#include "faults.h"

void *memcpy(void *to, const void *from, size_t count);
int memcmp(const void *left, const void *right, size_t count);

static bool play_transfer(struct rig *rig, const struct transfer *t)
{
    uint8_t *bytes = cpu_reach(&rig->cpu, t->address, t->count, t->kind == TRANSFER_DELIVER);
    switch (t->kind) {
    case TRANSFER_GATHER:
        memcpy(rig->message + t->offset, bytes, t->count);
        rig->message_size = t->offset + t->count;
        rig->message_differs |= memcmp(bytes, t->data, t->count) != 0;
        return true;
    case TRANSFER_RECHECK:
        return !memcmp(bytes, rig->message_differs ? rig->message + t->offset : t->data, t->count);
    case TRANSFER_DELIVER:
        if (rig->message_differs && !t->offset) rig->hash(rig->message_size);
        memcpy(bytes, rig->message_differs ? rig->digest + t->offset : t->data, t->count);
        return true;
    default:
        return !memcmp(bytes, t->data, t->count);
    }
}

static bool play_event(struct rig *rig, const struct event *event, int kind, uint32_t address, uint32_t value)
{
    const uint32_t *r = rig->cpu.state.r;
    if (event->kind != (uint32_t)kind || event->address != address || event->value != value) return false;
    for (int i = 0; kind == REQUEST_STUB && i < 2; i++)
        if (r[event->registers[i]] != event->arguments[i] || rig->message_differs) return false;
    const struct transfer *t = rig->transfers + event->first_transfer, *end = t + event->transfer_count;
    for (; t < end; t++)
        if (!play_transfer(rig, t)) return false;
    if (event->transfer_count && end[-1].kind == TRANSFER_DELIVER) rig->message_differs = false;
    return true;
}

static uint32_t on_request(struct cpu *cpu, int kind, uint32_t address, uint32_t value)
{
    struct rig *rig = (struct rig *)cpu;
    uint32_t index = cpu->state.event++;
    if (rig->is_live) {
        if (rig->is_polling && kind == REQUEST_LOAD && address == rig->poll_address) return rig->poll_answer;
        return rig->serve(kind, address, value);
    }
    if (index < rig->event_count && play_event(rig, &rig->events[index], kind, address, value))
        return rig->events[index].answer;
    cpu->halt = HALT_OFF_TAPE;
    return 0;
}
