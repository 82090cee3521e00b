//! Exact numbers. A double would make two 64-bit ids equal, and resume the wrong run.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use crate::base::limits::NUMBER_DIGITS;

/// A number in plain decimal form: no exponent, no needless zeros, no negative zero. Equal numbers
/// therefore have equal text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Number<'a>(Cow<'a, str>);

/// Why text cannot be read as an exact number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberError {
    /// It is not a number as JSON writes them.
    Syntax,
    /// Its plain form has more than [`NUMBER_DIGITS`] digits.
    TooLong,
}

impl<'a> Number<'a> {
    /// Reads JSON's number syntax and no other: `042`, `+1`, `.5` and ` 1` are not numbers.
    pub fn parse(text: &'a str) -> Result<Self, NumberError> {
        let written = Written::split(text).ok_or(NumberError::Syntax)?;
        let is_plain_integer = written.whole.len() + written.sign.len() == text.len();
        if is_plain_integer && text != "-0" && written.whole.len() <= NUMBER_DIGITS {
            return Ok(Self(Cow::Borrowed(text)));
        }
        written.plain().map(|plain| Self(Cow::Owned(plain))).ok_or(NumberError::TooLong)
    }

    /// The plain form, which is what `match` compares.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As [`Number::as_str`], without a copy.
    pub fn into_text(self) -> Cow<'a, str> {
        self.0
    }

    /// The same number, borrowing this one's text.
    pub fn borrowed(&self) -> Number<'_> {
        Number(Cow::Borrowed(&self.0))
    }

    /// The same number, free of the text that it was read from.
    pub fn into_owned(self) -> Number<'static> {
        Number(Cow::Owned(self.0.into_owned()))
    }

    pub(super) fn is_unsafe_integer(&self) -> bool {
        const MAX_SAFE_INTEGER: Number = Number(Cow::Borrowed("9007199254740991"));
        !self.0.contains('.') && self.magnitude() > MAX_SAFE_INTEGER.magnitude()
    }

    fn is_negative(&self) -> bool {
        self.0.starts_with('-')
    }

    /// Sorts as the absolute value does: by the count of whole digits, then digit by digit.
    fn magnitude(&self) -> (usize, &str) {
        let digits = self.0.trim_start_matches('-');
        (digits.find('.').unwrap_or(digits.len()), digits)
    }
}

impl Ord for Number<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.is_negative(), other.is_negative()) {
            (false, false) => self.magnitude().cmp(&other.magnitude()),
            (true, true) => other.magnitude().cmp(&self.magnitude()),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Number<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The parts of a number as it was written.
struct Written<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: &'a str,
    /// Saturated: one too large for an `i32` is far past the digit limit either way.
    exponent: i64,
}

impl<'a> Written<'a> {
    fn split(text: &'a str) -> Option<Self> {
        let (sign, rest) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
        let (whole, rest) = split_digits(rest)?;
        let (fraction, rest) = rest.strip_prefix('.').map_or(Some(("", rest)), split_digits)?;
        let exponent = if rest.is_empty() { 0 } else { parse_exponent(rest)? };
        let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
        (!has_leading_zero).then_some(Self { sign, whole, fraction, exponent })
    }

    /// `None` past the digit limit, which is checked before any zero is written out.
    fn plain(&self) -> Option<String> {
        let all_digits = [self.whole, self.fraction].concat();
        let from_first_nonzero = all_digits.trim_start_matches('0');
        let digits = from_first_nonzero.trim_end_matches('0');
        if digits.is_empty() {
            return Some("0".to_owned());
        }
        // How many places into `digits` the decimal point falls.
        let point = from_first_nonzero.len() as i64 - self.fraction.len() as i64 + self.exponent;
        let whole_digits = point.max(1);
        let fraction_digits = (digits.len() as i64 - point).max(0);
        if whole_digits + fraction_digits > NUMBER_DIGITS as i64 {
            return None;
        }
        let (sign, places) = (self.sign, point.unsigned_abs() as usize);
        Some(if point <= 0 {
            [sign, "0.", &"0".repeat(places), digits].concat()
        } else if fraction_digits == 0 {
            [sign, digits, &"0".repeat(places - digits.len())].concat()
        } else {
            let (whole, fraction) = digits.split_at_checked(places)?;
            [sign, whole, ".", fraction].concat()
        })
    }
}

fn parse_exponent(text: &str) -> Option<i64> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let (digits, rest) = split_digits(signed.strip_prefix(['+', '-']).unwrap_or(signed))?;
    let size = i64::from(digits.parse().unwrap_or(i32::MAX));
    rest.is_empty().then_some(if signed.starts_with('-') { -size } else { size })
}

/// Splits off at least one digit.
fn split_digits(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    text.split_at_checked(length).filter(|_| length > 0)
}
