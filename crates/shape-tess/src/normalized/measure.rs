//! Lengths and areas along a shape's own path.

use geo_math::{Ellipsoid, Location, Meters, glam::DVec2};
use path_interp::{Geodesy, PathType, unwrap_longitude};

use super::{Component, NormalizedView, PlanarGeometry, flatten::Chain, radial::Radial};
use crate::{
    Dimension, FillRule,
    triangulate::{Crossings, Region, doubled_area},
};

/// The number of geodesic chords that approximate each edge of a radial shape for measurement.
const CHORD_COUNT: usize = 16;

impl NormalizedView<'_> {
    pub(crate) fn length(&self) -> Meters {
        let earth = Geodesy::wgs84();
        let length = |chain: &[DVec2]| -> f64 {
            chain.windows(2).map(|ends| earth.edge_length(self.path, ends[0], ends[1]).0).sum()
        };
        Meters(match &self.radial {
            Some(radial) => self.extrapolate(radial, length),
            None => self
                .components
                .iter()
                .fold(0.0, |sum, component| sum + length(&self.knots[component.knots.clone()])),
        })
    }

    pub(crate) fn area(&self) -> f64 {
        let earth = Geodesy::wgs84();
        if self.kind() != Dimension::Area {
            return 0.0;
        } else if let Some(radial) = &self.radial {
            return self.extrapolate(radial, |chain| {
                earth.ring_area(self.path, chain, self.components[0].north)
            });
        }
        let exact = self.combine_ring_areas(|component| {
            earth.ring_area(self.path, &self.knots[component.knots.clone()], component.north)
        });
        if self.is_one_simple_ring() {
            return exact;
        }
        // Crossing or overlapping rings count some area twice, or not at all. The correction is
        // computed on straight edges, which the overlay can resolve.
        let tolerance = match self.path {
            PathType::Linear => 0.0,
            _ => (self.bounds.size().max_element() * 1e-7).max(super::MIN_TOLERANCE),
        };
        let mut chain = Chain::default();
        let counted = self.combine_ring_areas(|component| {
            self.flatten_component(component, tolerance, None, &mut chain);
            earth.ring_area(PathType::Linear, &chain.points, component.north)
        });
        let PlanarGeometry::Polygons(polygons) = self.polygons(tolerance) else { return exact };
        let ring_area = |ring: &Vec<[f64; 2]>| {
            earth.ring_area(
                PathType::Linear,
                &ring.iter().map(|&point| point.into()).collect::<Vec<_>>(),
                0,
            )
        };
        let filled: f64 = polygons.iter().flatten().map(ring_area).sum();
        match (filled - counted).abs() <= 1e-8 * filled {
            true => exact,
            false => (exact + filled - counted).max(0.0),
        }
    }

    /// Returns the approximate area in square degrees.
    pub(crate) fn planar_area(&self) -> f64 {
        let size = self.bounds.size();
        match &self.radial {
            _ if self.kind() != Dimension::Area || self.bounds.is_empty() => 0.0,
            _ if size.x >= 360.0 => size.element_product(),
            Some(radial) => {
                let lat = Location::clamped(0.0, self.bounds.center().y).lat();
                radial.planar_area() / Ellipsoid::WGS84.meters_per_degree(lat).element_product()
            }
            None => {
                self.combine_ring_areas(|component| {
                    doubled_area(&self.knots[component.knots.clone()])
                }) / 2.0
            }
        }
    }

    /// Combines the signed areas of the rings by the fill rule, assuming that no rings cross.
    fn combine_ring_areas(&self, mut area: impl FnMut(&Component) -> f64) -> f64 {
        self.parts().fold(0.0, |sum, part| {
            let mut areas = part.iter().map(&mut area);
            sum + match self.fill {
                FillRule::NonZero => areas.sum::<f64>().abs(),
                _ => {
                    (areas.next().unwrap_or(0.0).abs() - areas.map(f64::abs).sum::<f64>()).max(0.0)
                }
            }
        })
    }

    fn is_one_simple_ring(&self) -> bool {
        let [component] = &self.components[..] else { return self.components.is_empty() };
        let (mut chain, mut region) = (Chain::default(), Region::default());
        let tolerance =
            if self.sags.is_empty() { 0.0 } else { component.bounds.size().min_element() * 1e-4 };
        self.flatten_component(component, tolerance.max(super::MIN_TOLERANCE), None, &mut chain);
        region.push(chain.points.into_iter(), 0, 0);
        component.bounds.size().x < 360.0
            && Crossings::default().is_simple(&region.points, &[region.points.len() as u32])
    }

    /// Applies Richardson extrapolation to `measure` of two geodesic polygons. Its error is
    /// quadratic.
    fn extrapolate(&self, radial: &Radial, measure: impl Fn(&[DVec2]) -> f64) -> f64 {
        let fine = self.chords(radial, 4 * CHORD_COUNT);
        let coarse: Vec<_> = fine.iter().copied().step_by(2).collect();
        (4.0 * measure(&fine) - measure(&coarse)) / 3.0
    }

    /// Returns the knots of a radial shape, with each edge divided into `steps` chords.
    fn chords(&self, radial: &Radial, steps: usize) -> Vec<DVec2> {
        let mut chain = vec![self.knots[0]];
        for (edge, ends) in self.knots.windows(2).enumerate() {
            let span = radial.span(edge, ends[0], ends[1]);
            chain.extend((1..steps).map(|step| {
                let point =
                    radial.point(span.start + (span.end - span.start) * step as f64 / steps as f64);
                point.with_x(unwrap_longitude(point.x, ends[0].x))
            }));
            chain.push(ends[1]);
        }
        chain
    }

    /// Returns the distance in metres from the start of a component to `parameter`.
    pub(super) fn distance_to(&self, parameter: f64) -> f64 {
        let earth = Geodesy::wgs84();
        let accumulate = |chain: &[DVec2], distances: &mut Vec<f64>| {
            let mut sum = 0.0;
            distances.push(sum);
            distances.extend(chain.windows(2).map(|ends| {
                sum += earth.edge_length(self.path, ends[0], ends[1]).0;
                sum
            }));
        };
        let distances = self.distances.get_or_init(|| {
            let mut distances = Vec::new();
            match &self.radial {
                Some(radial) => accumulate(&self.chords(radial, CHORD_COUNT), &mut distances),
                None => self.components.iter().for_each(|component| {
                    accumulate(&self.knots[component.knots.clone()], &mut distances)
                }),
            }
            distances
        });
        let parameter =
            if self.radial.is_some() { parameter * CHORD_COUNT as f64 } else { parameter };
        let (index, fraction) = (parameter as usize, parameter.fract());
        distances[index]
            + match self.path {
                _ if fraction == 0.0 => 0.0,
                PathType::Linear => {
                    let (from, to) = (self.knots[index], self.knots[index + 1]);
                    earth.edge_length(self.path, from, from + (to - from) * fraction).0
                }
                _ => (distances[index + 1] - distances[index]) * fraction,
            }
    }
}
