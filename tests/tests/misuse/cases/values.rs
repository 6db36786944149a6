use netschema_runtime::Replicated;

const LIMIT: u32 = 300;

#[derive(Replicated)]
struct DefaultOutsideRange(#[net(range = 1..=9, default = 10)] u8);

#[derive(Replicated)]
struct Reversed(#[net(range = 1.0..=-1.0, bits = 8)] f32);

#[derive(Replicated)]
struct ZeroStep(#[net(step = 0.0)] [f32; 3]);

#[derive(Replicated)]
struct TooManyBits(#[net(bits = 9)] u8);

#[derive(Replicated)]
struct ConstantTooLarge(#[net(range = 0..=LIMIT)] u8);

#[derive(Replicated)]
struct NoMax(String);

#[derive(Replicated)]
struct RangeOnAList(#[net(max = 4, range = 0..=3)] Vec<u8>);

#[derive(Replicated)]
struct PositionOfText(#[net(max = 4, position)] String);

#[derive(Replicated)]
struct TooLarge(#[net(max = 1 << 20)] Vec<u64>);

#[derive(Replicated)]
struct Private(#[net(audience = owner)] u8);

#[derive(Replicated)]
struct NestsAState(Option<Private>);

#[derive(Replicated)]
struct IdleClamp(#[net(clamp)] f32);

#[derive(Replicated)]
struct NotWhole(#[net(range = 0..=LIMIT / 7)] u16);

#[derive(Replicated)]
struct DividesByZero(#[net(max = LIMIT / (LIMIT - 300))] String);

fn main() {}
