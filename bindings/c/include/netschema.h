// netschema's client. cbindgen generates this file: run `UPDATE_HEADER=1 cargo test -p netschema-c`.
//
// Ownership. The caller owns every pointer that it passes. The library uses the pointer only until the function
// returns, and copies what it keeps. Only two kinds of pointer go the other way, and the library owns both: the result
// of netschema_last_error, and those in a NetschemaStep. A pointer may be null only if its size or its capacity is 0,
// or if its comment says so. Buffers that are passed to one function must not overlap.
//
// Handles. A schema, a client and a predictor are handles, which the caller frees. No handle is 0 or is used twice.
//
// Errors. Each function returns NETSCHEMA_RESULT_OK or another code. For every other code but NETSCHEMA_RESULT_ABSENT,
// netschema_last_error has a message. No panic leaves the library.
//
// Threads. The library starts no thread. Any thread may use a handle, but two at once get NETSCHEMA_RESULT_BUSY.

#ifndef NETSCHEMA_H
#define NETSCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How many requests can wait for this client's reply. One more takes the place of the oldest, which then times out.
#define NETSCHEMA_MAX_OPEN_REQUESTS 4096

// Stands where an event or an object has no index of a kind, a state or an RPC.
#define NETSCHEMA_NO_INDEX 4294967295

// What a function did. Only `Ok` means success.
enum NetschemaResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It succeeded.
    NETSCHEMA_RESULT_OK = 0,
    // The object, the state or the prediction is not there. This is an answer, and has no message.
    NETSCHEMA_RESULT_ABSENT = 1,
    // A pointer is null or misaligned.
    NETSCHEMA_RESULT_NULL_POINTER = 2,
    // A handle has been freed, or never existed.
    NETSCHEMA_RESULT_STALE_HANDLE = 3,
    // A buffer is too short, or has another size than its type.
    NETSCHEMA_RESULT_BUFFER_SIZE = 4,
    // A string is not UTF-8.
    NETSCHEMA_RESULT_NOT_UTF8 = 5,
    // An index or an option is out of range, or does not suit the function.
    NETSCHEMA_RESULT_INVALID_ARGUMENT = 6,
    // The bytes are not a schema from this release.
    NETSCHEMA_RESULT_INVALID_SCHEMA = 7,
    // A value does not fit its field.
    NETSCHEMA_RESULT_INVALID_VALUE = 8,
    // The transport could not be opened.
    NETSCHEMA_RESULT_TRANSPORT = 9,
    // The handle is in use by another thread, or by the function that called this step.
    NETSCHEMA_RESULT_BUSY = 10,
    // The library has a bug. Free the handle.
    NETSCHEMA_RESULT_INTERNAL = 11,
    // The client has not joined yet, or has been disconnected.
    NETSCHEMA_RESULT_NOT_CONNECTED = 12,
    // The object does not exist, or is out of view.
    NETSCHEMA_RESULT_NO_SUCH_OBJECT = 13,
    // This client may not make this call or this write.
    NETSCHEMA_RESULT_NOT_ALLOWED = 14,
    // Too many calls are under way. Try again later.
    NETSCHEMA_RESULT_QUEUE_FULL = 15,
    // The target lacks the kind or the state that the call asks for.
    NETSCHEMA_RESULT_WRONG_TARGET = 16,
    // The recipient has left, or the target has no owner.
    NETSCHEMA_RESULT_NO_RECIPIENT = 17,
    // The server's validator refused the call.
    NETSCHEMA_RESULT_REFUSED = 18,
    // The call is over its `rate`.
    NETSCHEMA_RESULT_OVER_RATE = 19,
    // The recipient does not have the target in view.
    NETSCHEMA_RESULT_OUT_OF_VIEW = 20,
    // The call expired before its target came into view.
    NETSCHEMA_RESULT_EXPIRED = 21,
    // No reply came in time.
    NETSCHEMA_RESULT_TIMED_OUT = 22,
    // A reference does not name an object of its declared kind.
    NETSCHEMA_RESULT_WRONG_KIND = 23,
    // The other end's build lacks the call.
    NETSCHEMA_RESULT_UNKNOWN_CALL = 24,
    // The reply cannot be read.
    NETSCHEMA_RESULT_BAD_REPLY = 25,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaResult NetschemaResult;
