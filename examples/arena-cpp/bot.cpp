// A bot for the arena. In each frame it receives, handles events, reads the world, gives an input and sends.
// Usage: arena-bot ADDRESS HASH, with the two values that `arena server` prints.

#include <chrono>
#include <cmath>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "arena.h"

namespace {

// In metres: a bot fires within the first, and circles its enemy within the second.
constexpr float FIRING_RANGE = 14;
constexpr float CIRCLING_RANGE = 7;
constexpr float QUARTER_TURN = 1.5707964F;

// Returns whether the thing asked for is there, and throws for an error.
bool found(NetschemaResult result) {
    if (result > NETSCHEMA_RESULT_ABSENT) {
        throw std::runtime_error(netschema_last_error());
    }
    return result == NETSCHEMA_RESULT_OK;
}

float distance(const ArenaBody &from, const ArenaBody &to) {
    return std::hypot(to.position[0] - from.position[0], to.position[1] - from.position[1]);
}

float heading(const ArenaBody &from, const ArenaBody &to) {
    return std::atan2(to.position[1] - from.position[1], to.position[0] - from.position[0]);
}

// The hash of one object, as examples/arena/src/digest.rs defines it.
class Hash {
  public:
    void add(const std::string &text) { mix(text.data(), text.size()); }
    void add(uint64_t number) { mix(&number, sizeof number); }
    void add_float(float number) { mix(&number, sizeof number); }
    [[nodiscard]] uint64_t value() const { return value_; }

  private:
    void mix(const void *bytes, size_t size) {
        for (size_t index = 0; index < size; index++) {
            value_ = (value_ ^ static_cast<const unsigned char *>(bytes)[index]) * 0x100000001b3;
        }
    }

    uint64_t value_ = 0xcbf29ce484222325;
};

class Bot {
  public:
    Bot(const char *address, const char *hash) {
        const std::string name = "c++ bot";
        NetschemaConfig config{};
        config.address = address;
        config.certificate_hash = hash;
        config.credentials = name.data();
        config.credentials_size = name.size();
        NetschemaSchema schema = 0;
        found(arena_schema_load(&schema));
        const NetschemaResult result = netschema_connect(schema, &config, &client_);
        netschema_schema_free(schema);
        found(result);
    }

    Bot(const Bot &) = delete;
    Bot &operator=(const Bot &) = delete;
    ~Bot() { netschema_client_free(client_); }

    // Returns false once the bot has left.
    bool frame() {
        found(netschema_receive(client_));
        for (NetschemaEvent event; found(netschema_poll_event(client_, &event));) {
            handle(event);
        }
        if (phase_ == Phase::Playing) {
            play();
        }
        found(netschema_send(client_));
        NetschemaStatus status;
        found(netschema_status(client_, &status));
        return phase_ != Phase::Done || !status.is_settled;
    }

  private:
    enum class Phase { Joining, Playing, AwaitingVerdict, Done };

    template <typename State> using Read = NetschemaResult (*)(NetschemaClient, uint64_t, NetschemaSource, State *);

    template <typename State>
    std::optional<State> get(Read<State> read, uint64_t object,
                             NetschemaSource source = NETSCHEMA_SOURCE_NEWEST) const {
        State state{};
        return found(read(client_, object, source, &state)) ? std::optional(state) : std::nullopt;
    }

    [[nodiscard]] std::vector<uint64_t> objects() const {
        size_t count = 0;
        netschema_objects(client_, nullptr, 0, &count);
        std::vector<uint64_t> objects(count);
        found(netschema_objects(client_, objects.data(), objects.size(), &count));
        return objects;
    }

    void handle(const NetschemaEvent &event) {
        const bool is_call = event.kind == NETSCHEMA_EVENT_KIND_CALL;
        ArenaVerdict verdict{};
        if (event.kind == NETSCHEMA_EVENT_KIND_CONNECTED) {
            id_ = event.client;
        } else if (event.kind == NETSCHEMA_EVENT_KIND_SPAWNED && event.client == id_) {
            me_ = event.object;
            phase_ = Phase::Playing;
        } else if (is_call && event.index == ARENA_RPC_TIME_UP) {
            phase_ = Phase::AwaitingVerdict;
        } else if (is_call && event.index == ARENA_RPC_WHISTLE) {
            const ArenaReport report{digest()};
            found(arena_report_send(client_, me_, &report));
        } else if (found(arena_verdict_called(client_, event, &verdict))) {
            if (!verdict.matches) {
                throw std::runtime_error("its world differs from the server's");
            }
            std::cout << "The C++ bot ran " << std::lround(run_) << " m, fired " << shots_
                      << " times, and matches the server.\n";
            phase_ = Phase::Done;
            found(netschema_disconnect(client_));
        } else if (event.kind == NETSCHEMA_EVENT_KIND_DISCONNECTED && phase_ != Phase::Done) {
            size_t size = 0;
            netschema_event_part(client_, NETSCHEMA_PART_TEXT, nullptr, 0, &size);
            std::string reason(size, ' ');
            found(netschema_event_part(client_, NETSCHEMA_PART_TEXT, reason.data(), size, nullptr));
            throw std::runtime_error(reason);
        }
    }

