//! The bytes of whole values. A change here breaks every game that mixes releases.

use std::collections::{BTreeMap, HashMap};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

use netschema_runtime::bitstream_io::{BigEndian, BitRead, BitReader, BitWrite, BitWriter};
use netschema_runtime::{ClientId, NetId, Replicated, Tick, Token};

use crate::single;

/// Checks that `$value` is written as `$bytes`, and read back as itself or as `$kept`.
macro_rules! pin {
    ($ty:ty $([$($attributes:tt)*])?: $($value:expr => $bytes:tt $(as $kept:expr)?),+ $(,)?) => {{
        single!(One: $ty $(, $($attributes)*)?);
        $(
            let bytes: &[u8] = &$bytes;
            assert_eq!(One($value).encode().unwrap(), bytes, "{}", stringify!($value));
            assert_eq!(&One::decode(bytes).unwrap(), [One($value) $(, One($kept))?].last().unwrap());
        )+
    }};
}

#[test]
fn integers() {
    pin!(bool: false => [0], true => [1]);
    pin!(u16: 0x1234 => [0x34, 0x12]);
    pin!(i8: -128 => [0], 0 => [0x80], 127 => [0xff]);
    pin!(u64: u64::MAX - 1 => [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]);
    pin!(i32 [range = -3..=4]: -3 => [0], 4 => [7]);
    pin!(i16 [bits = 9]: -256 => [0, 0], 255 => [0xff, 1]);
    pin!(u64 [range = 1 << 40..=(1 << 40) + 3]: (1 << 40) + 2 => [2]);
    pin!(u8 [range = 5..=5]: 5 => []);
    pin!(u32 [varint]: 127 => [0x7f], 300 => [0xac, 0x02], u32::MAX => [0xff, 0xff, 0xff, 0xff, 0x0f]);
    pin!(i64 [varint]: 0 => [0], -1 => [1], 1 => [2], i64::MIN => [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1]);
}

#[test]
fn floats() {
    pin!(f32: f32::NEG_INFINITY => [0, 0, 0, 0], 0.0 => [1, 0, 0x80, 0x7f], 1.0 => [1, 0, 0, 0xbf]);
    pin!(f64: 0.0 => [1, 0, 0, 0, 0, 0, 0xf0, 0x7f]);
    // 102,400 steps lie below zero.
    pin!(f32 [range = -1024.0..=1024.0, step = 0.01, clamp]:
        -1024.0 => [0, 0, 0], 0.0 => [0, 0x90, 1], 1024.0 => [0, 0x20, 3], 7.5 => [0xee, 0x92, 1],
        0.004 => [0, 0x90, 1] as 0.0, 0.006 => [1, 0x90, 1] as 0.01, 5000.0 => [0, 0x20, 3] as 1024.0,
    );
    // Halfway goes to the even step, and the last gap is short.
    pin!(f32 [range = 0.0..=1.1, step = 0.25]: 0.375 => [2] as 0.5, 0.625 => [2] as 0.5, 1.04 => [4] as 1.0, 1.06 => [5] as 1.1);
    pin!(f32 [range = -1.0..=1.0, bits = 6]: -1.0 => [0], 0.0 => [31], 1.0 => [62], 0.1 => [34] as 3.0 / 31.0);
    pin!(f64 [range = 10.0..=25.0, bits = 4]: 12.4 => [2] as 12.0, 25.0 => [15]);
    pin!(f32 [step = 0.5]: 0.0 => [0], -0.6 => [1] as -0.5, 32.1 => [0x80, 1] as 32.0);
    pin!(f32 [angle, bits = 8]: PI => [128], -FRAC_PI_2 => [192] as 3.0 * FRAC_PI_2, 2.0 * PI - 0.01 => [0] as 0.0);
}

