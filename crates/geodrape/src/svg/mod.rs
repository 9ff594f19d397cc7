//! Exports a flat map as SVG, with the layers and the label placement of its rendered image.

mod draped;
mod drawings;
mod outline;
mod shapes;

use std::fmt::{self, Write};
use std::path::Path;

use base64::Engine;
use geo_math::glam::DVec2;
use geo_math::{Color, Image, Rect, View};
use globe::{Globe, Pace};

use self::outline::MapProjector;
use crate::{Error, ImageFormat, Renderer};

/// An SVG document of a flat map, with shapes, placemarks, labels and overlays as vectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Svg(String);

impl Svg {
    /// Exports `view` on a background of one colour. It needs no GPU; to include imagery, use
    /// [`Renderer::render_svg`].
    ///
    /// # Errors
    ///
    /// If `view` does not look straight down on a flat map, or a tile cannot be loaded.
    pub fn of(globe: &mut Globe, view: &View) -> Result<Self, Error> {
        Self::over(None, globe, view)
    }

    /// Returns the document's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Writes the document to `path`. An existing file is replaced atomically.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        resource_io::write_atomically(path, |mut file| {
            std::io::Write::write_all(&mut file, self.0.as_bytes())
        })
        .map_err(|cause| Error::Write { path: resource_io::redact_path(path), cause })
    }

    fn over(ground: Option<&Image>, globe: &mut Globe, view: &View) -> Result<Self, Error> {
        check(globe, view)?;
        globe.frame(view, Pace::Still)?;
        let mut page = SvgWriter::default();
        // Writing to a string cannot fail.
        let _ = page.write(ground, globe, view);
        Ok(Self(page.text))
    }
}

fn check(globe: &Globe, view: &View) -> Result<(), Error> {
    let is_level = view.forward().truncate().length() < 1e-9 && view.forward().z < 0.0;
    if globe.world().is_flat() && is_level { Ok(()) } else { Err(Error::SvgView) }
}

impl Renderer {
    /// Exports as [`Svg::of`] does, with imagery and hill shading as an embedded image under the
    /// vectors.
    ///
    /// # Errors
    ///
    /// As for [`Svg::of`], or if the device fails.
    pub fn render_svg(&mut self, globe: &mut Globe, view: &View) -> Result<Svg, Error> {
        check(globe, view)?;
        let stack = globe.terrain().sources();
        if stack.imagery.is_empty() && (stack.heights.is_empty() || !stack.shading) {
            return Svg::of(globe, view);
        }
        let mut bare = Globe::new(globe.world().clone(), stack.clone());
        bare.appearance = globe.appearance;
        Svg::over(Some(&self.render_view(&mut bare, view, Pace::Still)?), globe, view)
    }
}

#[derive(Default)]
struct SvgWriter {
    text: String,
    /// The number of pattern and clip ids that have been assigned.
    names: usize,
    /// The images that have been written. The id of each is its index.
    pictures: Vec<Image>,
}

impl SvgWriter {
    fn write(&mut self, ground: Option<&Image>, globe: &mut Globe, view: &View) -> fmt::Result {
        let [width, height] = view.size();
        let size = format!(r#"width="{width}" height="{height}""#);
        writeln!(
            self.text,
            r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">"#
        )?;
        let projector = MapProjector::new(globe, view);
        let edge = projector.edge();
        writeln!(self.text, r#"<clipPath id="map"><path d="{edge}"/></clipPath>"#)?;
        if let Some(ground) = ground {
            self.image(ground, projector.page())?;
        } else {
            writeln!(
                self.text,
                "<rect {size}{}/>",
                PaintAttributes("fill", globe.appearance.background)
            )?;
            writeln!(
                self.text,
                r#"<path d="{edge}"{}/>"#,
                PaintAttributes("fill", globe.terrain().sources().base)
            )?;
        }
        for (_, layer) in globe.layers().iter().filter(|(_, layer)| layer.is_rendered()) {
            let (opacity, name) = (layer.opacity.min(1.0), escape_xml(&layer.name));
            writeln!(
                self.text,
                r#"<g clip-path="url(#map)" opacity="{opacity}"><title>{name}</title>"#
            )?;
            self.shapes(layer.shapes(), &projector)?;
            writeln!(self.text, "</g>")?;
        }
        self.placed(globe, view.pixel_ratio())?;
        writeln!(self.text, "</svg>")
    }

    /// Scales `image` to `rect`. Its data is embedded once, and referenced after that.
    fn image(&mut self, image: &Image, rect: Rect) -> fmt::Result {
        let held = self.pictures.iter().position(|held| held.id() == image.id());
        let (name, width, height) =
            (held.unwrap_or(self.pictures.len()), image.width(), image.height());
        if held.is_none() {
            let mut png = Vec::new();
            ImageFormat::Png.write(image, &mut png).map_err(|_| fmt::Error)?;
            write!(
                self.text,
                r#"<defs><image id="picture{name}" width="{width}" height="{height}" href="data:image/png;base64,"#
            )?;
            base64::prelude::BASE64_STANDARD.encode_string(png, &mut self.text);
            writeln!(self.text, r#""/></defs>"#)?;
            self.pictures.push(image.clone());
        }
        let scale = rect.size() / DVec2::new(width.into(), height.into());
        let place = format!("matrix({} 0 0 {} {})", scale.x, scale.y, Pair(rect.min));
        writeln!(self.text, r##"<use href="#picture{name}" transform="{place}"/>"##)
    }
}

/// Escapes `text` as XML character data, and omits the characters that XML forbids.
fn escape_xml(text: &str) -> String {
    let is_allowed =
        |letter: &char| !letter.is_control() && !matches!(letter, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(String::from_iter(text.chars().filter(is_allowed))).into_owned()
}

/// Displays a pixel value with two decimal places.
struct Number(f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Integers format several times faster than floats.
        let hundredths = (self.0 * 100.0).round() as i64;
        let (sign, size) = (if hundredths < 0 { "-" } else { "" }, hundredths.unsigned_abs());
        match (size / 100, size % 100) {
            (whole, 0) => write!(f, "{sign}{whole}"),
            (whole, part) if part % 10 == 0 => write!(f, "{sign}{whole}.{}", part / 10),
            (whole, part) => write!(f, "{sign}{whole}.{part:02}"),
        }
    }
}

struct Pair(DVec2);

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Number(self.0.x), Number(self.0.y))
    }
}

/// Displays the attributes that set the colour of a `fill` or a `stroke`.
struct PaintAttributes(&'static str, Color);

impl fmt::Display for PaintAttributes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(part, color) = *self;
        write!(f, r#" {part}="{}""#, Color { a: 255, ..color })?;
        match color.a {
            255 => Ok(()),
            alpha => write!(f, r#" {part}-opacity="{:.3}""#, f64::from(alpha) / 255.0),
        }
    }
}