    void play() {
        const auto body = get(arena_body_read, me_);
        const auto gun = get(arena_gun_read, me_);
        if (!body || !gun) {
            return;
        }
        run_ += last_body_ ? distance(*last_body_, *body) : 0;
        shots_ += gun->ammo < last_ammo_ ? 1 : 0;
        last_body_ = body;
        last_ammo_ = gun->ammo;

        // With nothing in sight, it heads for the middle.
        const auto goal = nearest(*body, gun->ammo == 0);
        const float aim = heading(*body, goal.value_or(ArenaBody{}));
        const bool is_fighting = goal && gun->ammo > 0;
        const float course = is_fighting && distance(*body, *goal) < CIRCLING_RANGE ? aim + QUARTER_TURN : aim;
        const bool fire = is_fighting && distance(*body, *goal) < FIRING_RANGE && gun->reload_ticks == 0;
        const ArenaControls controls{{std::cos(course), std::sin(course)}, aim, fire};
        found(arena_controls_input(client_, &controls));
    }

    // The nearest ammunition or enemy. An enemy is where it is shown, which is what the server judges a shot by.
    [[nodiscard]] std::optional<ArenaBody> nearest(const ArenaBody &from, bool needs_ammo) const {
        std::optional<ArenaBody> best;
        for (const uint64_t object : objects()) {
            const auto stock = get(arena_stock_read, object);
            const bool is_enemy =
                object != me_ && get(arena_fighter_read, object) && !get(arena_knocked_out_read, object);
            const bool is_wanted = needs_ammo ? stock && stock->supply == ARENA_SUPPLY_AMMO : is_enemy;
            const auto body = get(arena_body_read, object, NETSCHEMA_SOURCE_SAMPLED);
            if (is_wanted && body && (!best || distance(from, *body) < distance(from, *best))) {
                best = body;
            }
        }
        return best;
    }

    // One number for all that this client holds. Objects at the edge of its view are left out.
    [[nodiscard]] uint64_t digest() const {
        constexpr float EDGE_START = 18.0F - 0.01F;
        constexpr float EDGE_END = 18.0F + 1.0F + 0.01F;
        const auto player = get(arena_body_read, me_);
        uint64_t sum = 0;
        for (const uint64_t object : objects()) {
            const auto body = get(arena_body_read, object);
            const float away = player && body ? distance(*player, *body) : 0;
            sum += away < EDGE_START || away >= EDGE_END ? hash(object) : 0;
        }
        return sum;
    }

    [[nodiscard]] uint64_t hash(uint64_t object) const {
        Hash hash;
        hash.add(object);
        if (const auto body = get(arena_body_read, object)) {
            hash.add_float(body->heading);
            hash.add_float(body->position[0]);
            hash.add_float(body->position[1]);
        }
        if (const auto fighter = get(arena_fighter_read, object)) {
            hash.add(fighter->health);
            hash.add(std::string(fighter->name.text, fighter->name.len));
            hash.add(fighter->score);
        }
        if (const auto gun = get(arena_gun_read, object)) {
            hash.add(gun->ammo);
            hash.add(gun->reload_ticks);
        }
        if (const auto shot = get(arena_shot_read, object)) {
            hash.add_float(shot->length);
            hash.add(shot->shooter);
            hash.add(shot->victim);
        }
        if (const auto stock = get(arena_stock_read, object)) {
            hash.add(stock->supply == ARENA_SUPPLY_AMMO ? "Ammo" : "Health");
        }
        return hash.value();
    }

    NetschemaClient client_ = 0;
    Phase phase_ = Phase::Joining;
    uint32_t id_ = 0;
    uint64_t me_ = 0;
    std::optional<ArenaBody> last_body_;
    uint8_t last_ammo_ = 0;
    float run_ = 0;
    int shots_ = 0;
};

} // namespace

int main(int count, char **arguments) try {
    if (count != 3) {
        throw std::runtime_error("usage: arena-bot ADDRESS HASH");
    }
    for (Bot bot(arguments[1], arguments[2]); bot.frame();) {
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
