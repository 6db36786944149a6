//! The values of number and string tokens.

use crate::model::Number;

/// Reads a number as Rust does, but without a suffix. The error is a message.
pub(super) fn number(token: &str) -> Result<Number, &'static str> {
    const INVALID: &str = "this is not a number such as `12`, `1_000`, `0xFF`, `0.5` or `1e-3`";
    let (radix, digits) = match token.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, token),
    };
    let digits = digits.replace('_', "");
    if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        return i128::from_str_radix(&digits, radix).map(Number::Int).map_err(|_| "this integer is too large");
    }
    // `1.` would run into the dots of a range.
    let has_bare_point = token.split_once('.').is_some_and(|(_, rest)| !rest.starts_with(|c: char| c.is_ascii_digit()));
    match digits.parse::<f64>() {
        Ok(_) if radix != 10 => Err(INVALID),
        Ok(_) if has_bare_point => Err("a number needs a digit after its point: write `1.0` or `1`, and not `1.`"),
        Ok(float) if float.is_finite() => Ok(Number::Float(float)),
        Ok(_) => Err("this number is too large"),
        Err(_) => Err(INVALID),
    }
}

/// Reads a string, given with its quotes. The error is a message.
pub(super) fn text(token: &str) -> Result<String, &'static str> {
    const INVALID: &str = r#"this string has an escape other than `\\`, `\"`, `\n`, `\r`, `\t`, `\0` and `\u{…}`"#;
    let mut text = String::new();
    let mut rest = &token[1..token.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let (letter, after) = escape.split_at_checked(1).ok_or(INVALID)?;
        rest = after;
        text.push(match letter {
            "\\" => '\\',
            "\"" => '"',
            "'" => '\'',
            "n" => '\n',
            "r" => '\r',
            "t" => '\t',
            "0" => '\0',
            "u" => {
                let digits;
                (digits, rest) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).ok_or(INVALID)?;
                u32::from_str_radix(digits, 16).ok().and_then(char::from_u32).ok_or(INVALID)?
            }
            _ => return Err(INVALID),
        });
    }
    Ok(text + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_in_rust() {
        for (token, value) in [("1_000", 1000), ("0xFF", 255), ("0xe", 14), ("0b101", 5), ("0o17", 15), ("007", 7)] {
            assert_eq!(number(token), Ok(Number::Int(value)));
        }
        for (token, value) in [("0.5", 0.5), ("1e-3", 0.001), ("2.5E+2", 250.0)] {
            assert_eq!(number(token), Ok(Number::Float(value)));
        }
        for token in
            ["1.", "1.e3", "1._5", "0_x10", "0b1e1", "10px", "0x", "0b2", "1e999", "5u8", "1é", &"9".repeat(40)]
        {
            assert!(number(token).is_err(), "{token}");
        }
    }

    #[test]
    fn escapes_read_as_in_rust() {
        assert_eq!(text(r#""a\"\\\n\u{e9}é""#).as_deref(), Ok("a\"\\\néé"));
        for token in [r#""\q""#, r#""\é""#, r#""\u{D800}""#, r#""\u{1""#] {
            assert!(text(token).is_err(), "{token}");
        }
    }
}
