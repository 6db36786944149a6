//! The numbers, strings and lists that a chunk is made of.

use super::error::FileError;

pub(super) const OUT_OF_RANGE: FileError = FileError::Corrupted("a number is outside its range");

/// The bytes of a chunk that is being written.
#[derive(Debug, Default)]
pub struct Output(pub Vec<u8>);

impl Output {
    /// Appends a number as LEB128.
    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    /// Appends a length or an index.
    #[inline]
    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Appends the index of `value` among `choices`, which must have it.
    pub fn choice<T: PartialEq>(&mut self, choices: &[T], value: T) {
        self.count(choices.iter().position(|choice| *choice == value).expect("each variant has a number"));
    }

    /// Appends a number that may be negative, as its sign and its magnitude. The magnitude must fit 64 bits.
    pub fn signed(&mut self, number: i128) {
        self.number(number < 0);
        self.number(number.unsigned_abs() as u64);
    }

    /// Appends the way from one number to another, which wraps around and is zigzagged.
    #[inline]
    pub fn difference(&mut self, from: u64, to: u64) {
        let difference = to.wrapping_sub(from).cast_signed();
        self.number((difference << 1 ^ difference >> 63).cast_unsigned());
    }

    /// Appends a mask of `len` bits that are not set, and returns its place for [`set_bit`](Self::set_bit).
    #[inline]
    pub fn mask(&mut self, len: usize) -> usize {
        let place = self.0.len();
        self.0.resize(place + len.div_ceil(8), 0);
        place
    }

    /// Sets a bit of the mask at `place`.
    #[inline]
    pub fn set_bit(&mut self, place: usize, index: usize) {
        self.0[place + index / 8] |= 1 << (index % 8);
    }

    /// Appends a float exactly.
    pub fn float(&mut self, float: impl Into<f64>) {
        self.0.extend(float.into().to_le_bytes());
    }

    /// Appends a string.
    pub fn text(&mut self, text: &str) {
        self.count(text.len());
        self.0.extend(text.bytes());
    }

    /// Appends whether there is a value, and then the value.
    pub fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.number(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Appends the number of items, and then the items.
    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.count(items.len());
        items.iter().for_each(|item| write(self, item));
    }
}

/// What is left of a chunk that is being read. Each method reads what [`Output`]'s method of that name wrote.
#[derive(Clone, Debug)]
pub struct Input<'b>(pub &'b [u8]);

#[expect(missing_docs, reason = "the type's comment covers them")]
impl<'b> Input<'b> {
    fn bytes(&mut self, count: usize) -> Result<&'b [u8], FileError> {
        self.0.split_off(..count).ok_or(FileError::Corrupted("a chunk ends before its contents do"))
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, FileError> {
        T::try_from(self.leb128()?).map_err(|_| OUT_OF_RANGE)
    }

    #[inline]
    fn leb128(&mut self) -> Result<u64, FileError> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = u64::from(self.bytes(1)?[0]);
            if (byte & 0x7f) << shift >> shift != byte & 0x7f {
                break;
            }
            number |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(OUT_OF_RANGE)
    }

    /// A number that must be at most `max`.
    #[inline]
    pub fn up_to<T: TryFrom<u64> + PartialOrd>(&mut self, max: T) -> Result<T, FileError> {
        Some(self.number()?).filter(|number| *number <= max).ok_or(OUT_OF_RANGE)
    }

    /// An index into something of the length `len`.
    pub fn index(&mut self, len: usize) -> Result<usize, FileError> {
        self.up_to(len.checked_sub(1).ok_or(OUT_OF_RANGE)?)
    }

    /// One of `choices`, by its index.
    pub fn choice<T: Copy>(&mut self, choices: &[T]) -> Result<T, FileError> {
        Ok(choices[self.index(choices.len())?])
    }

    pub fn flag(&mut self) -> Result<bool, FileError> {
        self.choice(&[false, true])
    }

    pub fn signed(&mut self) -> Result<i128, FileError> {
        let sign = if self.flag()? { -1 } else { 1 };
        Ok(sign * i128::from(self.number::<u64>()?))
    }

    #[inline]
    pub fn difference(&mut self, from: u64) -> Result<u64, FileError> {
        let zigzag: u64 = self.number()?;
        Ok(from.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg()))
    }

    /// A function that says whether a bit of the mask is set.
    #[inline]
    pub fn mask(&mut self, len: usize) -> Result<impl Fn(usize) -> bool + use<'b>, FileError> {
        let bytes = self.bytes(len.div_ceil(8))?;
        Ok(move |index: usize| bytes[index / 8] >> (index % 8) & 1 == 1)
    }

    pub fn float(&mut self) -> Result<f64, FileError> {
        let bytes = self.bytes(size_of::<f64>())?;
        Ok(f64::from_le_bytes(std::array::from_fn(|index| bytes[index])))
    }

    pub fn text(&mut self) -> Result<&'b str, FileError> {
        let len = self.number()?;
        str::from_utf8(self.bytes(len)?).map_err(|_| FileError::Corrupted("a string is not UTF-8"))
    }

    pub fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, FileError>) -> Result<Option<T>, FileError> {
        if self.flag()? { read(self).map(Some) } else { Ok(None) }
    }

    /// A list of at most `max` items. Memory grows with the items that are read, and not with the count that is claimed.
    pub fn list<T, E: From<FileError>>(
        &mut self,
        max: usize,
        mut read: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let mut items = Vec::new();
        for _ in 0..self.up_to(max)? {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Fails if anything is left.
    pub fn finish(&self) -> Result<(), FileError> {
        if self.0.is_empty() { Ok(()) } else { Err(FileError::Corrupted("a chunk goes on after its contents")) }
    }
}
