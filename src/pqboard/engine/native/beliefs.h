/* Belief propagation over bits, for `attack`. checks/attack/graph.py builds the graph and drives this. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A gate's edges are its inputs and then its outputs. An adder has three inputs, a sum and a carry. */
enum { FACTOR_XOR, FACTOR_AND, FACTOR_ADDER, FACTOR_WEIGHT };
enum { MAX_WEIGHT = 32 };

struct factor_graph {
    size_t factor_count, variable_count;
    /* By factor, in the order of the program. Factor k has the edges from `starts[k]` up to `starts[k + 1]`. */
    const uint8_t *kinds;
    const uint32_t *starts;
    const float *observed, *variances; /* of a weight, and of its noise */
    /* By edge. A literal is twice its variable, plus 1 if negated. Variable 0 is false. */
    const uint32_t *literals;
    const uint8_t *repeats; /* how often the literal counts in a weight */
    double *messages;       /* like `odds`, P(1) / P(0) of the variable */
    double *odds;           /* by variable: the product of its messages */
};

/* Renews every factor's messages, in order and then in reverse. */
void sweep_beliefs(struct factor_graph *graph);

/* Takes each input at its likelier value and works out the gates, into `bits` by variable. Gives the sum of
 * the weights' squared errors, each over its variance. */
double misfit_of_guess(const struct factor_graph *graph, uint8_t *bits);

/* Hands each variable's `credit` to the factors that support its belief, and through gates on to weights, where
 * it is added to `earned`. `support` is scratch, by variable. */
void share_credit(const struct factor_graph *graph, double *credit, double *support, double *earned);