#[test]
fn vectors_and_rotations() {
    pin!([f32; 2] [range = (0.0..=15.0, -7.0..=8.0), step = 1.0]: [3.2, -6.4] => [0x13] as [3.0, -6.0]);
    pin!([f32; 2] [unit, bits = 4]: [0.0, 1.0] => [4], [0.0, -2.0] => [12] as [0.0, -1.0]);
    pin!([f32; 3] [unit, bits = 4]:
        [0.0, 0.0, 1.0] => [0x77], [1.0, 0.0, 0.0] => [0x7e], [0.0, 0.0, -1.0] => [0xee],
        [0.02, 0.99, 0.01] => [0xe7] as [0.0, 1.0, 0.0],
    );
    pin!([f32; 4] [unit, bits = 4]: [0.0, 0.0, 0.0, -1.0] => [0x77, 0x17]);
    // Index 3, then 31, 31, 31.
    pin!([f32; 4] [quat, bits = 6]:
        [0.0, 0.0, 0.0, 1.0] => [0x7f, 0xdf, 0x07], [0.001, 0.0, 0.0, -1.0] => [0x7f, 0xdf, 0x07] as [0.0, 0.0, 0.0, 1.0],
        [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2] => [0x7c, 0x9f, 0x0f],
    );
}

#[test]
fn ids() {
    pin!(NetId: NetId::NONE => [0, 0], NetId::from_bits(2 << 32 | 300) => [0xac, 2, 2]);
    pin!(ClientId: ClientId::from_bits(7) => [7]);
    pin!(Tick: Tick(128) => [0x80, 1]);
}

#[test]
fn collections() {
    pin!(String [max = 255]: "hé".to_owned() => [3, b'h', 0xc3, 0xa9]);
    pin!(Token [max = 15]: Token::new("A") => [0x11, 0x04]);
    pin!(Vec<u8> [max = 255]: vec![9, 8] => [2, 9, 8]);
    pin!(Vec<u8> [max = 3, each(bits = 2)]: vec![1, 2, 3] => [0b1110_0111]);
    pin!(Vec<u8> [max = 3, each(range = 1..=1)]: vec![1, 1] => [0b0010]);
    pin!(Option<u8> [bits = 3]: None => [0], Some(5) => [0b1011]);
    pin!(Option<u8> [each(bits = 3)]: Some(5) => [0b1011]);
    pin!([u8; 2] [each(bits = 4)]: [1, 2] => [0x21]);
    pin!([bool; 17]: [true; 17] => [0xff, 0xff, 1]);
    pin!(BTreeMap<u8, u8> [max = 255, key(bits = 4), each(bits = 4)]: [(2, 7), (1, 9)].into() => [2, 0x91, 0x72]);
    pin!(HashMap<i8, u8> [max = 255]: [(2, 7), (-1, 9), (0, 8)].into() => [3, 0x7f, 9, 0x80, 8, 0x82, 7]);
}

#[derive(Replicated, Clone, Debug, PartialEq)]
enum Shape {
    Point,
    Line(#[net(bits = 6)] u8),
    Area { width: u8, height: u8 },
}

#[test]
fn fields_and_variants_go_in_the_order_of_their_names() {
    pin!(Shape: Shape::Point => [2], Shape::Line(3) => [0b1101], Shape::Area { width: 1, height: 2 } => [2 << 2, 1 << 2, 0]);
}

#[test]
fn values_follow_each_other_in_a_stream_of_either_endianness() {
    let mut writer = BitWriter::endian(Vec::new(), BigEndian);
    Shape::Point.write(&mut writer).unwrap();
    Shape::Line(3).write(&mut writer).unwrap();
    writer.write_bit(true).unwrap();
    writer.byte_align().unwrap();
    let bytes = writer.into_writer();
    assert_eq!(bytes, [0b1001_0000, 0b1110_0000]);

    let mut reader = BitReader::endian(bytes.as_slice(), BigEndian);
    assert_eq!([Shape::read(&mut reader).unwrap(), Shape::read(&mut reader).unwrap()], [Shape::Point, Shape::Line(3)]);
    assert!(reader.read_bit().unwrap());
}
