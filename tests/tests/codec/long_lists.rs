//! Long lists are written, read and checked in bulk, with the results and the errors of one element at a time.

use netschema_runtime::bitstream_io::{BitReader, BitWrite, BitWriter, LittleEndian};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{Replicated, Rpc, protocol};

use crate::shapes::everything;
use crate::{round_trip, single};

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Tile {
    kind: u16,
    #[net(range = 0..=100)]
    height: u8,
}

#[derive(Rpc, Debug)]
#[net(to = server, global, reliable)]
struct Plot(#[net(max = 1000)] Vec<Point>);

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Point(u8, f64, Option<f32>);

#[derive(Rpc, Debug)]
#[net(to = all, global, reliable)]
struct Show(#[net(max = 1 << 20)] Vec<u8>);

single!(Image: Vec<u8>, max = 1 << 20);

protocol!(Gallery { states: [Image], rpcs: [Plot, Show] });

/// Checks that a stream, which takes one number at a time, has the same bits as the packed bytes.
#[track_caller]
fn assert_same_as_a_stream<T: Replicated>(value: &T) {
    let (bytes, mut writer) = (value.encode().unwrap(), BitWriter::endian(Vec::new(), LittleEndian));
    value.write(&mut writer).unwrap();
    writer.byte_align().unwrap();
    assert_eq!(writer.into_writer(), bytes);
    assert_eq!(T::read(&mut BitReader::endian(&bytes[..], LittleEndian)).unwrap().encode().unwrap(), bytes);
    for len in 0..bytes.len() {
        let from_stream = T::read(&mut BitReader::endian(&bytes[..len], LittleEndian)).err();
        assert_eq!(T::decode(&bytes[..len]).err(), from_stream);
    }
}

#[test]
fn lists_of_every_length_and_alignment_come_back() {
    single!(Aligned: Vec<u8>, max = 255);
    single!(Shifted: Vec<u8>, max = 100);
    single!(Signed: Vec<i32>, max = 100);
    single!(Wide: Vec<u64>, max = 100);
    single!(Tiles: Vec<Tile>, max = 100);
    let mut rng = fastrand::Rng::with_seed(1);
    macro_rules! check {
        ($($list:ident: $element:expr),*) => {$(
            for len in 0..40 {
                let list = $list((0..len).map(|_| $element).collect());
                assert_eq!(round_trip(&list), list);
                assert_same_as_a_stream(&list);
            }
        )*};
    }
    check!(Aligned: rng.u8(..), Shifted: rng.u8(..), Signed: rng.i32(..), Wide: rng.u64(..));
    check!(Tiles: Tile { kind: rng.u16(..), height: rng.u8(..=100) });
    assert_same_as_a_stream(&everything());
}

#[test]
fn an_error_names_the_first_bad_element() {
    single!(Levels: Vec<u8>, max = 255, each(range = 0..=200));
    let mut levels = Levels(vec![7; 100]);
    let mut bytes = levels.encode().unwrap();
    assert_eq!(Levels::decode(&bytes[..91]).unwrap_err().to_string(), "`Levels.0[90]`: the data ends early");
    (bytes[61], bytes[71]) = (201, 255);
    assert_eq!(Levels::decode(&bytes[..91]).unwrap_err().to_string(), "`Levels.0[60]`: a number is outside its range");
    levels.0[50] = 201;
    assert_eq!(levels.encode().unwrap_err().field(), "0[50]");
}

#[test]
fn an_infinity_is_found_anywhere_in_a_long_list() {
    let mut sim = Simulation::<Gallery>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    for (bad, place) in [(Point(0, f64::INFINITY, None), "1"), (Point(0, 0.0, Some(f32::NEG_INFINITY)), "2")] {
        for index in [0, 57, 99] {
            let mut points = vec![Point(1, f64::MAX, Some(f32::MIN)); 100];
            Plot(points.clone()).send(sim.client(client)).unwrap();
            points[index] = bad.clone();
            let error = Plot(points).send(sim.client(client)).unwrap_err().to_string();
            assert!(error.contains(&format!("`Plot.0[{index}].{place}`: it is infinite")), "{error}");
        }
    }
}

#[test]
fn a_small_value_takes_one_allocation_to_encode_and_none_to_decode() {
    let tile = Tile { kind: 1, height: 2 };
    // The first use compiles the type's program.
    let allocations = || allocation_counter::measure(|| assert_eq!(round_trip(&tile), tile)).count_total;
    assert_eq!([allocations(), allocations()][1], 1);
}

#[test]
fn clients_share_the_bytes_of_a_large_call_and_of_a_large_state() {
    const BYTES: usize = 200_000;
    let allocated = |clients: usize| {
        let mut sim = Simulation::<Gallery>::new(1);
        (0..clients).for_each(|_| _ = sim.connect(Link::new()).unwrap());
        sim.settle().unwrap();
        Show(vec![1; BYTES]).send(sim.server()).unwrap();
        sim.server().spawn(&(Image(vec![1; BYTES]),)).unwrap();
        let now = sim.now();
        allocation_counter::measure(|| sim.server().send(now)).bytes_total
    };
    let (few, many) = (allocated(1), allocated(5));
    assert!(many < few + BYTES as u64, "{few} and {many}");
}