#else
typedef int32_t NetschemaResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What has happened. Each comment names the fields and the parts of the event that have meaning.
enum NetschemaEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The server has accepted this client, whose id is `client`.
    NETSCHEMA_EVENT_KIND_CONNECTED = 0,
    // The connection is lost, and the client is trying to return. `code` is a disconnect code, and the text explains it.
    NETSCHEMA_EVENT_KIND_RECONNECTING = 1,
    // The client has its seat again.
    NETSCHEMA_EVENT_KIND_RECONNECTED = 2,
    // The server is holding back this client's state.
    NETSCHEMA_EVENT_KIND_HELD = 3,
    // Everything that was in view has arrived by `tick`.
    NETSCHEMA_EVENT_KIND_SYNCED = 4,
    // `object` has arrived in `tick`. `index` is its kind and `client` its owner. It also has `parent`, `predicted`,
    // `returned`, and `key` if `has_key`.
    NETSCHEMA_EVENT_KIND_SPAWNED = 5,
    // The server has not confirmed the predicted spawn `object`.
    NETSCHEMA_EVENT_KIND_SPAWN_WITHDRAWN = 6,
    // `object` has gained the state `index` in `tick`.
    NETSCHEMA_EVENT_KIND_STATE_ADDED = 7,
    // `object` has lost the state `index` in `tick`.
    NETSCHEMA_EVENT_KIND_STATE_REMOVED = 8,
    // `object` has the owner `client` since `tick`.
    NETSCHEMA_EVENT_KIND_OWNER_CHANGED = 9,
    // `object` has the parent `parent` since `tick`.
    NETSCHEMA_EVENT_KIND_PARENT_CHANGED = 10,
    // The `notify` field `field` of the state `index` of `object` has changed in `tick`, from the old value to the value.
    NETSCHEMA_EVENT_KIND_NOTIFY = 11,
    // Like a notification, for a field with `notify_elements` that has gained the value. The element is at `position` in
    // a list or an array, and has the key in a map. An element of a set is the key, and has no value.
    NETSCHEMA_EVENT_KIND_ELEMENT_ADDED = 12,
    // Likewise, an element has changed from the old value to the value.
    NETSCHEMA_EVENT_KIND_ELEMENT_CHANGED = 13,
    // Likewise, an element is gone. Its last value is the old value.
    NETSCHEMA_EVENT_KIND_ELEMENT_REMOVED = 14,
    // The server has overruled this client's writes to the state `index` of `object` in `tick`. `code` is a correction code.
    NETSCHEMA_EVENT_KIND_CORRECTED = 15,
    // `object` has been dropped from the cache in `tick`.
    NETSCHEMA_EVENT_KIND_EVICTED = 16,
    // `object` has ended in `tick`, and can be read until the next event is polled. `code` is an end code.
    NETSCHEMA_EVENT_KIND_DESPAWNED = 17,
    // The RPC `index` is to run on `object`, with the value as its arguments. `client` is the caller, or 0 for the server.
    // It also has `tick`, `view_time`, `by_owner`, and `group` if `has_group`. If `request` is not 0, reply to it.
    NETSCHEMA_EVENT_KIND_CALL = 18,
    // This client's `request` of the RPC `index` on `object` has ended. If `code` is 0, the value is the reply. Otherwise
    // `code` is an error code, and the text explains it.
    NETSCHEMA_EVENT_KIND_ANSWERED = 19,
    // A call of the RPC `index` on `object` has failed. `code` is an error code, and the text explains it.
    NETSCHEMA_EVENT_KIND_CALL_FAILED = 20,
    // A server of another build has sent a value for `object` that does not fit the field which the text names.
    NETSCHEMA_EVENT_KIND_CLAMPED = 21,
    // The connection has ended. `code` is a disconnect code, and the text explains it. This is the last event.
    NETSCHEMA_EVENT_KIND_DISCONNECTED = 22,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaEventKind NetschemaEventKind;
