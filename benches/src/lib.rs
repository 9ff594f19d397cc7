//! Helpers shared by the benchmarks. Run them with `cargo xtask bench`.

// Only the benchmarks use these peers, but a dev-dependency cannot be optional.
#[cfg(feature = "scene-graph")]
use bevy_transform as _;
#[cfg(feature = "path-interp")]
use geo as _;
#[cfg(feature = "geo-math")]
use map_3d as _;
#[cfg(feature = "vector-io")]
use {geojson as _, geozero as _};

/// Returns a Criterion configuration that runs a stage in seconds. Its command line overrides this.
#[cfg(feature = "criterion")]
pub fn criterion() -> criterion::Criterion {
    use std::time::Duration;
    criterion::Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args()
}

/// Returns a generator of pseudorandom numbers in `0.0..1.0`, with a fixed seed.
pub fn random_numbers() -> impl FnMut() -> f64 {
    let mut state: u64 = 1;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 11) as f64 / (1u64 << 53) as f64
    }
}
