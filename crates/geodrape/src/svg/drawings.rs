//! Writes symbols, labels and overlays at their positions in the last frame.

use std::fmt::{self, Write};

use globe::{Globe, GraphicPrimitive, PlacedSprite, SpriteOwner, TextStyle};

use super::{Number, PaintAttributes, Pair, SvgWriter, escape_xml};

impl SvgWriter {
    pub(super) fn placed(&mut self, globe: &mut Globe, ratio: f64) -> fmt::Result {
        let family = TextStyle::FAMILY;
        writeln!(
            self.text,
            r#"<g font-family="'{family}', sans-serif" font-weight="600" text-anchor="middle" stroke-linejoin="round" paint-order="stroke">"#
        )?;
        for PlacedSprite { owner: item, bounds } in globe.placed().to_vec() {
            let Some(drawing) = globe.create_graphic(item) else { continue };
            write!(
                self.text,
                r#"<g transform="matrix({ratio} 0 0 {ratio} {})""#,
                Pair(bounds.min)
            )?;
            if let SpriteOwner::Symbol(layer, _) | SpriteOwner::Label(layer, _) = item
                && globe.layers()[layer].opacity < 1.0
            {
                write!(self.text, r#" opacity="{}""#, globe.layers()[layer].opacity)?;
            }
            write!(self.text, ">")?;
            drawing.primitives.iter().try_for_each(|mark| self.mark(mark))?;
            writeln!(self.text, "</g>")?;
        }
        writeln!(self.text, "</g>")
    }

    fn mark(&mut self, mark: &GraphicPrimitive) -> fmt::Result {
        match mark {
            GraphicPrimitive::Polygon(points, color) => {
                let points = Vec::from_iter(points.iter().map(|&point| Pair(point).to_string()));
                write!(
                    self.text,
                    r#"<polygon points="{}"{}/>"#,
                    points.join(" "),
                    PaintAttributes("fill", *color)
                )
            }
            GraphicPrimitive::Disc { center, radius, color } => {
                let [x, y, r] = [center.x, center.y, *radius].map(Number);
                write!(
                    self.text,
                    r#"<circle cx="{x}" cy="{y}" r="{r}"{}/>"#,
                    PaintAttributes("fill", *color)
                )
            }
            GraphicPrimitive::Text { text, start, width, style } => {
                // The text is centred, so that a fallback font does not shift it.
                let (x, y, size) = (Number(start.x + width / 2.0), Number(start.y), style.size);
                write!(
                    self.text,
                    r#"<text x="{x}" y="{y}" font-size="{size}"{}"#,
                    PaintAttributes("fill", style.color)
                )?;
                if style.halo.a > 0 {
                    let width = Number(2.0 * style.halo_radius());
                    write!(
                        self.text,
                        r#"{} stroke-width="{width}""#,
                        PaintAttributes("stroke", style.halo)
                    )?;
                }
                write!(self.text, ">{}</text>", escape_xml(text))
            }
            GraphicPrimitive::Image(image, rect) => self.image(image, *rect),
        }
    }
}
