//! Parses decimal numbers, with a fast path for typical coordinates.

const POWERS_OF_TEN: [u64; 19] = {
    let (mut powers, mut exponent) = ([1; 19], 1);
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Parses the number at the start of `text`. Returns the nearest `f64` and the length in bytes.
#[inline(always)]
pub(crate) fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    parse_fast(text).or_else(|| parse_general(text))
}

#[inline(never)]
fn parse_general(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(text).ok()
}

/// Parses a number with no exponent whose digits fit in 53 bits. Returns `None` for other numbers,
/// and near the end of `text`.
#[inline(always)]
fn parse_fast(text: &[u8]) -> Option<(f64, usize)> {
    let is_negative = *text.first()? == b'-';
    let digits_start = usize::from(is_negative);
    let (mut offset, mut digits) = (digits_start, 0u64);
    while let digit @ 0..10 = text.get(offset)?.wrapping_sub(b'0') {
        digits = digits.wrapping_mul(10).wrapping_add(u64::from(digit));
        offset += 1;
    }
    let point_offset = offset;
    if text[offset] == b'.' {
        offset += 1;
        loop {
            let (value, count) = parse_leading_digits(*text[offset..].first_chunk()?);
            digits = digits.wrapping_mul(POWERS_OF_TEN[count]).wrapping_add(value);
            offset += count;
            if count < 8 {
                break;
            }
        }
    }
    if point_offset == digits_start
        || offset - digits_start >= 20
        || digits >= 1 << 53
        || text.get(offset)? | 32 == b'e'
    {
        return None;
    }
    // Both operands are exact, so the one division rounds correctly.
    let magnitude = digits as i64 as f64
        / POWERS_OF_TEN[(offset - point_offset).saturating_sub(1)] as i64 as f64;
    Some((if is_negative { -magnitude } else { magnitude }, offset))
}

/// Returns the value and the count of the leading digits of `bytes`. Fractions vary in length, so
/// all eight bytes are processed at once to avoid branch mispredictions.
#[inline(always)]
fn parse_leading_digits(bytes: [u8; 8]) -> (u64, usize) {
    const BYTE_BROADCAST: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(bytes) ^ (0x30 * BYTE_BROADCAST);
    let non_digit_mask =
        (values.wrapping_add(0x76 * BYTE_BROADCAST) | values) & (0x80 * BYTE_BROADCAST);
    let count = non_digit_mask.trailing_zeros() / 8;
    let singles = values.unbounded_shl(64 - 8 * count);
    let pairs = singles.wrapping_mul(10).wrapping_add(singles >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    (quads.wrapping_mul(10_000).wrapping_add(quads >> 32) & 0xffff_ffff, count as usize)
}
