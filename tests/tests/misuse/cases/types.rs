use netschema_runtime::Replicated;

struct Handle;

#[derive(Replicated)]
struct Sprite {
    texture: Handle,
}

#[derive(Replicated)]
struct Dust {
    #[net(skip)]
    emitter: Handle,
}

fn main() {}
