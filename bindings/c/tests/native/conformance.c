// Plays the conformance game, and then stops its server. Usage: conformance ADDRESS HASH

#include <stdalign.h>
#include <stdio.h>

#include "session.h"

#define NEWEST NETSCHEMA_SOURCE_NEWEST
// Declares a value whose padding is zero too.
#define ZEROED(type, name)                                                                                             \
    type name;                                                                                                         \
    memset(&(name), 0, sizeof(name))

static ConformanceSeen seen(const Session *session) {
    ConformanceSeen value;
    OK(conformance_seen_read(session->client, session->player, NEWEST, &value));
    return value;
}

static bool has_text(const Session *session, const char *expected) {
    char text[200];
    OK(netschema_event_part(session->client, NETSCHEMA_PART_TEXT, text, sizeof text, NULL));
    return strstr(text, expected) != NULL;
}

static void states_arrive(const Session *session) {
    ZEROED(ConformanceSample, sample);
    OK(conformance_sample_read(session->client, session->player, NEWEST, &sample));
    check_sample(session, &sample.value);

    ZEROED(ConformanceDefaults, sent);
    ConformanceDefaults generated;
    conformance_defaults_default(&generated);
    OK(conformance_defaults_read(session->client, session->player, NEWEST, &sent));
    CHECK(memcmp((unsigned char *)&sent, (unsigned char *)&generated, sizeof sent) == 0);
    CHECK(sent.health == CONFORMANCE_MAX_HEALTH && sent.home.y == 5 && sent.limits[39] == 9);
    CHECK(strcmp(sent.name.text, "a \"b\" \\ é") == 0 && strcmp(CONFORMANCE_GREETING, "Grüße, \"world\"") == 0);

    ConformancePrivate hidden;
    OK(conformance_private_read(session->client, session->player, NEWEST, &hidden));
    CHECK(hidden.mine == 1 && hidden.shared == 1 && hidden.theirs == 0 && hidden.switched == 0);
    OK(netschema_sees(session->client, session->player, CONFORMANCE_STATE_PRIVATE, CONFORMANCE_PRIVATE_FIELD_MINE));
    ABSENT(
        netschema_sees(session->client, session->player, CONFORMANCE_STATE_PRIVATE, CONFORMANCE_PRIVATE_FIELD_THEIRS));

    NetschemaObjectInfo info;
    OK(netschema_object_info(session->client, session->player, &info));
    CHECK(info.kind == CONFORMANCE_KIND_PLAYER && info.owner == session->id && info.is_in_view);
}

static void writes_arrive_and_are_corrected(const Session *session) {
    ConformanceMirror mirror;
    fill_sample(session, &mirror.value);
    mirror.value.clamped = 5000;
    CHECK(!seen(session).mirror_matches);
    OK(netschema_can_set(session->client, session->player, CONFORMANCE_STATE_MIRROR));
    OK(conformance_mirror_set(session->client, session->player, &mirror));
    OK(netschema_teleport(session->client, session->player));
    UNTIL(session, seen(session).mirror_matches);

    perform(session, CONFORMANCE_ACTION_CORRECT);
    CHECK(await(session, NETSCHEMA_EVENT_KIND_CORRECTED).index == CONFORMANCE_STATE_MIRROR);
    OK(conformance_mirror_read(session->client, session->player, NEWEST, &mirror));
    CHECK(mirror.value.text.len == 0 && mirror.value.ranged == 10);
}

