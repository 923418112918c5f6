#include "beliefs.h"

#define INLINE __attribute__((always_inline)) static inline

#define DOUBT 1e-8        /* no factor takes a bit for more certain than this */
#define MOST_ODDS 1e200   /* which keeps a product of many messages finite */
#define NEW_SHARE 0.3f    /* of a weight's message. The graph has loops, and without damping it swings */
#define SMOOTH_VARIANCE 0.3f /* from this much noise on, a weight is as good as normal */

/* In proportion to the chances that a literal is 0 and 1. */
typedef struct {
    double no, yes;
} chances;

INLINE double bounded(double odds)
{
    odds = odds < MOST_ODDS ? odds : MOST_ODDS;
    return odds > 1 / MOST_ODDS ? odds : 1 / MOST_ODDS;
}

/* To four digits, and saturating. The engine links no libm. */
INLINE float exponential(float x)
{
    x = x < 60 ? x : 60;
    x = x > -60 ? x : -60;
    float twos = x * 1.442695f + 127;
    int32_t whole = (int32_t)twos;
    float part = twos - (float)whole;
    union { int32_t bits; float value; } power = {whole << 23};
    return power.value * (1 + part * (0.695976f + part * (0.224940f + part * 0.079083f)));
}

/* What the other factors believe of an edge's literal. */
INLINE chances incoming(const struct factor_graph *g, uint32_t edge)
{
    uint32_t literal = g->literals[edge];
    double pair[2] = {g->messages[edge], g->odds[literal / 2]}, scale = 1 / (pair[0] + pair[1]);
    return (chances){pair[literal & 1] * scale + DOUBT, pair[~literal & 1] * scale + DOUBT};
}

INLINE void set_message(struct factor_graph *g, uint32_t edge, double no, double yes)
{
    uint32_t variable = g->literals[edge] / 2;
    double old = g->messages[edge], ratio = yes / (no * old);
    g->messages[edge] = old * ratio;
    g->odds[variable] = bounded(g->odds[variable] * ratio);
}

INLINE void send(struct factor_graph *g, uint32_t edge, double no, double yes)
{
    double pair[2] = {no, yes};
    uint32_t is_negated = g->literals[edge] & 1;
    set_message(g, edge, pair[is_negated], pair[!is_negated]);
}

INLINE void send_damped(struct factor_graph *g, uint32_t edge, double no, double yes)
{
    double pair[2] = {no, yes}, old = g->messages[edge];
    uint32_t is_negated = g->literals[edge] & 1;
    double kept = (1 - NEW_SHARE) * (no + yes), fresh = NEW_SHARE * (1 + old), floor = DOUBT * kept * fresh;
    set_message(g, edge, kept + fresh * pair[is_negated] + floor, kept * old + fresh * pair[!is_negated] + floor);
}

INLINE void send_parity(struct factor_graph *g, uint32_t edge, chances a, chances b)
{
    send(g, edge, a.no * b.no + a.yes * b.yes, a.no * b.yes + a.yes * b.no);
}

INLINE void update_xor(struct factor_graph *g, uint32_t edge)
{
    chances a = incoming(g, edge), b = incoming(g, edge + 1), out = incoming(g, edge + 2);
    send_parity(g, edge, b, out);
    send_parity(g, edge + 1, a, out);
    send_parity(g, edge + 2, a, b);
}

INLINE void update_and(struct factor_graph *g, uint32_t edge)
{
    chances a = incoming(g, edge), b = incoming(g, edge + 1), out = incoming(g, edge + 2);
    send(g, edge, out.no, b.no * out.no + b.yes * out.yes);
    send(g, edge + 1, out.no, a.no * out.no + a.yes * out.yes);
    send(g, edge + 2, a.no + a.yes * b.no, a.yes * b.yes);
}

