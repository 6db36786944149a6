// Each mistake of a caller gets a code and a message, and changes nothing.

#include <math.h>

#include "session.h"

static void pointers_and_handles(const Session *session) {
    const NetschemaClient client = session->client;
    ConformanceBody body;
    FAILS(conformance_body_read(client, session->player, NETSCHEMA_SOURCE_NEWEST, NULL), NULL_POINTER, "`value`");
    FAILS(netschema_poll_event(client, NULL), NULL_POINTER, "`event` is null");
    FAILS(netschema_connect(session->schema, NULL, NULL), NULL_POINTER, "`config`");
    FAILS(netschema_predictor_update(0, client, NULL, NULL, NULL), NULL_POINTER, "`step`");
    FAILS(netschema_receive(0), STALE_HANDLE, "not a client");
    FAILS(netschema_receive(session->schema), STALE_HANDLE, "not a client");
    FAILS(netschema_read(client, session->player, CONFORMANCE_STATE_BODY, 0, &body, 3), BUFFER_SIZE, "`Body` takes");
    FAILS(netschema_read(client, session->player, 999, 0, &body, sizeof body), INVALID_ARGUMENT, "999");
    FAILS(conformance_body_read(client, session->player, 7, &body), INVALID_ARGUMENT, "7 is not a source");
    FAILS(netschema_event_part(client, 9, NULL, 0, NULL), INVALID_ARGUMENT, "9 is not a part");
    FAILS(netschema_reply(client, 12345, CONFORMANCE_RPC_ASK, "", 1), STALE_HANDLE, "12345");
    uint64_t object = 0;
    FAILS(netschema_step_spawn(&body, sizeof body, &object), INVALID_ARGUMENT, "not running a step");
    uint8_t token[16];
    FAILS(netschema_seat_token(client, token, 15), BUFFER_SIZE, "16 are needed");
    ABSENT(conformance_body_read(client, UINT64_MAX, NETSCHEMA_SOURCE_SAMPLED, &body));

    NetschemaSchema schema = 0;
    FAILS(netschema_schema_load("nonsense", 8, &schema), INVALID_SCHEMA, "unusable schema");
    OK(conformance_schema_load(&schema));
    OK(netschema_schema_free(schema));
    FAILS(netschema_schema_free(schema), STALE_HANDLE, "freed");
    const uint32_t slow = CONFORMANCE_STATE_PRIVATE;
    FAILS(netschema_predictor_new(session->schema, &slow, 1, 0, 0, &object), INVALID_ARGUMENT, "`rate`");
}

static void settings(const Session *session) {
    NetschemaClient client = 0;
    NetschemaConfig config = session->config;
    config.address = "\xff";
    FAILS(netschema_connect(session->schema, &config, &client), NOT_UTF8, "`address`");
    config.address = "no port";
    FAILS(netschema_connect(session->schema, &config, &client), TRANSPORT, "no port");
    config.certificate_hash = NULL;
    FAILS(netschema_connect(session->schema, &config, &client), INVALID_ARGUMENT, "certificate_hash");
    CHECK(client == 0);
}

// The sample, with one statement applied to it, is refused.
#define REFUSED(statement, code, text)                                                                                 \
    fill_sample(session, value);                                                                                       \
    statement;                                                                                                         \
    FAILS(conformance_echo_send(session->client, &echo, NULL), code, text)

static void values(const Session *session) {
    ConformanceEcho echo;
    ConformanceEverything *value = &echo.value;
    REFUSED(value->ranged = 21, INVALID_VALUE, "value.ranged`: 21 is outside its range of 10..=20");
    REFUSED(value->exact = NAN, INVALID_VALUE, "value.exact");
    REFUSED(value->exact = INFINITY, INVALID_VALUE, "infinite");
    REFUSED(value->text.text[0] = '\xff', NOT_UTF8, "value.text");
    REFUSED(value->text.len = UINT32_MAX, INVALID_VALUE, "over its `max` of 32");
    REFUSED(value->rows.items[1].len = 4, INVALID_VALUE, "value.rows[1]");
    REFUSED(value->tags.items[1] = 5, INVALID_VALUE, "keys are equal");
    REFUSED(value->side = 3, INVALID_VALUE, "3 is not one of its variants");
    REFUSED(value->keys = 4, INVALID_VALUE, "not flags");
    REFUSED(value->effects.items[0].as.burning.damage = 0, INVALID_VALUE, "effects[0].Burning.damage");
    REFUSED(value->cooldown = UINT64_MAX, INVALID_VALUE, "value.cooldown");

    const ConformanceBody body = {.heading = 0};
    const NetschemaClient client = session->client;
    FAILS(netschema_set(client, session->player, CONFORMANCE_STATE_BODY, &body, sizeof body), NOT_ALLOWED, "Body");
    FAILS(netschema_call(client, CONFORMANCE_RPC_VERDICT, session->player, 0, 0, "", 1, NULL), NOT_ALLOWED, "Verdict");
    FAILS(conformance_controls_input(client, &(ConformanceControls){.run = {9, 0}}), INVALID_VALUE, "run");
}

void check_misuse(const Session *session) {
    pointers_and_handles(session);
    settings(session);
    values(session);
}
