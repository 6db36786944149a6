// The sample of bindings/conformance/src/samples.rs, spelled out in C.

#include <math.h>

#include "session.h"

void fill_sample(const Session *session, ConformanceEverything *sample) {
    // Static storage makes the padding zero, so that check_sample can compare bytes.
    static const ConformanceEverything constant = {
        .y = -2,
        .x = 3,
        .yes = true,
        .tiny = 255,
        .small_ = 65535,
        .medium = 4000000000,
        .large = UINT64_MAX - 1,
        .signed_tiny = -128,
        .signed_small = -32768,
        .signed_medium = -2000000000,
        .signed_large = INT64_MIN + 1,
        .ranged = 17,
        .narrow = -16,
        .stepped = -35,
        .short_when_small = 300,
        .clamped = 100,
        .exact = 0.1F,
        .precise = -1e300,
        .endless = INFINITY,
        .gridded = -7.75F,
        .coarse = 11,
        .unbounded = 1234.5F,
        .heading = 3.14159265F,
        .flat = {1.5F, -2.5F},
        .point = {1, -2, 3.5F},
        .color = {0, 0.125F, 0.5F, 1},
        .facing = {0, 0, -1},
        .turn = {0.5F, -0.5F, 0.5F, 0.5F},
        .packed_turn = {0, 1, 0, 0},
        .text = {12, "Grüße 🎮"},
        .label = {5, "sword"},
        .blob = {3, {0, 255, 7}},
        .when = UINT64_C(1) << 40,
        .elapsed = 1500001000,
        .cooldown = 2250000000,
        .some = {true, 513},
        .twice = {.has_value = true},
        .triple = {-1, 0, 1},
        .pair_of_floats = {0.25, -0.75},
        .many = {0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45, 48, 51, 54, 57},
        .slots = {2, {{{3, "axe"}, 1}, {{0, ""}, 200}}},
        .rows = {2, {{3, {1, 2, 3}}}},
        .tags = {2, {5, 600}},
        .scores = {2, {{{2, "al"}, -5}, {{2, "bo"}, INT64_C(1) << 40}}},
        .tuple = {7, 2.5, true},
        .side = CONFORMANCE_SIDE_NOBODY,
        .stance = CONFORMANCE_STANCE_PRONE,
        .effects = {3,
                    {{.tag = CONFORMANCE_EFFECT_BURNING, .as.burning = {50, {4, "lava"}}},
                     {.tag = CONFORMANCE_EFFECT_NOTHING},
                     {.tag = CONFORMANCE_EFFECT_SCALED, .as.scaled = {1.5, true}}}},
        .keys = CONFORMANCE_KEYS_DOWN | CONFORMANCE_KEYS_FIRE,
        .wide = CONFORMANCE_WIDE_HIGH,
        .lives = {9},
    };
    memcpy(sample, &constant, sizeof constant);
    sample->anything = sample->player = session->player;
    sample->who = session->id;
}

// `value` must have been all zeros before the library wrote it.
void check_sample(const Session *session, const ConformanceEverything *value) {
    ConformanceEverything sample;
    fill_sample(session, &sample);
    // A direction's zeros may have either sign, so they are compared as numbers.
    for (int axis = 0; axis < 3; axis++) {
        CHECK(value->facing[axis] == sample.facing[axis]);
        sample.facing[axis] = value->facing[axis];
    }
    CHECK(memcmp((const unsigned char *)value, (const unsigned char *)&sample, sizeof sample) == 0);
}
