//! Finds the highest level of detail (LOD) that fits the memory budget.

/// The detail factor below which a further reduction saves no memory.
const MIN_DETAIL: f64 = 0.02;
/// The search restarts from full detail when usage falls below this fraction of the usage at which
/// the bias was found.
const RESTART_THRESHOLD: f64 = 0.75;

/// A reduced level of detail: fewer than one texel per pixel.
#[derive(Clone, Copy)]
pub(crate) struct LodBias {
    detail: f64,
    /// The fraction of the budget that was used when `detail` was found.
    budget_fraction: f64,
    /// Whether the bias derives from earlier views, so that a new search could return another
    /// value.
    pub(crate) is_inherited: bool,
}

/// Lowers the detail factor until `measure_budget_fraction` reports that it fits the budget; the
/// last call is for the final factor. Returns `None` at full detail.
///
/// If `previous` is `None`, the search starts at full detail, so the result depends only on the
/// views.
pub(crate) fn find_lod_bias(
    mut previous: Option<LodBias>,
    mut measure_budget_fraction: impl FnMut(f64) -> f64,
) -> Option<LodBias> {
    let mut detail = previous.map_or(1.0, |bias| bias.detail);
    loop {
        let (budget_fraction, unchanged) =
            (measure_budget_fraction(detail), previous.filter(|bias| bias.detail == detail));
        if unchanged.is_some_and(|bias| budget_fraction < RESTART_THRESHOLD * bias.budget_fraction)
        {
            (previous, detail) = (None, 1.0);
        } else if budget_fraction > 1.0 && detail > MIN_DETAIL {
            detail = (detail * budget_fraction.sqrt().recip().min(0.8)).max(MIN_DETAIL);
        } else {
            let (budget_fraction, is_inherited) = (
                unchanged.map_or(budget_fraction, |bias| bias.budget_fraction),
                previous.is_some(),
            );
            return (detail < 1.0).then_some(LodBias { detail, budget_fraction, is_inherited });
        }
    }
}