static void update_adder(struct factor_graph *g, uint32_t edge)
{
    chances in[3], sum = incoming(g, edge + 3), carry = incoming(g, edge + 4);
    for (uint32_t k = 0; k < 3; k++) in[k] = g->literals[edge + k] > 1 ? incoming(g, edge + k) :
                                             (chances){!g->literals[edge + k], g->literals[edge + k]};
    double fits[4] = {sum.no * carry.no, sum.yes * carry.no, sum.no * carry.yes, sum.yes * carry.yes};
    double none = 0, one = 0, two = 0; /* of the other two inputs */
    for (uint32_t k = 0; k < 3; k++) {
        chances a = in[(k + 1) % 3], b = in[(k + 2) % 3];
        none = a.no * b.no, one = a.no * b.yes + a.yes * b.no, two = a.yes * b.yes;
        send(g, edge + k, none * fits[0] + one * fits[1] + two * fits[2], none * fits[1] + one * fits[2] + two * fits[3]);
    }
    chances last = in[2];
    double totals[4] = {none * last.no, none * last.yes + one * last.no, one * last.yes + two * last.no, two * last.yes};
    send(g, edge + 3, totals[0] * carry.no + totals[2] * carry.yes, totals[1] * carry.no + totals[3] * carry.yes);
    send(g, edge + 4, totals[0] * sum.no + totals[1] * sum.yes, totals[2] * sum.no + totals[3] * sum.yes);
}

/* One pass forward and one back over the partial sums. */
static void update_weight_exactly(struct factor_graph *g, uint32_t first, uint32_t count, float observed, float variance)
{
    chances bits[MAX_WEIGHT];
    double before[MAX_WEIGHT + 1][MAX_WEIGHT + 1]; /* the chance of each sum of the bits before this one */
    double fits[MAX_WEIGHT + 1];                   /* how likely the sample is, given each sum so far */
    uint32_t most = 0;
    before[0][0] = 1;
    for (uint32_t k = 0; k < count; k++) {
        uint32_t step = g->repeats[first + k];
        chances bit = bits[k] = incoming(g, first + k);
        for (uint32_t sum = 0; sum <= most; sum++) before[k + 1][sum] = before[k][sum] * bit.no;
        for (uint32_t sum = most + 1; sum <= most + step; sum++) before[k + 1][sum] = 0;
        for (uint32_t sum = 0; sum <= most; sum++) before[k + 1][sum + step] += before[k][sum] * bit.yes;
        most += step;
    }
    for (uint32_t sum = 0; sum <= most; sum++)
        fits[sum] = exponential(-((float)sum - observed) * ((float)sum - observed) / (2 * variance));
    for (uint32_t k = count; k--;) {
        uint32_t step = g->repeats[first + k];
        double no = 0, yes = 0;
        most -= step;
        for (uint32_t sum = 0; sum <= most; sum++) {
            no += before[k][sum] * fits[sum], yes += before[k][sum] * fits[sum + step];
            fits[sum] = fits[sum] * bits[k].no + fits[sum + step] * bits[k].yes;
        }
        send_damped(g, first + k, no, yes);
    }
}

/* Takes the sum of the other bits and the noise for normal, which costs one step a bit. */
static void update_weight_smoothly(struct factor_graph *g, uint32_t first, uint32_t count, float observed, float variance)
{
    float means[MAX_WEIGHT], odds[MAX_WEIGHT];
    for (uint32_t k = 0; k < count; k++) {
        float mean = means[k] = (float)incoming(g, first + k).yes;
        observed -= mean, variance += mean * (1 - mean);
    }
    for (uint32_t k = 0; k < count; k++)
        odds[k] = exponential((observed + means[k] - 0.5f) / (variance - means[k] * (1 - means[k])));
    for (uint32_t k = 0; k < count; k++) send_damped(g, first + k, 1, odds[k]);
}

static void update_weight(struct factor_graph *g, size_t factor)
{
    uint32_t first = g->starts[factor], count = g->starts[factor + 1] - first, total = 0;
    for (uint32_t k = 0; k < count; k++) total += g->repeats[first + k];
    bool is_smooth = total == count && g->variances[factor] >= SMOOTH_VARIANCE;
    (is_smooth ? update_weight_smoothly : update_weight_exactly)(g, first, count, g->observed[factor], g->variances[factor]);
}

