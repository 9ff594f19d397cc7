//! Strokes outlines in short sections, each in the azimuthal equidistant projection about its first
//! vertex, so that the width is also correct at the poles. Round caps connect the sections.

use geo_math::glam::{DMat2, DVec2};
use geo_math::{Angle, Ellipsoid, Location, Meters};
use path_interp::{Geodesy, PathType};

use super::{GlobeMeshError, GlobeMeshOptions, subdivide::Subdivider};
use crate::normalized::{NormalizedShape, Outline};
use crate::{Cap, Dimension, Join, Shape, StrokeMesh, Stroker};

/// The distance from its first vertex at which a section ends, in grid steps.
const SECTION_RADIUS: f64 = 2.0;

/// Appends the stroke of `shape` to `indices`, if `options` has a stroke width.
pub(super) fn append_stroke(
    shape: &Shape,
    normalized: &NormalizedShape,
    options: &GlobeMeshOptions,
    subdivider: &mut Subdivider,
    indices: &mut Vec<u32>,
) -> Result<(), GlobeMeshError> {
    let Some(Meters(width)) = options.stroke_width else { return Ok(()) };
    let (earth, step) = (Geodesy::wgs84(), options.grid_step().degrees());
    let step_in_meters = step.to_radians() * Ellipsoid::WGS84.equatorial_radius().0;
    // The origin maps to the centre of a grid cell, so that small strokes are not split.
    let center = DVec2::splat(step_in_meters / 2.0);
    let half_width = width / 2.0;
    let stroker = Stroker::new(
        |_| DMat2::IDENTITY,
        half_width,
        half_width / options.tolerance.0,
        Join::Round,
    );
    let mut mesh = StrokeMesh::default();
    let mut append_section = |origin: Location, offsets: &[DVec2]| {
        mesh.clear();
        stroker.stroke_line(offsets, Some([Cap::Round; 2]), &mut mesh);
        let unproject = |point: DVec2| {
            let offset = point - center;
            let azimuth = Angle::from_radians(offset.x.atan2(offset.y));
            let distance = Meters(offset.length());
            earth.destination(PathType::Geodesic, origin, azimuth, distance).unwrap_or(origin)
        };
        let triangles = mesh.triangles().map(|triangle| triangle.map(|offset| offset + center));
        subdivider.append_triangles(triangles, step_in_meters, &unproject, indices)
    };
    let to_location = |degrees: DVec2| Location::clamped(degrees.x, degrees.y);
    if normalized.kind() == Dimension::Points {
        let mut points = shape.view().coordinates.iter();
        return points
            .try_for_each(|&point| append_section(to_location(point.into()), &[DVec2::ZERO]));
    }
    let mut outline = Outline::default();
    normalized.view().outline(options.outline_tolerance(), None, false, &mut outline);
    for border in &outline.borders {
        let points = &outline.points[border.points.clone()];
        let (mut origin, mut offsets) = (to_location(points[0]), vec![DVec2::ZERO]);
        for location in densify_polyline(points, step).map(to_location) {
            let (east, north) = earth.azimuth(PathType::Geodesic, origin, location).sin_cos();
            let distance = earth.distance(PathType::Geodesic, origin, location).0;
            let offset = DVec2::new(east, north) * distance;
            if offsets.last() != Some(&offset) {
                offsets.push(offset);
            }
            if distance > SECTION_RADIUS * step_in_meters {
                append_section(origin, &offsets)?;
                offsets.truncate(1);
                origin = location;
            }
        }
        if offsets.len() > 1 {
            append_section(origin, &offsets)?;
        }
    }
    Ok(())
}

/// Returns the vertices of a linear polyline after its first, at most `step` apart on each axis.
fn densify_polyline(points: &[DVec2], step: f64) -> impl Iterator<Item = DVec2> {
    points.array_windows().flat_map(move |&[start, end]| {
        let count = ((end - start).abs().max_element() / step).ceil();
        (1..=count as u64).map(move |index| start.lerp(end, index as f64 / count))
    })
}
