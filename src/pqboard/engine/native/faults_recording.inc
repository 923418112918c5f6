/* Answers a trial's requests from the clean run's recording, for as long as the trial keeps to it. */
#pragma once
#include "common.inc"
#include "faults.h"

static bool play_transfer(struct injector *injector, const struct transfer *t)
{
    uint8_t *bytes = cpu_reach(injector->cpu, t->address, t->count, t->kind == TRANSFER_DELIVER);
    struct area *area = area_at(injector->cpu, t->address);
    switch (t->kind) {
    case TRANSFER_GATHER:
        memcpy(injector->input + t->offset, bytes, t->count);
        injector->input_size = t->offset + t->count;
        injector->input_differs |= memcmp(bytes, t->data, t->count) != 0;
        return true;
    case TRANSFER_RECHECK:
        return !memcmp(bytes, injector->input_differs ? injector->input + t->offset : t->data, t->count);
    case TRANSFER_DELIVER:
        if (injector->input_differs && !t->offset) injector->recompute();
        if (injector->cpu->halt) return true;
        memcpy(bytes, injector->input_differs ? injector->new_output + t->offset : t->data, t->count);
        cpu_review_code(injector->cpu, area, t->address - area->start, t->count);
        return true;
    default:
        return !memcmp(bytes, t->data, t->count);
    }
}

static bool play_event(struct injector *injector, const struct event *event, int kind, uint32_t address, uint32_t value)
{
    uint32_t *r = injector->cpu->state.r;
    if (event->kind != (uint32_t)kind || event->address != address || event->value != value) return false;
    for (int i = 0; kind == REQUEST_WATCH && i < 2; i++)
        if (r[event->registers[i]] != event->arguments[i] || injector->input_differs) return false;
    for (uint32_t k = 0; k < event->transfer_count; k++)
        if (!play_transfer(injector, &injector->transfers[event->first_transfer + k])) return false;
    if (event->transfer_count && injector->transfers[event->first_transfer + event->transfer_count - 1].kind == TRANSFER_DELIVER)
        injector->input_differs = false;
    for (int i = 0; kind == REQUEST_WATCH && i < 2; i++) r[event->result_registers[i]] = event->results[i];
    return true;
}

uint32_t answer_from_recording(struct cpu *cpu, int kind, uint32_t address, uint32_t value)
{
    struct injector *injector = cpu->context;
    uint32_t index = injector->current_event = cpu->state.requests;
    if (!injector->is_live) {
        bool input_differed = injector->input_differs;
        if (index < injector->event_count && play_event(injector, &injector->events[index], kind, address, value)) {
            injector->lag = (int64_t)cpu->state.instructions - injector->events[index].slot;
            return injector->events[index].answer;
        }
        /* The devices take over, unless their recorded state has a job with another input. */
        if (input_differed) return halt(cpu, HALT_OFF_RECORD, address), 0;
        injector->is_live = true, injector->is_polling = injector->input_differs = false;
        injector->serve(REQUEST_RESUME, 0, index);
    }
    if (injector->is_polling && kind == REQUEST_LOAD && address == injector->poll_address)
        return injector->steady_answers++, injector->poll_answer;
    return injector->serve(kind, address, value);
}