static void requests_go_to_the_server(const Session *session) {
    uint64_t request = 0;
    ConformanceCheck check_call;
    ConformanceCheckReply difference;
    fill_sample(session, &check_call.value);
    OK(conformance_check_send(session->client, session->player, &check_call, &request));
    NetschemaEvent event = await(session, NETSCHEMA_EVENT_KIND_ANSWERED);
    OK(conformance_check_answered(session->client, event, &difference));
    CHECK(event.request == request && difference.len == 0);

    ConformanceEcho echo;
    ZEROED(ConformanceEverything, echoed);
    fill_sample(session, &echo.value);
    OK(conformance_echo_send(session->client, &echo, NULL));
    event = await(session, NETSCHEMA_EVENT_KIND_ANSWERED);
    ABSENT(conformance_check_answered(session->client, event, &difference));
    OK(conformance_echo_answered(session->client, event, &echoed));
    check_sample(session, &echoed);

    OK(conformance_ignored_send(session->client, &request));
    event = await(session, NETSCHEMA_EVENT_KIND_ANSWERED);
    CHECK(event.request == request && event.code == NETSCHEMA_RESULT_TIMED_OUT && has_text(session, "Ignored"));

    OK(conformance_even_send(session->client, &(ConformanceEven){3}));
    event = await(session, NETSCHEMA_EVENT_KIND_CALL_FAILED);
    CHECK(event.index == CONFORMANCE_RPC_EVEN && event.code == NETSCHEMA_RESULT_REFUSED);
}

static void calls_come_to_the_client(const Session *session) {
    ZEROED(ConformanceShow, show);
    perform(session, CONFORMANCE_ACTION_QUIZ);
    OK(conformance_show_called(session->client, await(session, NETSCHEMA_EVENT_KIND_CALL), &show));
    check_sample(session, &show.value);

    ConformanceAsk ask = {0};
    ConformanceVerdict verdict = {false};
    NetschemaEvent event = await(session, NETSCHEMA_EVENT_KIND_CALL);
    OK(conformance_ask_called(session->client, event, &ask));
    OK(conformance_ask_reply(session->client, event.request, &show.value));
    FAILS(conformance_ask_reply(session->client, event.request, &show.value), STALE_HANDLE, "waiting for a reply");
    OK(conformance_verdict_called(session->client, await(session, NETSCHEMA_EVENT_KIND_CALL), &verdict));
    FAILS(conformance_ask_called(session->client, event, &ask), STALE_HANDLE, "until the next poll");
    CHECK(ask.number == 42 && verdict.matches);

    ConformanceChat chat = {{0, ""}};
    OK(conformance_chat_send(session->client, 3, &(ConformanceChat){{2, "hi"}}));
    event = await(session, NETSCHEMA_EVENT_KIND_CALL);
    OK(conformance_chat_called(session->client, event, &chat));
    CHECK(event.has_group && event.group == 3 && event.client == session->id && strcmp(chat.text.text, "hi") == 0);

    OK(conformance_whisper_send(session->client, session->id, &(ConformanceWhisper){{4, "psst"}}));
    CHECK(await(session, NETSCHEMA_EVENT_KIND_CALL).index == CONFORMANCE_RPC_WHISPER);
    OK(conformance_wave_send(session->client, session->player));
    event = await(session, NETSCHEMA_EVENT_KIND_CALL);
    CHECK(event.index == CONFORMANCE_RPC_WAVE && event.by_owner && event.object == session->player);
}

static void changes_raise_events(const Session *session) {
    const NetschemaClient client = session->client;
    uint8_t health[2] = {0, 0};
    uint16_t item[2] = {0, 0};
    uint32_t round[2] = {0, 0};
    uint8_t key = 0;
    int32_t tag = 0;
    ConformanceWatchedScoresValue score[2] = {{0, ""}, {0, ""}};
    perform(session, CONFORMANCE_ACTION_CHANGE);
    for (int changes = 0, frames = 0; changes < 5; frame(session)) {
        for (NetschemaEvent event; netschema_poll_event(client, &event) == NETSCHEMA_RESULT_OK; changes++) {
            if (conformance_watched_items_changed(client, event, &item[0], &item[1]) == NETSCHEMA_RESULT_OK) {
                CHECK(event.kind == NETSCHEMA_EVENT_KIND_ELEMENT_REMOVED && event.position == 1);
            }
            conformance_watched_health_changed(client, event, &health[0], &health[1]);
            conformance_watched_scores_changed(client, event, &key, &score[0], &score[1]);
            conformance_watched_tags_changed(client, event, &tag);
            conformance_round_number_changed(client, event, &round[0], &round[1]);
        }
        CHECK(frames++ < MAX_FRAMES);
    }
    ConformanceRound singleton;
    OK(conformance_round_read(client, NEWEST, &singleton));
    CHECK(health[0] == 100 && health[1] == 60 && item[0] == 2 && tag == 8);
    CHECK(key == 1 && strcmp(score[0].text, "one") == 0 && strcmp(score[1].text, "uno") == 0);
    CHECK(round[1] == round[0] + 1 && singleton.number == round[1]);

    perform(session, CONFORMANCE_ACTION_ADD_MARKER);
    CHECK(await(session, NETSCHEMA_EVENT_KIND_STATE_ADDED).index == CONFORMANCE_STATE_MARKER);
    perform(session, CONFORMANCE_ACTION_REMOVE_MARKER);
    CHECK(await(session, NETSCHEMA_EVENT_KIND_STATE_REMOVED).index == CONFORMANCE_STATE_MARKER);
}

