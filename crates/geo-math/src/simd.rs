//! Branch-free elementary functions on SIMD vectors of `f64`, for batch kernels.
//!
//! Each is accurate to a few ULP. Call them inside [`fearless_simd::dispatch`], which selects the
//! instruction set at run time.

pub use fearless_simd;
use fearless_simd::prelude::*;

/// Returns the first `N` Taylor coefficients of the cosine (`first` = 0) or the sine (`first` = 1).
const fn factorial_series<const N: usize>(first: usize) -> [f64; N] {
    let mut terms = [1.0; N];
    let mut i = 1;
    while i < N {
        let order = (first + 2 * i) as f64;
        terms[i] = -terms[i - 1] / (order * (order - 1.0));
        i += 1;
    }
    terms
}

/// The reciprocals of the odd numbers.
const ODD_SERIES: [f64; 11] = {
    let mut terms = [1.0; 11];
    let mut i = 1;
    while i < terms.len() {
        terms[i] = 1.0 / (2 * i + 1) as f64;
        i += 1;
    }
    terms
};

#[inline(always)]
fn evaluate_polynomial<S: Simd, const N: usize>(simd: S, x: S::f64s, terms: [f64; N]) -> S::f64s {
    let mut sum = S::f64s::splat(simd, terms[N - 1]);
    for i in (0..N - 1).rev() {
        sum = sum.mul_add(x, terms[i]);
    }
    sum
}

/// Returns the sine and the cosine of `degrees`. Exact at multiples of 90.
#[inline(always)]
pub fn sin_cos_degrees<S: Simd>(simd: S, degrees: S::f64s) -> (S::f64s, S::f64s) {
    let quarter_turns = (degrees * (1.0 / 90.0)).round_ties_even();
    let reduced = quarter_turns.mul_add(-90.0, degrees) * 1f64.to_radians();
    let square = reduced * reduced;
    let sin = reduced * evaluate_polynomial(simd, square, const { factorial_series::<8>(1) });
    let cos = evaluate_polynomial(simd, square, const { factorial_series::<9>(0) });
    // The quadrant ranges from -2 to 2; both ends mean 180 degrees.
    let quadrant = (quarter_turns * 0.25).round_ties_even().mul_add(-4.0, quarter_turns);
    let is_odd = quadrant.abs().simd_eq(1.0);
    let sign = is_odd.select(quadrant, -quadrant.abs() + 1.0);
    (is_odd.select(cos, sin) * sign, is_odd.select(-sin, cos) * sign)
}

/// Returns the four-quadrant arctangent of `y / x` in degrees, from -180 to 180.
#[inline(always)]
pub fn atan2_degrees<S: Simd>(simd: S, y: S::f64s, x: S::f64s) -> S::f64s {
    const TAN_11: f64 = 0.198_912_367_379_658;
    const TAN_22: f64 = std::f64::consts::SQRT_2 - 1.0;
    const TAN_34: f64 = 0.668_178_637_919_299;
    let (small, large) = (y.abs().min(x.abs()), y.abs().max(x.abs()).max(f64::MIN_POSITIVE));
    // Range reduction to the nearest of 0, 22.5 and 45 degrees keeps the series short.
    let (is_near_22, is_near_45) = (small.simd_gt(large * TAN_11), small.simd_gt(large * TAN_34));
    let zero = S::f64s::splat(simd, 0.0);
    let slope = is_near_45.select(zero + 1.0, is_near_22.select(zero + TAN_22, zero));
    let base = is_near_45.select(zero + 45.0, is_near_22.select(zero + 22.5, zero));
    let reduced = (-slope).mul_add(large, small) / slope.mul_add(small, large);
    let series = reduced * evaluate_polynomial(simd, -reduced * reduced, ODD_SERIES);
    let angle = series.mul_add(1f64.to_degrees(), base);
    let angle = y.abs().simd_gt(x.abs()).select(-angle + 90.0, angle);
    x.simd_lt(0.0).select(-angle + 180.0, angle).copysign(y)
}

/// Returns the inverse hyperbolic tangent of `y / x`. Requires `x > |y|`.
#[inline(always)]
pub fn atanh_of_ratio<S: Simd>(simd: S, y: S::f64s, x: S::f64s) -> S::f64s {
    const EXPONENT_MASK: u64 = 0x7ff << 52;
    const TWO_POW_52: f64 = (1u64 << 52) as f64;
    let (numerator, denominator) = ((x + y).max(x * 1e-17), (x - y).max(x * 1e-17));
    // The result is `ln(numerator / denominator) / 2`, so factor out the nearest power of two.
    let bits = (numerator / denominator * std::f64::consts::SQRT_2).to_bits() & EXPONENT_MASK;
    let power = S::f64s::from_bits(bits);
    let exponent = S::f64s::from_bits((bits >> 52) | TWO_POW_52.to_bits()) - (TWO_POW_52 + 1023.0);
    let is_near_one = power.simd_eq(1.0);
    let reduced = is_near_one.select(y, numerator - power * denominator)
        / is_near_one.select(x, numerator + power * denominator);
    let series = reduced * evaluate_polynomial(simd, reduced * reduced, ODD_SERIES);
    exponent.mul_add(std::f64::consts::LN_2 / 2.0, series)
}