#else
typedef uint32_t NetschemaEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why the server overruled a write.
enum NetschemaCorrection
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The object has had another owner, and is back.
    NETSCHEMA_CORRECTION_REASSIGNED = 0,
    // The game on the server wrote the state.
    NETSCHEMA_CORRECTION_OVERWRITTEN = 1,
    // The write was refused.
    NETSCHEMA_CORRECTION_REFUSED = 2,
    // The validator put another value in its place.
    NETSCHEMA_CORRECTION_AMENDED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaCorrection NetschemaCorrection;
#else
typedef int32_t NetschemaCorrection;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a connection ended.
enum NetschemaDisconnect
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The client left.
    NETSCHEMA_DISCONNECT_LEFT = 0,
    // The game kicked the client.
    NETSCHEMA_DISCONNECT_KICKED = 1,
    // The game refused the client's credentials.
    NETSCHEMA_DISCONNECT_REFUSED = 2,
    // The server has as many clients as it allows.
    NETSCHEMA_DISCONNECT_FULL = 3,
    // The server is not accepting new clients.
    NETSCHEMA_DISCONNECT_NOT_ACCEPTING = 4,
    // The server has shut down.
    NETSCHEMA_DISCONNECT_SHUT_DOWN = 5,
    // Another connection has taken this client's seat.
    NETSCHEMA_DISCONNECT_REPLACED = 6,
    // The seat is no longer kept.
    NETSCHEMA_DISCONNECT_NO_SEAT = 7,
    // Nothing was heard for too long.
    NETSCHEMA_DISCONNECT_TIMED_OUT = 8,
    // This game left its event queue full.
    NETSCHEMA_DISCONNECT_CLIENT_NOT_POLLING = 9,
    // The server's game left its event queue full.
    NETSCHEMA_DISCONNECT_SERVER_NOT_POLLING = 10,
    // The two builds have incompatible protocols.
    NETSCHEMA_DISCONNECT_MISMATCH = 11,
    // The two builds have different wire formats.
    NETSCHEMA_DISCONNECT_WIRE_VERSION = 12,
    // One end broke the protocol.
    NETSCHEMA_DISCONNECT_VIOLATION = 13,
    // The other end closed the connection.
    NETSCHEMA_DISCONNECT_CLOSED = 14,
    // The edge server has lost its origin.
    NETSCHEMA_DISCONNECT_EDGE = 15,
    // The transport failed, as with a wrong certificate.
    NETSCHEMA_DISCONNECT_TRANSPORT = 16,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaDisconnect NetschemaDisconnect;
#else
typedef int32_t NetschemaDisconnect;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why an object ended.
enum NetschemaEnd
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The server destroyed it.
    NETSCHEMA_END_DESTROYED = 0,
    // It left this client's view, and may come back under the same id.
    NETSCHEMA_END_OUT_OF_VIEW = 1,
    // It left this client's view, and will either return or be evicted.
    NETSCHEMA_END_CACHED = 2,
    // The server has stopped replicating it, and the game may keep it.
    NETSCHEMA_END_TORN_OFF = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaEnd NetschemaEnd;
#else
typedef int32_t NetschemaEnd;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The data that an event can have beside its fields.
enum NetschemaPart
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A new value, a call's arguments or a reply.
    NETSCHEMA_PART_VALUE = 0,
    // The value before a change.
    NETSCHEMA_PART_OLD = 1,
    // The key of a map's entry, or the element of a set.
    NETSCHEMA_PART_KEY = 2,
    // A message in UTF-8.
    NETSCHEMA_PART_TEXT = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaPart NetschemaPart;
