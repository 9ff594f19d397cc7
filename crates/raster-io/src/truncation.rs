//! Detects truncated images, some of which a decoder would pad with grey.

use crate::error::{RasterErrorKind, Result};

/// Checks that `bytes`, if they start as a PNG, JPEG or WebP, also have that format's end.
pub(crate) fn check_complete_image(bytes: &[u8]) -> Result<()> {
    let is_complete = match *bytes {
        [0x89, b'P', b'N', b'G', ..] => bytes.array_windows().rev().any(|name| name == b"IEND"),
        [0xff, 0xd8, 0xff, ..] => has_jpeg_end(bytes),
        [b'R', b'I', b'F', b'F', a, b, c, d, b'W', b'E', b'B', b'P', ..] => {
            bytes.len() as u64 >= u64::from(u32::from_le_bytes([a, b, c, d])) + 7
        }
        _ => true,
    };
    if is_complete { Ok(()) } else { Err(RasterErrorKind::truncated()) }
}

/// Returns `true` if an end-of-image marker follows the first scan of the main image.
fn has_jpeg_end(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    // Skipping the header's segments skips any thumbnail, which has an end marker of its own.
    let mut rest = &bytes[2..];
    while let [0xff, marker @ ..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.array_windows().rev().any(|marker| *marker == [0xff, 0xd9])
}