INLINE void update(struct factor_graph *g, size_t factor)
{
    switch (g->kinds[factor]) {
    case FACTOR_XOR: update_xor(g, g->starts[factor]); break;
    case FACTOR_AND: update_and(g, g->starts[factor]); break;
    case FACTOR_ADDER: update_adder(g, g->starts[factor]); break;
    default: update_weight(g, factor);
    }
}

void sweep_beliefs(struct factor_graph *graph)
{
    struct factor_graph g = *graph;
    for (size_t factor = 0; factor < g.factor_count; factor++) update(&g, factor);
    for (size_t factor = g.factor_count; factor--;) update(&g, factor);
    /* Odds that met their bound are no longer the product of their messages. */
    for (size_t variable = 0; variable < g.variable_count; variable++) g.odds[variable] = 1;
    for (uint32_t edge = 0; edge < g.starts[g.factor_count]; edge++) {
        double *odds = &g.odds[g.literals[edge] / 2];
        *odds = bounded(*odds * g.messages[edge]);
    }
}

static uint32_t first_output(const struct factor_graph *g, size_t factor)
{
    uint8_t kind = g->kinds[factor];
    return g->starts[factor + 1] - (kind == FACTOR_WEIGHT ? 0 : kind == FACTOR_ADDER ? 2 : 1);
}

double misfit_of_guess(const struct factor_graph *g, uint8_t *bits)
{
    double misfit = 0;
    for (size_t variable = 0; variable < g->variable_count; variable++) bits[variable] = variable && g->odds[variable] > 1;
    for (size_t factor = 0; factor < g->factor_count; factor++) {
        uint32_t outputs = first_output(g, factor), sum = 0;
        for (uint32_t edge = g->starts[factor]; edge < outputs; edge++)
            sum += g->repeats[edge] * (bits[g->literals[edge] / 2] ^ (g->literals[edge] & 1));
        double error = (double)sum - g->observed[factor];
        switch (g->kinds[factor]) {
        case FACTOR_WEIGHT: misfit += error * error / g->variances[factor]; break;
        case FACTOR_AND: bits[g->literals[outputs] / 2] = sum == 2; break;
        case FACTOR_ADDER: bits[g->literals[outputs + 1] / 2] = sum > 1; __attribute__((fallthrough));
        default: bits[g->literals[outputs] / 2] = sum & 1;
        }
    }
    return misfit;
}

/* From 0 to 1: how far an edge's message leans the way that its variable does. */
static double agreement(const struct factor_graph *g, uint32_t edge)
{
    double lean = (g->messages[edge] - 1) / (g->messages[edge] + 1);
    lean = g->odds[g->literals[edge] / 2] > 1 ? lean : -lean;
    return lean > 0 ? lean : 0;
}

void share_credit(const struct factor_graph *g, double *credit, double *support, double *earned)
{
    for (size_t variable = 0; variable < g->variable_count; variable++) support[variable] = DOUBT;
    for (size_t factor = 0; factor < g->factor_count; factor++)
        for (uint32_t edge = g->starts[factor]; edge < first_output(g, factor); edge++)
            support[g->literals[edge] / 2] += agreement(g, edge);
    for (size_t factor = 0; factor < g->factor_count; factor++) {
        uint32_t outputs = first_output(g, factor), end = g->starts[factor + 1];
        double taken = 0;
        for (uint32_t edge = g->starts[factor]; edge < outputs; edge++)
            taken += credit[g->literals[edge] / 2] * agreement(g, edge) / support[g->literals[edge] / 2];
        if (outputs == end) earned[factor] += taken;
        for (uint32_t edge = outputs; edge < end; edge++) credit[g->literals[edge] / 2] += taken / (end - outputs);
    }
}