#else
typedef uint32_t NetschemaPart;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which value of a state is read.
enum NetschemaSource
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The newest value.
    NETSCHEMA_SOURCE_NEWEST = 0,
    // The value at the render time, with its `interpolate` fields between two updates.
    NETSCHEMA_SOURCE_SAMPLED = 1,
    // The newest value, if it arrived or changed when the client last received.
    NETSCHEMA_SOURCE_CHANGED = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum NetschemaSource NetschemaSource;
#else
typedef uint32_t NetschemaSource;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A loaded schema.
typedef uint64_t NetschemaSchema;

// How to connect. Start from all zeros, which is the default of each setting. Strings are UTF-8 and end in a zero.
// Give an address, and either a certificate hash or a server name.
typedef struct NetschemaConfig {
    // The server, such as `127.0.0.1:7777` or `play.example.com:7777`.
    const char *address;
    // The SHA-256 of the one certificate to accept, in hexadecimal, or null.
    const char *certificate_hash;
    // The name that the server's certificate must be valid for, or null.
    const char *server_name;
    // With a server name, the authorities to trust, as PEM. If it is null, they are the system's.
    const char *roots;
    // What the server's game sees when it decides whether to accept this client. It is at most 16 KiB.
    const void *credentials;
    // The bytes of the credentials.
    size_t credentials_size;
    // The 16 bytes of an earlier client's seat token, or null.
    const uint8_t *seat_token;
    // About how much memory objects may take. The default is 1 GiB.
    size_t max_state_bytes;
    // How long the server may stay silent. The default is 10 seconds.
    uint32_t timeout_ms;
    // How long a request without a `timeout` waits. The default is 10 seconds.
    uint32_t request_timeout_ms;
    // How long a client that leaves waits for its last reliable calls to arrive. The default is 3 seconds.
    uint32_t linger_ms;
    // How many bytes a second may be sent. The default is 500,000.
    uint32_t bandwidth;
    // How many events may wait to be polled. The default is 65,536.
    uint32_t max_events;
    // How many objects the client will hold. The default is 1,048,576.
    uint32_t max_objects;
    // If `has_render_margin`, how many updates may be lost in a row without a pause in what is shown. The default is 1.
    uint32_t render_margin;
    // Whether `render_margin` is given.
    bool has_render_margin;
    // Whether a lost connection is final. By default the client returns to its seat, if the server keeps seats.
    bool no_reconnect;
} NetschemaConfig;

// A connection to a server.
typedef uint64_t NetschemaClient;

// An event. A field that its kind does not name is 0, except that `index` is then `NO_INDEX`.
typedef struct NetschemaEvent {
    // The object, or 0 for a singleton or a global call.
    uint64_t object;
    // The server's tick.
    uint64_t tick;
    // The object's parent, or 0.
    uint64_t parent;
    // The provisional id of the predicted spawn whose place the object takes, or 0.
    uint64_t predicted;
    // The key of an object that was placed in a map.
    uint64_t key;
    // The number of a request. Requests that are made and requests that arrive are numbered apart.
    uint64_t request;
    // What the caller was looking at, in ticks.
    double view_time;
    // What has happened.
    NetschemaEventKind kind;
    // The index of a kind, a state or an RPC.
    uint32_t index;
    // The index of a state's field, among its fields in the order of their names.
    uint32_t field;
    // The index of an element.
    uint32_t position;
    // A client's id, or 0.
    uint32_t client;
    // The group that a call was sent to.
    uint32_t group;
    // Why it happened.
    int32_t code;
    // Whether `key` has meaning.
    bool has_key;
    // Whether `group` has meaning.
    bool has_group;
    // Whether the object returns from the client's cache.
    bool returned;
    // Whether the caller owned the target.
    bool by_owner;
    // Counts the events of a client, from 1.
    uint64_t serial;
} NetschemaEvent;

