// Prints the least nanoseconds that reading and sampling 2,000 bodies took, as `read-objects` does for Rust. It then
// stops the server. Usage: read-objects ADDRESS HASH

#include <stdio.h>
#include <time.h>

#include "session.h"

// The player has a body too.
enum { PROPS = 2000, BODIES = PROPS + 1, FRAMES = 100, PASSES_IN_A_FRAME = 20 };

static size_t read_bodies(const Session *session, NetschemaSource source) {
    static uint64_t objects[BODIES];
    static ConformanceBody bodies[BODIES];
    size_t count = 0;
    conformance_body_read_all(session->client, source, objects, bodies, BODIES, &count);
    return count;
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const Session session = join(arguments[1], arguments[2]);
    ask_for_props(&session, PROPS);
    // The first frames let the props of an earlier client be replaced.
    UNTIL(&session, read_bodies(&session, NETSCHEMA_SOURCE_SAMPLED) == BODIES && frames > 200);

    long long least[] = {INT64_MAX, INT64_MAX};
    for (int pass = 0; pass < FRAMES * PASSES_IN_A_FRAME; pass++) {
        if (pass % PASSES_IN_A_FRAME == 0) {
            skip_frame(&session);
        }
        for (NetschemaSource source = NETSCHEMA_SOURCE_NEWEST; source <= NETSCHEMA_SOURCE_SAMPLED; source++) {
            const long long start = nanoseconds();
            CHECK(read_bodies(&session, source) == BODIES);
            const long long time = nanoseconds() - start;
            least[source] = time < least[source] ? time : least[source];
        }
    }
    printf("c read %lld\nc sample %lld\n", least[0], least[1]);
    perform(&session, CONFORMANCE_ACTION_FINISH);
    await(&session, NETSCHEMA_EVENT_KIND_DISCONNECTED);
    frame(&session);
    return 0;
}
