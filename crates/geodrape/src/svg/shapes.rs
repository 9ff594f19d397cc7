//! Writes a collection's shapes.

use std::fmt::{self, Write};

use geo_math::Rect;
use geo_math::glam::DVec2;
use rayon::prelude::*;
use shape_tess::{
    Cap, Clipped, Fill, Join, ShapeCollection, ShapeId, Stroke, Style, Width, Window,
};

use super::outline::{MapProjector, Path, rings, runs};
use super::{Number, PaintAttributes, Pair, SvgWriter, draped};

/// The number of shapes that are projected in parallel before being written. It bounds memory.
const BATCH_SIZE: usize = 4096;

/// The output pixels per unit of a style, at one shape.
#[derive(Clone, Copy)]
struct Units {
    pixel: f64,
    meter: f64,
}

impl Units {
    /// Returns the value of `width`, and the pixels per unit of that value.
    fn split(self, width: Width) -> (f64, f64) {
        match width {
            Width::Pixels(pixels) => (pixels, self.pixel),
            Width::Meters(meters) => (meters, self.meter),
        }
    }

    fn of(self, width: Width) -> f64 {
        let (count, unit) = self.split(width);
        (count * unit).max(0.0)
    }
}

/// A shape's paths in image coordinates.
struct ProjectedShape<'a> {
    style: &'a Style,
    center: DVec2,
    units: Units,
    area: Path,
    outline: Path,
    points: Vec<DVec2>,
}

impl<'a> ProjectedShape<'a> {
    fn of(
        shapes: &'a ShapeCollection,
        id: ShapeId,
        projector: &MapProjector,
        windows: &[Window],
        clipped: &mut Clipped,
    ) -> Option<Self> {
        let (style, center) = (shapes.style(id)?, shapes.summary(id)?.center);
        let (mut areas, mut lines, mut points) = (Vec::new(), Vec::new(), Vec::new());
        for window in windows {
            let fill = window.fill.filter(|_| style.fill.is_some());
            shapes.clip(id, &Window { fill, ..*window }, clipped);
            areas.extend(rings(clipped));
            lines.extend(runs(clipped));
            points.extend_from_slice(&clipped.points);
        }
        let units = Units {
            pixel: projector.view.pixel_ratio(),
            meter: projector.pixels_per_meter(center),
        };
        let outline = style
            .stroke
            .as_ref()
            .map(|stroke| projector.path(&lines, 2.0 * units.of(stroke.width)));
        Some(Self {
            style,
            center,
            units,
            area: projector.path(&areas, 0.0),
            outline: outline.unwrap_or_default(),
            points,
        })
    }
}

impl SvgWriter {
    pub(super) fn shapes(
        &mut self,
        shapes: &ShapeCollection,
        projector: &MapProjector,
    ) -> fmt::Result {
        let (windows, mut ids) = (projector.windows(shapes.reach()), Vec::new());
        shapes.query_rect(
            windows.iter().filter_map(|window| window.outline).fold(Rect::EMPTY, Rect::union),
            &mut ids,
        );
        let trace =
            |clipped: &mut _, &id: &_| ProjectedShape::of(shapes, id, projector, &windows, clipped);
        let traced = ids
            .chunks(BATCH_SIZE)
            .flat_map(|some| some.par_iter().map_init(Clipped::default, trace).collect::<Vec<_>>());
        for ProjectedShape { style, center, units, area, outline, points } in traced.flatten() {
            if let Some(fill) = &style.fill {
                self.fill(&area, fill, (center, units), projector)?;
            }
            let stroke_attributes = style.stroke.as_ref().map(|stroke| {
                (format_stroke_attributes(stroke, units), 2.0 * units.of(stroke.width))
            });
            if let Some((stroke_attributes, _)) =
                stroke_attributes.as_ref().filter(|_| !outline.data.is_empty())
            {
                writeln!(
                    self.text,
                    r#"<path d="{}" fill="none"{stroke_attributes}/>"#,
                    outline.data
                )?;
            }
            let Some(marker) = style.marker else { continue };
            let (radius, (stroke_attributes, margin)) =
                (units.of(marker.diameter) / 2.0, stroke_attributes.unwrap_or_default());
            let visible_rect = projector.page().expanded(DVec2::splat(radius + margin));
            let centers = projector
                .shifts
                .iter()
                .flat_map(|&shift| points.iter().map(move |&at| projector.pixel(at, shift)));
            for center in centers.filter(|&at| visible_rect.contains(at)) {
                let [x, y, r] = [center.x, center.y, radius].map(Number);
                writeln!(
                    self.text,
                    r#"<circle cx="{x}" cy="{y}" r="{r}"{}{stroke_attributes}/>"#,
                    PaintAttributes("fill", marker.color)
                )?;
            }
        }
        Ok(())
    }