// A client's connection and clocks. A time is in ticks, and is negative while its clock is not running.
typedef struct NetschemaStatus {
    // The newest tick heard from the server.
    uint64_t tick;
    // An estimate of the server's time.
    double server_time;
    // The moment to show.
    double render_time;
    // The moment that inputs are given for.
    double input_time;
    // This client's id, or 0 unless it is connected.
    uint32_t client;
    // The server's ticks a second, or 0 unless the client is connected.
    uint32_t tick_rate;
    // How far the client is on its way to being synced, from 0 to 1.
    float sync_progress;
    // Whether the connection has ended, or could not be made.
    bool has_ended;
    // Whether the connection is lost, and the client is trying to return.
    bool is_reconnecting;
    // Whether the server is holding back this client's state.
    bool is_held;
    // Whether nothing is left to send or to be acknowledged, and the client is neither joining nor leaving.
    bool is_settled;
} NetschemaStatus;

// A connection's statistics. Those of the link are 0 unless it is open.
typedef struct NetschemaStats {
    // The smoothed round-trip time, in seconds.
    double round_trip;
    // The bytes handed to the transport.
    uint64_t bytes_sent;
    // The bytes received from the transport.
    uint64_t bytes_received;
    // The packets handed to the transport.
    uint64_t packets_sent;
    // How many of those packets were lost.
    uint64_t packets_lost;
    // The bytes of reliable calls and large values that the server has not acknowledged.
    uint64_t queued_bytes;
    // The calls that were skipped because this build lacks them.
    uint64_t skipped_calls;
    // How many ticks the server has run without their input.
    uint64_t missed_inputs;
    // How many ticks the most recent input had to spare. It is negative if the input was late.
    int64_t input_margin;
    // The share of recent packets that were lost.
    float loss;
    // How many bytes a second the link is estimated to carry, or 0 if that is unlimited.
    uint32_t budget;
} NetschemaStats;

// A set of predicted objects.
typedef uint64_t NetschemaPredictor;

// One run of the game's step. The library owns it and all that it points to, which are valid until the step returns.
typedef struct NetschemaStep {
    // The tick in which the server runs it.
    uint64_t tick;
    // The id of each object.
    const uint64_t *objects;
    // The record of each object, for the step to change.
    void *records;
    // The input of this tick.
    const void *input;
    // The number of objects.
    size_t count;
    // The bytes of one record.
    size_t record_size;
    // Whether this tick has been predicted before, so that its sounds and effects have been played.
    bool is_replay;
} NetschemaStep;

// Advances the objects by one tick. It must return, and not throw or jump out. Its client and its predictor are busy.
typedef void (*NetschemaStepFunction)(void *context, const struct NetschemaStep *step);

// What a client knows of an object, apart from its states.
typedef struct NetschemaObjectInfo {
    // Its parent, or 0.
    uint64_t parent;
    // Its parent at its render time, or 0. Draw a sample under this one.
    uint64_t sampled_parent;
    // The tick of its last update.
    uint64_t updated_at;
    // The moment at which it is sampled, in ticks. It is negative if there is none.
    double render_time;
    // The index of its kind, or `NO_INDEX`.
    uint32_t kind;
    // The client that owns it, or 0.
    uint32_t owner;
    // The level of its last update: 0 for the foreground, 1 for the midground and 2 for the background.
    uint32_t level;
    // Whether it is in view.
    bool is_in_view;
    // Whether its render time is between its arrival and its end.
    bool is_shown;
} NetschemaObjectInfo;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last error, in UTF-8. It is never null. The library owns it, and it is valid until the
// next error on this thread, or until the thread ends.
const char *netschema_last_error(void);

// Loads the bytes that generated code embeds. The tables of each distinct schema stay in memory until the process ends.
NetschemaResult netschema_schema_load(const void *data, size_t size, NetschemaSchema *schema);

// Frees a schema, or does nothing if it is 0. Its clients and its predictors go on working.
NetschemaResult netschema_schema_free(NetschemaSchema schema);

