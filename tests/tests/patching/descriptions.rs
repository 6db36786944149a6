//! Tables as bytes.

use netschema_layout::file::{ChunkReader, FileError, FileKind, Output, read_description, read_description_chunk};
use netschema_layout::{Arena, ProtocolTables};
use netschema_runtime::Protocol;

use crate::{new, old};

fn open<'m>(bytes: &[u8], arena: &'m Arena) -> Result<ProtocolTables<'m>, FileError> {
    read_description_chunk(&mut ChunkReader::new(bytes, &[FileKind::Description], "a description")?, arena)
}

#[test]
fn tables_come_back_as_they_were() {
    macro_rules! each {
        ($($file:literal: $protocol:ident),*) => {$({
            mod schema {
                netschema_runtime::include_schema!($file);
            }
            let arena = Arena::default();
            assert_eq!(&open(&schema::$protocol::description(), &arena).unwrap(), schema::$protocol::TABLES);
        })*};
    }
    each!("everything": Everything, "attributes": Game, "patch_new": Game, "large": Large, "blocks": Blocks);
}

#[test]
fn derives_have_the_same_attributes_as_a_schema() {
    use netschema_runtime::Replicated;

    #[derive(Replicated)]
    enum Class {
        Knight,
        #[net(was = Mage)]
        Wizard,
        Rogue,
        #[net(unknown)]
        Other,
    }
    #[derive(Replicated)]
    #[net(was = Place)]
    struct Transform {
        #[net(range = -1000..=1000, step = 0.125, position, interpolate)]
        at: [f32; 2],
    }
    assert_eq!((Class::DESCRIPTOR, Transform::DESCRIPTOR), (new::Class::DESCRIPTOR, new::Transform::DESCRIPTOR));
}

#[test]
fn the_description_of_version_1_opens() {
    let arena = Arena::default();
    assert_eq!(&open(include_bytes!("../../fixtures/version-1.netproto"), &arena).unwrap(), old::Game::TABLES);
}

/// A description of `types` structs with `fields` fields each, and of `states` states that are the last struct. The
/// fields of the first struct are booleans, and if `nests`, those of each other are the struct before it.
fn crafted(types: usize, fields: usize, nests: bool, states: usize) -> Vec<u8> {
    let mut out = Output(vec![0, 0]);
    out.count(types);
    for index in 0..types {
        out.0.extend([0, 0, 0, 2, 0, 0, 0, 0, 0]);
        out.count(fields);
        for field in 0..fields {
            out.text(&format!("f{field:03}"));
            out.0.extend([0; 5]);
            if nests && index > 0 {
                out.number(6u8);
                out.count(index - 1);
            } else {
                out.0.extend([0; 3]);
            }
            out.number(0u8);
        }
    }
    out.count(states);
    for state in 0..states {
        out.text(&format!("S{state:04}"));
        out.count(types - 1);
    }
    [out.0, vec![0; 3]].concat()
}

#[test]
fn a_description_over_a_limit_is_refused_in_bounded_memory() {
    for (bytes, cause) in [
        (crafted(2, 2, true, 2), None),
        (vec![0; (1 << 20) + 1], Some("over 1 MiB")),
        (crafted(66, 1000, false, 1), Some("over 65,536 parts")),
        (crafted(1, 1000, false, 132), Some("over 131,072 fields")),
        (crafted(30, 2, true, 1), Some("")),
    ] {
        let mut error = None;
        let memory = allocation_counter::measure(|| error = read_description(&bytes, &Arena::default()).err());
        let error = error.map(|error| error.to_string());
        assert!(error.is_some() == cause.is_some() && error.iter().all(|it| it.contains(cause.unwrap())), "{error:?}");
        assert!(memory.bytes_max < 128 << 20, "{}", memory.bytes_max);
    }
}

#[test]
fn a_description_with_countless_empty_fields_is_refused() {
    use netschema_runtime::{Replicated, protocol};

    #[derive(Replicated)]
    struct Empty;
    #[derive(Replicated)]
    struct Few(Empty, Empty, Empty, Empty, Empty, Empty, Empty, Empty);
    #[derive(Replicated)]
    struct Many(bool, Few, Few, Few, Few, Few, Few, Few, Few);
    #[derive(Replicated)]
    struct Bag(#[net(max = 4_000_000)] Vec<Many>);
    protocol! { Bags { states: [Bag] } }

    let error = read_description(&netschema_layout::file::describe(Bags::TABLES), &Arena::default()).unwrap_err();
    assert!(error.to_string().contains("67,108,864 fields"), "{error}");
}