    fn fill(
        &mut self,
        Path { data, bounds }: &Path,
        fill: &Fill,
        (center, units): (DVec2, Units),
        projector: &MapProjector,
    ) -> fmt::Result {
        let Some(bounds) = *bounds else { return Ok(()) };
        let name = self.names;
        let start_pattern = |text: &mut String, size: DVec2, azimuth: f64| {
            let origin = projector.pixel(center, 0.0);
            let north = projector.pixel(center + DVec2::Y * 1e-6, 0.0) - origin;
            let turn = north.x.atan2(-north.y).to_degrees() + azimuth;
            write!(
                text,
                r#"<pattern id="fill{name}" patternUnits="userSpaceOnUse" width="{}" height="{}""#,
                size.x, size.y
            )?;
            write!(
                text,
                r#" patternTransform="translate({}) rotate({})">"#,
                Pair(origin),
                Number(turn)
            )
        };
        match fill {
            Fill::Solid(color) => {
                return writeln!(
                    self.text,
                    r#"<path d="{data}"{}/>"#,
                    PaintAttributes("fill", *color)
                );
            }
            Fill::Hatch(hatch) => {
                let side = units.of(hatch.spacing);
                start_pattern(&mut self.text, DVec2::splat(side), hatch.azimuth.degrees())?;
                let line = side * f64::from(hatch.coverage);
                for (x, width, color) in
                    [(0.0, line, hatch.color), (line, side - line, hatch.background)]
                {
                    write!(
                        self.text,
                        r#"<rect x="{x}" width="{width}" height="{side}"{}/>"#,
                        PaintAttributes("fill", color)
                    )?;
                }
            }
            Fill::Pattern { image, width } => {
                let size = DVec2::new(1.0, f64::from(image.height()) / f64::from(image.width()))
                    * units.of(*width);
                start_pattern(&mut self.text, size, 0.0)?;
                self.image(image, Rect { min: DVec2::ZERO, max: size })?;
            }
            Fill::Draped { image, corners, opacity } => {
                self.names += 1;
                write!(self.text, r#"<clipPath id="fill{name}"><path d="{data}"/></clipPath>"#)?;
                write!(self.text, r#"<g clip-path="url(#fill{name})" opacity="{opacity}">"#)?;
                let (image, rect) = draped::reproject_image(image, corners, bounds, projector);
                self.image(&image, rect)?;
                return writeln!(self.text, "</g>");
            }
        }
        self.names += 1;
        writeln!(self.text, r#"</pattern><path d="{data}" fill="url(#fill{name})"/>"#)
    }
}

/// Returns the SVG attributes of `stroke`.
fn format_stroke_attributes(stroke: &Stroke, units: Units) -> String {
    let join = match stroke.join {
        Join::Round => "round",
        Join::Miter => "miter",
        Join::Bevel => "bevel",
    };
    let cap = match stroke.cap {
        Cap::Round => "round",
        Cap::Butt => "butt",
        Cap::Square => "square",
    };
    let (ink, width) = (PaintAttributes("stroke", stroke.color), Number(units.of(stroke.width)));
    let mut stroke_attributes =
        format!(r#"{ink} stroke-width="{width}" stroke-linejoin="{join}" stroke-linecap="{cap}""#);
    if !stroke.dashes.is_empty() {
        let lengths = stroke
            .dashes
            .iter()
            .map(|length| Number(length * units.split(stroke.width).1).to_string());
        stroke_attributes +=
            &format!(r#" stroke-dasharray="{}""#, Vec::from_iter(lengths).join(" "));
    }
    stroke_attributes
}
