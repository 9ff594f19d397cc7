use geo_math::{Rect, glam::DVec2};
use smallvec::SmallVec;

/// A closed outline in a [`Region`]. The winding numbers of one ring's contours add up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contour {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) part: u32,
    /// The index of the ring in its part.
    pub(crate) ring: u32,
}

/// Polygons in the plane, in order of part and ring.
#[derive(Debug, Default)]
pub(crate) struct Region {
    pub(crate) points: Vec<DVec2>,
    pub(crate) contours: Vec<Contour>,
}

pub(crate) type Group = SmallVec<Contour, 2>;

impl Region {
    pub(crate) fn clear(&mut self) {
        self.points.clear();
        self.contours.clear();
    }

    /// Adds `outline` without its repeated points, unless fewer than three remain.
    #[inline]
    pub(crate) fn push(&mut self, outline: impl Iterator<Item = DVec2>, part: u32, ring: u32) {
        let start = self.points.len();
        self.points.extend(outline);
        let points = &mut self.points[start..];
        let mut count = points.len().min(1);
        for index in 1..points.len() {
            let point = points[index];
            points[count] = point;
            count += usize::from(point != points[count - 1]);
        }
        count -= usize::from(count > 1 && points[0] == points[count - 1]);
        if count < 3 {
            return self.points.truncate(start);
        }
        self.points.truncate(start + count);
        self.contours.push(Contour {
            start: start as u32,
            end: (start + count) as u32,
            part,
            ring,
        });
    }

    #[inline]
    pub(crate) fn points_of(&self, contour: &Contour) -> &[DVec2] {
        &self.points[contour.start as usize..contour.end as usize]
    }

    pub(crate) fn bounds_of(&self, contours: &[Contour]) -> Rect {
        Rect::from_points(contours.iter().flat_map(|contour| self.points_of(contour)).copied())
    }

    /// Returns disjoint groups of contours: one for each isolated part, and one for all other
    /// parts.
    pub(crate) fn independent_groups(&self) -> SmallVec<Group, 1> {
        let parts: SmallVec<&[Contour], 4> =
            self.contours.chunk_by(|a, b| a.part == b.part).collect();
        if parts.len() <= 1 {
            return [Group::from(&self.contours[..])].into();
        }
        let mut boxes: Vec<_> =
            parts.iter().map(|part| self.bounds_of(part)).zip(0usize..).collect();
        boxes.sort_unstable_by(|a, b| a.0.min.x.total_cmp(&b.0.min.x));
        let mut overlaps = vec![false; parts.len()];
        // A tall column of parts would take quadratic time, so beyond a budget all form one group.
        let mut budget = 256 * parts.len();
        for (rank, &(bounds, part)) in boxes.iter().enumerate() {
            let candidates =
                boxes[rank + 1..].iter().take_while(|other| other.0.min.x < bounds.max.x);
            for &(other_bounds, other) in candidates {
                if other_bounds.min.y < bounds.max.y && bounds.min.y < other_bounds.max.y {
                    (overlaps[part], overlaps[other]) = (true, true);
                }
                budget = budget.saturating_sub(1);
            }
            if budget == 0 {
                return [Group::from(&self.contours[..])].into();
            }
        }
        let (mut groups, mut overlapping) = (SmallVec::new(), Group::new());
        for (part, overlaps) in parts.into_iter().zip(overlaps) {
            match overlaps {
                true => overlapping.extend(part),
                false => groups.push(Group::from(part)),
            }
        }
        groups.push(overlapping);
        groups
    }
}
