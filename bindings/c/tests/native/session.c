#include "session.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void fail(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, condition, netschema_last_error());
    _Exit(1);
}

Session join(const char *address, const char *hash) {
    Session session = {.config = {.address = address, .certificate_hash = hash}};
    OK(conformance_schema_load(&session.schema));
    OK(netschema_connect(session.schema, &session.config, &session.client));
    session.id = await(&session, NETSCHEMA_EVENT_KIND_CONNECTED).client;
    while (session.player == 0) {
        const NetschemaEvent event = await(&session, NETSCHEMA_EVENT_KIND_SPAWNED);
        session.player = event.index == CONFORMANCE_KIND_PLAYER && event.client == session.id ? event.object : 0;
    }
    NetschemaStatus status;
    UNTIL(&session, netschema_status(session.client, &status) == NETSCHEMA_RESULT_OK && status.sync_progress == 1);
    return session;
}

void frame(const Session *session) {
    OK(netschema_send(session->client));
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    OK(netschema_receive(session->client));
}

void skip_frame(const Session *session) {
    for (NetschemaEvent event; netschema_poll_event(session->client, &event) == NETSCHEMA_RESULT_OK;) {
        CHECK(event.kind != NETSCHEMA_EVENT_KIND_DISCONNECTED);
    }
    frame(session);
}

NetschemaEvent await(const Session *session, NetschemaEventKind kind) {
    for (int frames = 0;; frame(session)) {
        for (NetschemaEvent event; netschema_poll_event(session->client, &event) == NETSCHEMA_RESULT_OK;) {
            if (event.kind == kind) {
                return event;
            }
            CHECK(event.kind != NETSCHEMA_EVENT_KIND_DISCONNECTED);
        }
        CHECK(frames++ < MAX_FRAMES);
    }
}

void perform(const Session *session, int32_t action) {
    OK(conformance_perform_send(session->client, session->player, &(ConformancePerform){.action.tag = action}));
}

void ask_for_props(const Session *session, uint16_t count) {
    const ConformancePerform props = {.action = {.tag = CONFORMANCE_ACTION_PROPS, .as.props._0 = count}};
    OK(conformance_perform_send(session->client, session->player, &props));
}
