//! Builds an `Extrusion`: a cross-section swept along a spine.

use geo_math::Rect;
use geo_math::glam::{DMat3, DQuat, DVec2, DVec3};
use scene_graph::{FaceVertex, Topology};

use crate::error::Result;
use crate::mesh_builder::{BuiltMesh, MeshBuilder, uv};
use crate::reader::{Reader, check_limit};
use crate::syntax::{Element, axis_angle_to_quat};

const SQUARE: [[f64; 2]; 5] = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];

pub(super) fn build(element: &Element, reader: &Reader) -> Result<BuiltMesh> {
    let (section, spine) = (cross_section(element), spine(element));
    let (section_len, ring_count) = (section.len(), spine.len());
    check_limit(
        section_len.saturating_mul(ring_count).saturating_mul(6),
        reader.options.limits.vertices,
        "vertices",
    )?;
    if section_len < 2 || ring_count < 2 {
        return MeshBuilder::new(element, &[], Topology::Triangles).finish(0.0);
    }
    let points = sweep(element, spine);
    // The two ends of a closed section or spine share points, so their normals are smoothed.
    let width = section_len - usize::from(section[0] == section[section_len - 1]);
    let length =
        ring_count - usize::from(points[..section_len] == points[points.len() - section_len..]);
    let section_fractions =
        arc_length_fractions(section.iter().map(|&point| DVec2::from(point).extend(0.0)));
    let spine_fractions = arc_length_fractions(spine.iter().map(|&point| point.into()));
    let corner = |(ring, step): (usize, usize)| FaceVertex {
        uv: uv([section_fractions[step], spine_fractions[ring]]),
        ..FaceVertex::from((ring % length * section_len + step % width) as u32)
    };
    let (mut builder, is_clockwise) =
        (MeshBuilder::new(element, &points, Topology::Triangles), !element.flag("ccw", true));
    let mut push = |face: &mut [FaceVertex]| {
        if is_clockwise {
            face.reverse();
        }
        builder.push(face);
    };
    for (ring, step) in
        (1..ring_count).flat_map(|ring| (1..section_len).map(move |step| (ring, step)))
    {
        let [a, b, c, d] =
            [(ring - 1, step - 1), (ring - 1, step), (ring, step), (ring, step - 1)].map(corner);
        push(&mut [a, b, c]);
        push(&mut [a, c, d]);
    }
    let bounds = Rect::from_points(section.iter().map(|&point| DVec2::from(point)));
    let scale = bounds.size().max_element().max(f64::MIN_POSITIVE).recip();
    let mapping =
        |step: usize| uv(((DVec2::from(section[step]) - bounds.lerp(DVec2::ZERO)) * scale).into());
    let cap = |ring| {
        Vec::from_iter(
            (0..width).map(|step| FaceVertex { uv: mapping(step), ..corner((ring, step)) }),
        )
    };
    if element.flag("beginCap", true) {
        push(&mut Vec::from_iter(cap(0).into_iter().rev()));
    }
    if element.flag("endCap", true) {
        push(&mut cap(ring_count - 1));
    }
    builder.finish(element.number("creaseAngle", 0.0))
}

fn cross_section(element: &Element) -> &[[f64; 2]] {
    element.get("crossSection").map_or(&SQUARE[..], |_| element.tuples("crossSection"))
}

pub(super) fn spine(element: &Element) -> &[[f64; 3]] {
    element.get("spine").map_or(&[[0.0; 3], [0.0, 1.0, 0.0]][..], |_| element.tuples("spine"))
}

/// Returns the points of all cross-sections, in spine order.
pub(super) fn sweep(element: &Element, spine: &[[f64; 3]]) -> Vec<[f64; 3]> {
    if spine.len() < 2 {
        return Vec::new();
    }
    let (section, spine) =
        (cross_section(element), Vec::from_iter(spine.iter().map(|&point| DVec3::from(point))));
    let (scales, orientations) = (element.tuples::<2>("scale"), element.tuples("orientation"));
    let mut points: Vec<[f64; 3]> = Vec::with_capacity(section.len() * spine.len());
    for (ring, frame) in compute_frames(&spine).into_iter().enumerate() {
        let [scale_x, scale_z] = scales.get(ring).or(scales.last()).copied().unwrap_or([1.0; 2]);
        let rotation = axis_angle_to_quat(
            orientations.get(ring).or(orientations.last()).copied().unwrap_or_default(),
        );
        let transform_point = |&[x, z]: &[f64; 2]| {
            (spine[ring] + frame * (rotation * DVec3::new(x * scale_x, 0.0, z * scale_z)))
                .to_array()
        };
        points.extend(section.iter().map(transform_point));
    }
    points
}

/// Returns the cumulative arc length at each point, normalised to the range 0 to 1.
fn arc_length_fractions(points: impl Iterator<Item = DVec3> + Clone) -> Vec<f64> {
    let steps = points.clone().zip(points.skip(1)).map(|(from, to)| from.distance(to));
    let total = steps.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    let sums = steps.scan(0.0, |sum, step| {
        *sum += step;
        Some(*sum / total)
    });
    [0.0].into_iter().chain(sums).collect()
}

/// Returns the coordinate frame of each cross-section. Coincident points share a frame.
fn compute_frames(spine: &[DVec3]) -> Vec<DMat3> {
    let groups = || spine.chunk_by(|a, b| a == b);
    let distinct = distinct_frames(&Vec::from_iter(groups().map(|group| group[0])));
    groups().zip(distinct).flat_map(|(group, frame)| vec![frame; group.len()]).collect()
}

/// Returns frames whose `y` is tangent to `spine` and whose `z` is normal to the plane of the bend.
fn distinct_frames(spine: &[DVec3]) -> Vec<DMat3> {
    let last = spine.len() - 1;
    let is_closed = last > 0 && spine[0] == spine[last];
    let neighbors = |index: usize| match index {
        _ if is_closed && index.is_multiple_of(last) => [spine[last - 1], spine[1]],
        _ => [spine[index.saturating_sub(1)], spine[last.min(index + 1)]],
    };
    let tangent = |index: usize| (neighbors(index)[1] - neighbors(index)[0]).try_normalize();
    let bend = |index: usize| {
        let [before, after] =
            neighbors(index).map(|neighbor| (neighbor - spine[index]).normalize_or_zero());
        Some(after.cross(before)).filter(|bend| bend.length() > 1e-7).map(DVec3::normalize)
    };
    let mut y = (spine[last.min(1)] - spine[0]).normalize_or(DVec3::Y);
    // A collinear spine has a constant frame, even if it reverses direction.
    let Some(mut z) = (0..=last).find_map(bend) else {
        return vec![DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, y)); spine.len()];
    };
    let frame = |index| {
        y = tangent(index).unwrap_or(y);
        z = bend(index).map_or(z, |bend| if bend.dot(z) < 0.0 { -bend } else { bend });
        DMat3::from_cols(y.cross(z), y, z)
    };
    (0..=last).map(frame).collect()
}
