//! Reverses a TIFF predictor and converts samples to native byte order.

/// The predictor and byte order with which the samples of a row are stored.
#[derive(Clone, Copy)]
pub(super) struct Predictor {
    pub(super) method: usize,
    pub(super) is_big_endian: bool,
    /// The size of one sample in bytes.
    pub(super) sample_bytes: usize,
    pub(super) bands: usize,
}

impl Predictor {
    /// Decodes `rows` in place to samples in native byte order.
    pub(super) fn decode_rows(self, rows: &mut [u8], row_bytes: usize) {
        let needs_byte_swap =
            (self.is_big_endian || self.method == 3) != cfg!(target_endian = "big");
        let mut planes = Vec::new();
        for row in rows.chunks_exact_mut(row_bytes) {
            if self.method == 3 {
                // The floating-point predictor stores byte differences, with the most significant
                // bytes in the first plane.
                accumulate::<1>(row, self.bands);
                row.clone_into(&mut planes);
                for (byte, plane) in planes.chunks_exact(row_bytes / self.sample_bytes).enumerate()
                {
                    row[byte..]
                        .iter_mut()
                        .step_by(self.sample_bytes)
                        .zip(plane)
                        .for_each(|(to, from)| *to = *from);
                }
            }
            match self.sample_bytes {
                1 => self.decode_row::<1>(row, false),
                2 => self.decode_row::<2>(row, needs_byte_swap),
                4 => self.decode_row::<4>(row, needs_byte_swap),
                _ => self.decode_row::<8>(row, needs_byte_swap),
            }
        }
    }

    fn decode_row<const N: usize>(self, row: &mut [u8], needs_byte_swap: bool) {
        if needs_byte_swap {
            row.as_chunks_mut::<N>().0.iter_mut().for_each(|sample| sample.reverse());
        }
        if self.method == 2 {
            accumulate::<N>(row, self.bands);
        }
    }
}

/// Adds to each `N`-byte sample of `row` the sample that is `stride` samples before it.
fn accumulate<const N: usize>(row: &mut [u8], stride: usize) {
    let low = if cfg!(target_endian = "big") { 8 - N } else { 0 };
    let samples = row.as_chunks_mut::<N>().0;
    for band in 0..stride.min(samples.len()) {
        let mut sum = 0u64;
        for sample in samples[band..].iter_mut().step_by(stride) {
            let mut wide = [0; 8];
            wide[low..][..N].copy_from_slice(sample);
            sum = sum.wrapping_add(u64::from_ne_bytes(wide));
            sample.copy_from_slice(&sum.to_ne_bytes()[low..][..N]);
        }
    }
}
