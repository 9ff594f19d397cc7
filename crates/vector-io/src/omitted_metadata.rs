//! Counts the metadata that a reader skips and that does not affect how features are drawn.

use std::{collections::BTreeMap, fmt};

/// Kinds past this many are counted together, so that the warning stays short.
const MAX_KIND_COUNT: usize = 16;

/// Skipped metadata, by kind. It is reported when the dataset is written, which is when it is lost.
#[derive(Clone, Debug, Default)]
pub(crate) struct OmittedMetadata {
    counts: BTreeMap<String, usize>,
    other_count: usize,
}

impl OmittedMetadata {
    /// Counts one skipped item of `kind`.
    pub(crate) fn add(&mut self, kind: impl fmt::Display) {
        let kind = kind.to_string();
        if self.counts.len() < MAX_KIND_COUNT || self.counts.contains_key(&kind) {
            *self.counts.entry(kind).or_default() += 1;
        } else {
            self.other_count += 1;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }
}

/// Writes each kind with its count, such as `<LookAt> (3), <Region> (1)`.
impl fmt::Display for OmittedMetadata {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.counts.iter().map(|(kind, count)| format!("{kind} ({count})"));
        let others = (self.other_count > 0).then(|| format!("others ({})", self.other_count));
        formatter.write_str(&Vec::from_iter(kinds.chain(others)).join(", "))
    }
}
