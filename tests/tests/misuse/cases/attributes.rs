use netschema_runtime::{Input, Object, Replicated, protocol};

#[derive(Replicated)]
#[net(priority = 2)]
struct Vitals {
    #[net(rnage = 0..=100)]
    misspelled: u8,
    #[net(bits = 3, bits = 4)]
    repeated: u8,
    #[net(range = 0..100)]
    half_open: u8,
    #[net(max = "ten")]
    wrong_kind: String,
    #[net(max = 1 / 0)]
    undefined: String,
    #[net(level = forground)]
    wrong_word: u8,
    #[net(once = true)]
    flag_with_value: u8,
    #[net(skip, audience = owner)]
    skipped: u8,
    #[net(pulse)]
    misplaced: bool,
    #[net(max = 4, each(notify))]
    misplaced_inside: Vec<u8>,
}

#[derive(Replicated)]
enum Stance {
    #[net(default)]
    Standing,
    #[net(default)]
    Prone,
}

#[derive(Replicated)]
enum Never {}

#[derive(Replicated)]
union Either {
    int: u32,
    float: f32,
}

#[derive(Input)]
enum Controls {
    Jump,
}

#[derive(Object)]
#[net(priority = 0)]
struct Player(Vitals);

// None of the mistakes above adds an error here.
protocol!(Game { states: [Vitals, Stance], objects: [Player], inputs: [Controls] });

fn main() {}
