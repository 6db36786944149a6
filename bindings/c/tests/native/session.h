// One client of the conformance server, and the checks that the tests share.

#ifndef SESSION_H
#define SESSION_H

#include "conformance.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define OK(call) CHECK((call) == NETSCHEMA_RESULT_OK)
#define ABSENT(call) CHECK((call) == NETSCHEMA_RESULT_ABSENT)
// The call fails with this code, and its message has this text in it.
#define FAILS(call, code, text) CHECK((call) == NETSCHEMA_RESULT_##code && strstr(netschema_last_error(), text))
// Runs frames until the condition holds.
#define UNTIL(session, condition)                                                                                      \
    for (int frames = 0; !(condition); skip_frame(session))                                                            \
    CHECK(frames++ < MAX_FRAMES)

enum { MAX_FRAMES = 4000 };

typedef struct Session {
    NetschemaSchema schema;
    NetschemaConfig config;
    NetschemaClient client;
    uint32_t id;
    uint64_t player;
} Session;

_Noreturn void fail(const char *condition, const char *file, int line);

// Connects, and waits until the world has arrived.
Session join(const char *address, const char *hash);

// Sends, waits a moment and receives.
void frame(const Session *session);

// Drops the events that are waiting, and runs a frame.
void skip_frame(const Session *session);

// Runs frames until an event of this kind comes, and drops those before it.
NetschemaEvent await(const Session *session, NetschemaEventKind kind);

void perform(const Session *session, int32_t action);
void ask_for_props(const Session *session, uint16_t count);

void fill_sample(const Session *session, ConformanceEverything *sample);
void check_sample(const Session *session, const ConformanceEverything *value);
void check_misuse(const Session *session);

#endif