// Starts to join a server over QUIC. An event reports the result. This blocks only to resolve a host name
// and to load the system's roots.
NetschemaResult netschema_connect(NetschemaSchema schema,
                                  const struct NetschemaConfig *config,
                                  NetschemaClient *client);

// Frees a client and closes its socket, or does nothing if it is 0. To leave in good order, disconnect first.
NetschemaResult netschema_client_free(NetschemaClient client);

// Reads every packet that has arrived, and advances the clocks. Call it at the start of each frame.
NetschemaResult netschema_receive(NetschemaClient client);

// Sends acknowledgements, inputs, writes and calls. Call it at the end of each frame.
NetschemaResult netschema_send(NetschemaClient client);

// Leaves the server. Go on receiving and sending until the status says that the client is settled.
NetschemaResult netschema_disconnect(NetschemaClient client);

// Takes the next event. The result is absent if there is none. Poll until then, in every frame.
NetschemaResult netschema_poll_event(NetschemaClient client, struct NetschemaEvent *event);

// Fails unless `serial` is that of the event that was polled last, whose parts are the only ones that can be read.
NetschemaResult netschema_check_event(NetschemaClient client, uint64_t serial);

// Copies a part of the event that was polled last. `part` is a NetschemaPart. The result is absent if the event has no
// such part. `size`, which may be null, gets the part's size even if the buffer is too short. The text is followed by a
// zero if the buffer has room for one.
NetschemaResult netschema_event_part(NetschemaClient client,
                                     uint32_t part,
                                     void *buffer,
                                     size_t capacity,
                                     size_t *size);

// The state of the connection, and the clocks.
NetschemaResult netschema_status(NetschemaClient client, struct NetschemaStatus *status);

// The connection's statistics.
NetschemaResult netschema_stats(NetschemaClient client, struct NetschemaStats *stats);

// Copies the 16 bytes with which another client can take this one's seat. The result is absent if no seat is kept.
NetschemaResult netschema_seat_token(NetschemaClient client, uint8_t *token, size_t capacity);

// Makes a predictor, whose step runs on `input`. An object's record has the `states` in this order, each padded to a
// multiple of 8 bytes. The error of a rollback fades out over `smoothing_ms`.
NetschemaResult netschema_predictor_new(NetschemaSchema schema,
                                        const uint32_t *states,
                                        size_t state_count,
                                        uint32_t input,
                                        uint32_t smoothing_ms,
                                        NetschemaPredictor *predictor);

// Frees a predictor, or does nothing if it is 0.
NetschemaResult netschema_predictor_free(NetschemaPredictor predictor);

// Starts to predict an object. It leaves by itself once it has ended and is no longer shown.
NetschemaResult netschema_predictor_insert(NetschemaPredictor predictor, uint64_t object);

// Stops predicting an object.
NetschemaResult netschema_predictor_remove(NetschemaPredictor predictor, uint64_t object);

// Succeeds if the predictor has an object. Otherwise the result is absent.
NetschemaResult netschema_predictor_contains(NetschemaPredictor predictor, uint64_t object);

// Lists the objects that have predictions. `count` gets their number, even if the buffer is too short.
NetschemaResult netschema_predictor_objects(NetschemaPredictor predictor,
                                            uint64_t *objects,
                                            size_t capacity,
                                            size_t *count);

// Rolls back if the server's states differ from the predictions, and steps on to the newest input. Call it once a frame,
// after the input is given. `context` is only passed on to `step`, and may be null. `rollback`, which may be null, gets
// the tick in which the server differed, or 0.
//
// If a step leaves a state that does not fit its fields, that state keeps its value from before the step. The update is
// then completed all the same, and the result is the value's error.
NetschemaResult netschema_predictor_update(NetschemaPredictor predictor,
                                           NetschemaClient client,
                                           NetschemaStepFunction step,
                                           void *context,
                                           uint64_t *rollback);

