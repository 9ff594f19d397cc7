//! Decimal numbers with more digits than an `f64` holds.

use std::fmt;

/// Every decimal with this many significant digits survives a round trip through `f64`.
const EXACT_DIGIT_COUNT: usize = 15;
/// Programs print an `f64` with up to this many significant digits.
const PRINTED_DIGIT_COUNT: usize = 17;
/// Below this magnitude an `f64` resolves 4 decimal places, so that 16 or 17 significant digits
/// come from a printed `f64` and not from an identifier or an amount of money.
const MAX_PRINTED_MAGNITUDE: f64 = 1e12;
/// The longest exact decimal expansion of an `f64`.
const MAX_F64_DIGIT_COUNT: usize = 767;
/// Numbers with more zeros than this are displayed with an exponent.
const MAX_PADDING_ZEROS: i64 = 38;

/// Returns whether the decimal `text` may have digits that `nearest`, its `f64`, lacks.
pub(crate) fn exceeds_f64(text: &[u8], nearest: f64) -> bool {
    let mantissa = text.split(|byte| byte.eq_ignore_ascii_case(&b'e')).next().unwrap_or_default();
    let is_nonzero_digit = |byte: &u8| matches!(byte, b'1'..=b'9');
    let Some(first) = mantissa.iter().position(is_nonzero_digit) else { return false };
    let last = mantissa.iter().rposition(is_nonzero_digit).unwrap_or(first);
    let digit_count = mantissa[first..=last].iter().filter(|byte| byte.is_ascii_digit()).count();
    let max_digit_count = match nearest.abs() < MAX_PRINTED_MAGNITUDE {
        true => PRINTED_DIGIT_COUNT,
        false => EXACT_DIGIT_COUNT,
    };
    digit_count > max_digit_count || !nearest.is_normal()
}

/// The number `digits × 10^exponent`, of any precision.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ExactDecimal {
    is_negative: bool,
    /// Has no leading or trailing zeros, so it is empty for zero.
    digits: String,
    exponent: i64,
}

impl ExactDecimal {
    /// Parses decimal or scientific notation. Returns `None` for other text, such as `NaN`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let unsigned = text.trim_prefix(['-', '+']);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let padded = [whole, fraction].concat();
        if padded.is_empty() || !padded.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = padded.trim_end_matches('0');
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + whole.len() as i64;
        Some(Self {
            is_negative: text.starts_with('-'),
            exponent: if digits.is_empty() { 0 } else { exponent - digits.len() as i64 },
            digits: digits.trim_start_matches('0').to_owned(),
        })
    }

    /// Returns whether printing `number` with enough digits gives this value.
    #[cfg_attr(not(feature = "geoarrow"), expect(dead_code))]
    pub(crate) fn is_printed_form_of(&self, number: f64) -> bool {
        let precision = self.digits.len().clamp(1, MAX_F64_DIGIT_COUNT) - 1;
        Self::parse(&format!("{number:.precision$e}")).as_ref() == Some(self)
    }

    /// Returns the number of digits after the decimal point.
    #[cfg_attr(not(feature = "geoarrow"), expect(dead_code))]
    pub(crate) fn get_scale(&self) -> i64 {
        (-self.exponent).max(0)
    }

    /// Returns the value times `10^scale`, or `None` if that is not an `i128`.
    #[cfg_attr(not(feature = "geoarrow"), expect(dead_code))]
    pub(crate) fn to_scaled_integer(&self, scale: i64) -> Option<i128> {
        let digits: i128 = if self.digits.is_empty() { 0 } else { self.digits.parse().ok()? };
        let factor = 10i128.checked_pow((self.exponent + scale).try_into().ok()?)?;
        digits.checked_mul(if self.is_negative { -factor } else { factor })
    }
}

/// Writes a JSON number that has a decimal point or an exponent.
impl fmt::Display for ExactDecimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { is_negative, digits, exponent } = self;
        let sign = if *is_negative { "-" } else { "" };
        let width = exponent.unsigned_abs() as usize;
        if exponent.abs() > MAX_PADDING_ZEROS {
            write!(formatter, "{sign}{digits}e{exponent}")
        } else if *exponent >= 0 {
            write!(formatter, "{sign}{digits:0>1}{:0<width$}.0", "")
        } else {
            let (whole, fraction) = digits.split_at(digits.len().saturating_sub(width));
            write!(formatter, "{sign}{whole:0>1}.{fraction:0>width$}")
        }
    }
}
