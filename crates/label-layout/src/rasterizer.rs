//! The anti-aliasing rasteriser of vector graphics.

use std::f64::consts::TAU;

use ab_glyph_rasterizer::{Point, Rasterizer, point};
use draw_list::SpriteAtlasPage;
use geo_math::glam::{DVec2, Vec2, Vec4};
use geo_math::{Color, Image, Rect};
use read_fonts::model::glyph::outline::PathSink;

use crate::graphic::{GraphicPrimitive, VectorGraphic};
use crate::text_shaping::{Fonts, GlyphSink};

/// The number of edges of the polygon that approximates a disc.
const DISC_SEGMENT_COUNT: u32 = 64;

impl VectorGraphic {
    /// Returns the size of the rasterised graphic in texels, from 1 to 2,048 a side.
    pub fn raster_size(&self, pixel_ratio: f64) -> DVec2 {
        (self.size * pixel_ratio)
            .ceil()
            .max(DVec2::ONE)
            .min(DVec2::splat(SpriteAtlasPage::MAX_SIDE.into()))
    }

    /// Rasterises the graphic to premultiplied sRGB, at `pixel_ratio` texels per logical pixel.
    ///
    /// Content outside [`raster_size`](Self::raster_size) is clipped.
    pub fn rasterize(&self, pixel_ratio: f64, fonts: &mut Fonts) -> SpriteAtlasPage {
        let size = self.raster_size(pixel_ratio);
        let mut canvas = Canvas { size, texels: vec![Vec4::ZERO; size.element_product() as usize] };
        for primitive in &self.primitives {
            match primitive {
                GraphicPrimitive::Polygon(points, color) => {
                    canvas.fill_polygon(points.iter().map(|point| point * pixel_ratio), *color)
                }
                GraphicPrimitive::Disc { center, radius, color } => {
                    let points = (0..DISC_SEGMENT_COUNT).map(|index| {
                        let angle = TAU * f64::from(index) / f64::from(DISC_SEGMENT_COUNT);
                        (center + DVec2::from_angle(angle) * radius) * pixel_ratio
                    });
                    canvas.fill_polygon(points, *color)
                }
                GraphicPrimitive::Text { text, start, style, .. } => {
                    let mut path = PathRasterizer::new(size);
                    path.baseline = (start * pixel_ratio).round().as_vec2();
                    path.font_size = f32::from(style.size) * pixel_ratio as f32;
                    let line = fonts.shape_line(text);
                    fonts.draw_outlines(&line, &mut path);
                    let coverage = path.to_coverage();
                    if style.halo.a > 0 {
                        let radius = (style.halo_radius() * pixel_ratio) as f32;
                        canvas.fill_mask(&dilate_coverage(&coverage, size, radius), style.halo);
                    }
                    canvas.fill_mask(&coverage, style.color);
                }
                GraphicPrimitive::Image(image, rect) => {
                    let rect = Rect { min: rect.min * pixel_ratio, max: rect.max * pixel_ratio };
                    canvas.draw_image(image, rect)
                }
            }
        }
        let texels = canvas.texels.iter().map(|texel| texel.to_array().map(|v| (v + 0.5) as u8));
        SpriteAtlasPage { size: [size.x as u32, size.y as u32], texels: texels.collect() }
    }
}

struct Canvas {
    size: DVec2,
    /// Premultiplied RGBA from 0 to 255, top row first.
    texels: Vec<Vec4>,
}

impl Canvas {
    /// Blends `color` over each texel, weighted by that texel's entry in `coverage`.
    fn fill_mask(&mut self, coverage: &[f32], color: Color) {
        let color = premultiply_color(color);
        for (texel, &alpha) in self.texels.iter_mut().zip(coverage) {
            blend_source_over(texel, color * alpha);
        }
    }

    fn fill_polygon(&mut self, mut points: impl Iterator<Item = DVec2>, color: Color) {
        let mut path = PathRasterizer::new(self.size);
        let first = points.next().unwrap_or_default().as_vec2();
        path.move_to(first.x, first.y);
        points.for_each(|point| path.line_to(point.x as f32, point.y as f32));
        path.close();
        self.fill_mask(&path.to_coverage(), color);
    }

    /// Resamples `image` into `rect` with a box filter.
    fn draw_image(&mut self, image: &Image, rect: Rect) {
        let step = DVec2::new(image.width().into(), image.height().into()) / rect.size();
        for (x, y) in iter_pixels(rect.min.round(), rect.max.round().min(self.size)) {
            let source = (DVec2::new(x.into(), y.into()) - rect.min) * step;
            let min = source.floor().max(DVec2::ZERO);
            let max = (source + step).ceil().max(min + 1.0);
            let sum: Vec4 =
                iter_pixels(min, max).map(|(x, y)| premultiply_color(image.pixel(x, y))).sum();
            let mean = sum / (max - min).element_product() as f32;
            blend_source_over(&mut self.texels[(y * self.size.x as u32 + x) as usize], mean);
        }
    }
}

