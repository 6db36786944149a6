use bitstream_io::{BitWrite, LittleEndian};
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// Numbers of every magnitude, the largest included.
fn number() -> impl Strategy<Value = u64> {
    (prop_oneof![any::<u64>(), Just(u64::MAX)], 0..64u32).prop_map(|(value, shift)| value >> shift)
}

/// A value and a width that it fits.
fn field() -> impl Strategy<Value = (u64, u32)> {
    (any::<u64>(), 0..=64u32).prop_map(|(value, bits)| (value.checked_shr(64 - bits).unwrap_or(0), bits))
}

fn bytes_of(writer: &BitWriter) -> Vec<u8> {
    let mut bytes = Vec::new();
    writer.write_to(&mut bytes);
    bytes
}

fn writer_of(bits: &[bool]) -> BitWriter {
    let mut writer = BitWriter::default();
    bits.iter().for_each(|&bit| writer.put_bool(bit));
    writer
}

proptest! {
    #[test]
    fn fields_match_bitstream_io_and_read_back(fields in vec(field(), 0..40)) {
        let mut ours = BitWriter::default();
        let mut theirs = bitstream_io::BitWriter::endian(Vec::new(), LittleEndian);
        for &(value, bits) in &fields {
            ours.put(value, bits);
            theirs.write_var(bits, value).unwrap();
        }
        theirs.byte_align().unwrap();
        let bytes = bytes_of(&ours);
        prop_assert_eq!(&bytes, &theirs.into_writer());

        let mut reader = BitReader::new(&bytes);
        for &(value, bits) in &fields {
            prop_assert_eq!(reader.get(bits), Ok(value));
        }
        prop_assert_eq!(reader.get(8), Err(TRUNCATED));
    }

    #[test]
    fn golomb_codes_and_bytes_read_back(items in vec((number(), 0..=32u32, vec(any::<u8>(), 0..20)), 0..20)) {
        let mut writer = BitWriter::default();
        for (value, order, text) in &items {
            let start = writer.len();
            writer.put_golomb(*value, *order);
            prop_assert_eq!(writer.len() - start, golomb_len(*value, *order));
            writer.put_bytes(text);
        }
        let bytes = bytes_of(&writer);
        let mut reader = BitReader::new(&bytes);
        for (value, order, text) in &items {
            prop_assert_eq!(reader.get_golomb(*order), Ok(*value));
            let mut read = Vec::new();
            reader.get_bytes(text.len(), &mut read).unwrap();
            prop_assert_eq!(&read, text);
        }
    }

    #[test]
    fn splicing_and_truncating_match_a_list_of_bits(
        source in vec(any::<bool>(), 0..400),
        steps in vec((0..=400usize, 0..=400usize, 0..1000usize), 0..8),
    ) {
        let from = writer_of(&source);
        let (mut writer, mut expected) = (BitWriter::default(), Vec::new());
        for (a, b, keep) in steps {
            let range = a.min(b).min(source.len())..a.max(b).min(source.len());
            writer.append(&from, range.clone());
            writer.truncate(keep);
            expected.extend_from_slice(&source[range]);
            expected.truncate(keep);
            prop_assert_eq!(writer.len(), expected.len());
            prop_assert_eq!(bytes_of(&writer), bytes_of(&writer_of(&expected)));
        }
    }
}

#[test]
fn overlong_numbers_and_counts_are_errors() {
    assert_eq!(BitReader::new(&[0; 20]).get_golomb(0), Err(OVERLONG));
    assert_eq!(BitReader::new(&[[0; 8], [255; 8], [255; 8]].concat()).get_golomb(0), Err(OVERLONG));
    assert_eq!(BitReader::new(&[0; 4]).get_golomb(0), Err(TRUNCATED));
    assert_eq!(BitReader::new(&[0; 4]).get_bytes(usize::MAX, &mut Vec::new()), Err(TRUNCATED));
}

#[test]
fn any_tail_of_a_new_writer_can_be_spliced() {
    for len in 65..400 {
        let mut from = BitWriter::default();
        (0..len).step_by(50).for_each(|done| from.put(1, (len - done).min(50)));
        for (offset, start) in (0..64).flat_map(|offset| [0, 1, 63].map(|start| (offset, start))) {
            let mut to = BitWriter::default();
            to.put(0, offset);
            to.append(&from, start..from.len());
            assert_eq!(to.len(), offset as usize + from.len() - start);
        }
    }
}