// Within a step, predicts that the server spawns an object with this record in this tick. `object` gets a provisional id.
// It gets 0 in a replay, which still has the object from the first time, and while too many spawns are waiting.
NetschemaResult netschema_step_spawn(const void *record,
                                     size_t size,
                                     uint64_t *object);

// Predicts an object that the client asks for with a call. Call it after the update, in the frame of that call. `object`
// gets a provisional id, or 0 if the client is not connected or too many spawns are waiting.
NetschemaResult netschema_predictor_spawn(NetschemaPredictor predictor,
                                          NetschemaClient client,
                                          const void *record,
                                          size_t size,
                                          uint64_t *object);

// Reads an object's predicted record. NETSCHEMA_SOURCE_SAMPLED gives the one to draw in this frame, and
// NETSCHEMA_SOURCE_NEWEST that of the newest tick. The result is absent if there is none.
NetschemaResult netschema_predictor_read(NetschemaPredictor predictor,
                                         NetschemaClient client,
                                         uint64_t object,
                                         uint32_t source,
                                         void *record,
                                         size_t size);

// Lists the objects in view. `count` gets their number, even if the buffer is too short.
NetschemaResult netschema_objects(NetschemaClient client, uint64_t *objects, size_t capacity, size_t *count);

// What is known of an object. The result is absent if it can be neither read nor sampled.
NetschemaResult netschema_object_info(NetschemaClient client, uint64_t object, struct NetschemaObjectInfo *info);

// Reads a state of an object, or a singleton, for which `object` is ignored. `source` is a NetschemaSource, and `size` is
// that of the state. The result is absent if the state is not there.
NetschemaResult netschema_read(NetschemaClient client,
                               uint64_t object,
                               uint32_t state,
                               uint32_t source,
                               void *value,
                               size_t size);

// Reads a state of every object that has it. `objects` and `values` each have room for `capacity` elements, and `size` is
// that of one value. `count` gets the number of objects. If there are too many, the buffers are filled and the result is
// NETSCHEMA_RESULT_BUFFER_SIZE.
NetschemaResult netschema_read_all(NetschemaClient client,
                                   uint32_t state,
                                   uint32_t source,
                                   uint64_t *objects,
                                   void *values,
                                   size_t size,
                                   size_t capacity,
                                   size_t *count);

// Succeeds if this client is in the audience of a field of an object's state. Otherwise the result is absent.
NetschemaResult netschema_sees(NetschemaClient client, uint64_t object, uint32_t state, uint32_t field);

// Succeeds if this client may write a state of an object. Otherwise the result is absent.
NetschemaResult netschema_can_set(NetschemaClient client, uint64_t object, uint32_t state);

// Writes a state with `authority = owner` of an object that this client owns.
NetschemaResult netschema_set(NetschemaClient client, uint64_t object, uint32_t state, const void *value, size_t size);

// Marks this frame's writes to an object as a jump, so that no client shows it between the two places.
NetschemaResult netschema_teleport(NetschemaClient client, uint64_t object);

// Gives the player's controls, once a frame. `ticks`, which may be null, gets the number of ticks that they went to.
NetschemaResult netschema_input(NetschemaClient client,
                                uint32_t input,
                                const void *value,
                                size_t size,
                                uint32_t *ticks);

// Makes a call. `object` is its target unless it is global, `recipient` is for `to = client`, and `group` is for a global
// call to a named audience. `request`, which may be null, gets the number that its answer will have, or 0.
NetschemaResult netschema_call(NetschemaClient client,
                               uint32_t rpc,
                               uint64_t object,
                               uint32_t recipient,
                               uint32_t group,
                               const void *arguments,
                               size_t size,
                               uint64_t *request);

// Answers the request of a call event, now or later. After an error the request stays open.
NetschemaResult netschema_reply(NetschemaClient client, uint64_t request, uint32_t rpc, const void *reply, size_t size);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* NETSCHEMA_H */