fn premultiply_color(color: Color) -> Vec4 {
    color.to_premultiplied().map(f32::from).into()
}

fn iter_pixels(min: DVec2, max: DVec2) -> impl Iterator<Item = (u32, u32)> {
    (min.y as u32..max.y as u32)
        .flat_map(move |y| (min.x as u32..max.x as u32).map(move |x| (x, y)))
}

fn blend_source_over(destination: &mut Vec4, source: Vec4) {
    *destination = source + *destination * (1.0 - source.w / 255.0);
}

/// Returns the mask `coverage`, of `size` texels, dilated by `radius` texels.
fn dilate_coverage(coverage: &[f32], size: DVec2, radius: f32) -> Vec<f32> {
    let (mut dilated, width, margin) = (coverage.to_vec(), size.x as usize, radius.ceil() as usize);
    for (index, &alpha) in coverage.iter().enumerate().filter(|&(_, &alpha)| alpha > 0.02) {
        let (column, row) = (index % width, index / width);
        for y in row.saturating_sub(margin)..(row + margin + 1).min(size.y as usize) {
            for x in column.saturating_sub(margin)..(column + margin + 1).min(width) {
                let distance =
                    Vec2::new(x.abs_diff(column) as f32, y.abs_diff(row) as f32).length();
                let texel = &mut dilated[y * width + x];
                *texel = texel.max((radius + alpha - distance).min(alpha * 3.0).min(1.0));
            }
        }
    }
    dilated
}

/// Accumulates the coverage of a path. Points are clamped to the canvas, as `Rasterizer` requires.
struct PathRasterizer {
    rasterizer: Rasterizer,
    size: Vec2,
    /// The left end of the text baseline, in texels.
    baseline: Vec2,
    /// The font size in texels.
    font_size: f32,
    /// The translation from path coordinates to texels.
    origin: Vec2,
    /// The scale from path coordinates to texels.
    scale: Vec2,
    subpath_start: Point,
    current_point: Point,
}

impl PathRasterizer {
    fn new(size: DVec2) -> Self {
        Self {
            rasterizer: Rasterizer::new(size.x as usize, size.y as usize),
            size: size.as_vec2(),
            baseline: Vec2::ZERO,
            font_size: 1.0,
            origin: Vec2::ZERO,
            scale: Vec2::ONE,
            subpath_start: point(0.0, 0.0),
            current_point: point(0.0, 0.0),
        }
    }

    fn transform_point(&self, x: f32, y: f32) -> Point {
        let texel = (self.origin + Vec2::new(x, y) * self.scale).max(Vec2::ZERO).min(self.size);
        point(texel.x, texel.y)
    }

    /// Sets the current point, and returns its previous and new values in texels.
    fn advance_to(&mut self, x: f32, y: f32) -> (Point, Point) {
        let end = self.transform_point(x, y);
        (std::mem::replace(&mut self.current_point, end), end)
    }

    /// Returns the coverage of each texel from 0 to 1, top row first.
    fn to_coverage(&self) -> Vec<f32> {
        let mut coverage = Vec::new();
        self.rasterizer.for_each_pixel(|_, alpha| coverage.push(alpha.min(1.0)));
        coverage
    }
}

impl GlyphSink for PathRasterizer {
    fn begin_glyph(&mut self, offset: [f32; 2], ems_per_unit: f32) {
        let texels_per_em = Vec2::new(self.font_size, -self.font_size);
        self.origin = self.baseline + Vec2::from(offset) * texels_per_em;
        self.scale = texels_per_em * ems_per_unit;
    }
}

impl PathSink for PathRasterizer {
    fn move_to(&mut self, x: f32, y: f32) {
        self.subpath_start = self.advance_to(x, y).1;
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (start, end) = self.advance_to(x, y);
        self.rasterizer.draw_line(start, end);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let (start, end) = self.advance_to(x, y);
        self.rasterizer.draw_quad(start, self.transform_point(x1, y1), end);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let (start, end) = self.advance_to(x, y);
        let (control1, control2) = (self.transform_point(x1, y1), self.transform_point(x2, y2));
        self.rasterizer.draw_cubic(start, control1, control2, end);
    }

    fn close(&mut self) {
        self.rasterizer.draw_line(self.current_point, self.subpath_start);
        self.current_point = self.subpath_start;
    }
}
