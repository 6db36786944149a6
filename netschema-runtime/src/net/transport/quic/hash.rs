//! The hash by which a client pins a server's certificate.

use std::fmt;
use std::str::FromStr;

use ring::digest::{SHA256, digest};

use super::QuicError;

/// The SHA-256 of a certificate. It is not secret, but it must reach clients through a channel that they trust.
///
/// It prints as 64 hexadecimal digits. Parsing accepts either case, and skips colons and white space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CertificateHash([u8; 32]);

impl CertificateHash {
    pub(super) fn of(certificate: &[u8]) -> Self {
        let mut hash = [0; 32];
        hash.copy_from_slice(digest(&SHA256, certificate).as_ref());
        Self(hash)
    }
}

impl From<[u8; 32]> for CertificateHash {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl From<CertificateHash> for [u8; 32] {
    fn from(hash: CertificateHash) -> Self {
        hash.0
    }
}

impl fmt::Display for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CertificateHash({self})")
    }
}

impl FromStr for CertificateHash {
    type Err = QuicError;

    fn from_str(text: &str) -> Result<Self, QuicError> {
        let digits = text.chars().filter(|&c| !matches!(c, ':' | '\u{feff}') && !c.is_whitespace());
        let digits: Option<Vec<u32>> = digits.map(|c| c.to_digit(16)).collect();
        let digits = digits.filter(|digits| digits.len() == 64).ok_or_else(|| QuicError::Hash(text.to_owned()))?;
        Ok(Self(std::array::from_fn(|i| (digits[2 * i] << 4 | digits[2 * i + 1]) as u8)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn it_is_sha256_in_hexadecimal() {
        let hash = CertificateHash::of(b"abc");
        assert_eq!(hash.to_string(), ABC);
        assert_eq!(ABC.parse().ok(), Some(hash));
        let as_openssl_prints_it = <[u8; 32]>::from(hash).map(|byte| format!("{byte:02X}")).join(":") + "\r\n";
        assert_eq!(as_openssl_prints_it.parse().ok(), Some(hash));
    }

    #[test]
    fn other_text_is_an_error() {
        for text in ["", &ABC[1..], &format!("{ABC}0"), &ABC.replace('b', "é"), &ABC.replace('b', "+")] {
            assert!(matches!(text.parse::<CertificateHash>(), Err(QuicError::Hash(_))), "{text}");
        }
    }
}