static void objects_are_read_together(const Session *session) {
    enum { BODIES = 4 };
    uint64_t objects[BODIES];
    ConformanceBody bodies[BODIES];
    size_t count = 0;
    ask_for_props(session, BODIES - 1);
    const NetschemaEvent event = await(session, NETSCHEMA_EVENT_KIND_SPAWNED);
    CHECK(event.index == CONFORMANCE_KIND_PROP && event.has_key);
    OK(conformance_body_read(session->client, event.object, NETSCHEMA_SOURCE_CHANGED, &bodies[0]));
    CHECK(bodies[0].position[0] == (float)event.key);
    for (NetschemaSource source = NEWEST; source <= NETSCHEMA_SOURCE_SAMPLED; source++) {
        UNTIL(session,
              !conformance_body_read_all(session->client, source, objects, bodies, BODIES, &count) && count == BODIES);
        CHECK(bodies[0].position[0] + bodies[1].position[0] + bodies[2].position[0] + bodies[3].position[0] == 3);
    }
    FAILS(conformance_body_read_all(session->client, NEWEST, objects, bodies, 1, &count), BUFFER_SIZE, "4 are needed");
    OK(netschema_objects(session->client, objects, BODIES, &count));
    CHECK(count == BODIES);
    ask_for_props(session, 0);
    CHECK(await(session, NETSCHEMA_EVENT_KIND_DESPAWNED).code == NETSCHEMA_END_DESTROYED);
}

typedef struct Record {
    alignas(8) ConformanceBody body;
} Record;

typedef struct Steps {
    const Session *session;
    int replays;
    // Whether the next step is to predict a spawn, and the id that the spawn got.
    bool spawns;
    uint64_t spawned;
} Steps;

static void step(void *context, const NetschemaStep *run) {
    Steps *steps = context;
    Record *records = run->records;
    const ConformanceControls *controls = run->input;
    CHECK(run->record_size == sizeof(Record));
    FAILS(netschema_receive(steps->session->client), BUSY, "running a step");
    for (size_t index = 0; index < run->count; index++) {
        records[index].body.position[0] += controls->run[0] * CONFORMANCE_STRIDE;
    }
    steps->replays += run->is_replay;
    if (steps->spawns && !run->is_replay && run->count > 0) {
        steps->spawns = false;
        OK(netschema_step_spawn(&records[0], sizeof(Record), &steps->spawned));
    }
}

// Runs a frame with these controls, and returns how far the prediction is ahead of the server's newest state.
static float predict(Steps *steps, NetschemaPredictor predictor, ConformanceControls controls, uint64_t *rollback) {
    const Session *session = steps->session;
    Record record;
    ConformanceBody body;
    OK(conformance_controls_input(session->client, &controls));
    OK(netschema_predictor_update(predictor, session->client, step, steps, rollback));
    OK(netschema_predictor_read(predictor, session->client, session->player, NETSCHEMA_SOURCE_SAMPLED, &record,
                                sizeof record));
    OK(netschema_predictor_read(predictor, session->client, session->player, NEWEST, &record, sizeof record));
    OK(conformance_body_read(session->client, session->player, NEWEST, &body));
    return record.body.position[0] - body.position[0];
}

