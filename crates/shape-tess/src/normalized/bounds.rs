use geo_math::{Rect, glam::DVec2};
use smallvec::SmallVec;

use super::{Component, NormalizedShape};
use crate::Dimension;

pub(crate) fn point_bounds(points: &[[f64; 2]]) -> Rect {
    enclose_rects(points.iter().map(|&point| Rect { min: point.into(), max: point.into() }))
}

/// Returns the narrowest box that contains `boxes`. Its minimum longitude is within ±180 degrees.
pub(crate) fn enclose_rects(boxes: impl Iterator<Item = Rect> + Clone) -> Rect {
    let wrap = |rect: Rect| match (-180.0..180.0).contains(&rect.min.x) {
        true => rect,
        false => rect.translated(DVec2::X * -360.0 * ((rect.min.x + 180.0) / 360.0).floor()),
    };
    let mut all = boxes.clone().map(wrap).fold(Rect::EMPTY, Rect::union);
    if all.size().x > 180.0 {
        let mut spans: SmallVec<Rect, 4> = boxes.map(wrap).collect();
        spans.sort_unstable_by(|a, b| a.min.x.total_cmp(&b.min.x));
        // Excludes the widest gap in longitude.
        let (mut covered_east, mut widest_gap) = (all.max.x - 360.0, 0.0);
        (all.min.x, all.max.x) = (-180.0, 180.0);
        let easternmost = spans.iter().map(|span| span.max.x).fold(f64::MIN, f64::max);
        for (index, span) in spans.iter().enumerate() {
            if span.min.x - covered_east > widest_gap {
                widest_gap = span.min.x - covered_east;
                (all.min.x, all.max.x) =
                    (span.min.x, if index == 0 { easternmost } else { covered_east + 360.0 });
            }
            covered_east = covered_east.max(span.max.x);
        }
    }
    (all.min.y, all.max.y) = (all.min.y.max(-90.0), all.max.y.min(90.0));
    all
}

impl NormalizedShape {
    pub(super) fn enclosing_box(&self) -> Rect {
        let mut bounds = enclose_rects(self.components.iter().map(|component| component.bounds));
        if self.kind() != Dimension::Area {
            return bounds;
        }
        let fills = |winding: fn(&Component) -> i32| {
            self.parts().any(|part| self.fill.fills(part.iter().map(winding)))
        };
        for (pole, filled) in [
            (90.0, fills(|component| component.north)),
            (-90.0, fills(|component| component.north - component.turns)),
        ] {
            if filled {
                bounds = Rect::new(-180.0, bounds.min.y.min(pole), 180.0, bounds.max.y.max(pole));
            }
        }
        bounds
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &[Component]> {
        self.components.chunk_by(|a, b| a.part == b.part)
    }
}