static void inputs_are_predicted(const Session *session) {
    const uint32_t state = CONFORMANCE_STATE_BODY;
    const ConformanceControls running = {.run = {1, 0}};
    const ConformanceControls resting = {.run = {0, 0}};
    NetschemaPredictor predictor = 0;
    Steps steps = {.session = session};
    uint64_t rollback = 0;
    OK(netschema_predictor_new(session->schema, &state, 1, CONFORMANCE_INPUT_CONTROLS, 100, &predictor));
    OK(netschema_predictor_insert(predictor, session->player));
    UNTIL(session, predict(&steps, predictor, running, NULL) > 0 && seen(session).run[0] == 1);
    UNTIL(session,
          predict(&steps, predictor, (ConformanceControls){.jump = true}, NULL) == 0 && seen(session).jumps > 0);
    UNTIL(session, predict(&steps, predictor, resting, NULL) == 0 && seen(session).run[0] == 0);

    steps.replays = 0;
    UNTIL(session, (frames % 50 != 0 || (perform(session, CONFORMANCE_ACTION_PUSH), true)) &&
                       predict(&steps, predictor, resting, &rollback) == 0 && rollback != 0 && steps.replays > 0);

    steps.spawns = true;
    UNTIL(session, predict(&steps, predictor, resting, NULL) == 0 && steps.spawned != 0);
    OK(netschema_predictor_contains(predictor, steps.spawned));
    UNTIL(session,
          predict(&steps, predictor, resting, NULL) == 0 && netschema_predictor_contains(predictor, steps.spawned));
    OK(netschema_predictor_free(predictor));
}

static void connections_come_and_go(Session *session) {
    perform(session, CONFORMANCE_ACTION_HOLD);
    await(session, NETSCHEMA_EVENT_KIND_HELD);
    await(session, NETSCHEMA_EVENT_KIND_SYNCED);
    perform(session, CONFORMANCE_ACTION_CUT);
    await(session, NETSCHEMA_EVENT_KIND_RECONNECTING);
    await(session, NETSCHEMA_EVENT_KIND_RECONNECTED);
    await(session, NETSCHEMA_EVENT_KIND_SYNCED);
    NetschemaStats stats;
    OK(netschema_stats(session->client, &stats));
    CHECK(stats.bytes_received > 0 && stats.packets_sent > 0);

    Session other = *session;
    other.config.credentials = "refuse me";
    other.config.credentials_size = 9;
    OK(netschema_connect(other.schema, &other.config, &other.client));
    CHECK(await(&other, NETSCHEMA_EVENT_KIND_DISCONNECTED).code == NETSCHEMA_DISCONNECT_REFUSED);
    CHECK(has_text(&other, "as you wish"));
    OK(netschema_client_free(other.client));
    FAILS(netschema_send(other.client), STALE_HANDLE, "freed");

    // A game that was restarted takes its seat again.
    uint8_t token[16];
    NetschemaConfig config = session->config;
    config.seat_token = token;
    OK(netschema_seat_token(session->client, token, sizeof token));
    OK(netschema_client_free(session->client));
    OK(netschema_connect(session->schema, &config, &session->client));
    CHECK(await(session, NETSCHEMA_EVENT_KIND_SPAWNED).object == session->player);

    perform(session, CONFORMANCE_ACTION_FINISH);
    CHECK(await(session, NETSCHEMA_EVENT_KIND_DISCONNECTED).code == NETSCHEMA_DISCONNECT_SHUT_DOWN);
    for (NetschemaStatus status = {.is_settled = false}; !status.is_settled; frame(session)) {
        OK(netschema_status(session->client, &status));
    }
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    Session session = join(arguments[1], arguments[2]);
    check_misuse(&session);
    states_arrive(&session);
    writes_arrive_and_are_corrected(&session);
    requests_go_to_the_server(&session);
    calls_come_to_the_client(&session);
    changes_raise_events(&session);
    objects_are_read_together(&session);
    inputs_are_predicted(&session);
    connections_come_and_go(&session);
    OK(netschema_client_free(session.client));
    OK(netschema_schema_free(session.schema));
    puts("The C client conforms.");
    return 0;
}
