//! Loads and decodes texture images.

use std::io::Cursor;
use std::path::Path;

use geo_math::Image;
use image::{ImageDecoder, ImageFormat};
use scene_graph::Texture;

use crate::error::Result;
use crate::link::Link;
use crate::reader::Reader;
use crate::texture_image::TextureImage;

/// The byte offset of the colour type in a PNG file.
const PNG_COLOR_TYPE: usize = 25;
/// The PNG colour type of an indexed image.
const PNG_PALETTE: u8 = 3;

impl Reader {
    pub(crate) fn load_image(
        &mut self,
        urls: &[&str],
        directory: Option<&Path>,
    ) -> Result<Option<TextureImage>> {
        match self.resolve_first("texture", urls, directory) {
            None => Ok(None),
            Some(Link::Data(bytes)) => self.decode_image(&bytes, "in a `data:` URL"),
            Some(Link::File(path)) => {
                if !self.images.contains_key(&path) {
                    let name = format!("`{}`", path.file_name().unwrap_or_default().display());
                    let bytes =
                        self.read_file(&path).map_err(|error| error.in_linked_file(&path))?;
                    let texture_image = self.decode_image(&bytes, &name)?;
                    self.images.insert(path.clone(), texture_image);
                }
                Ok(self.images[&path].clone())
            }
        }
    }

    pub(crate) fn decode_image(
        &mut self,
        bytes: &[u8],
        name: &str,
    ) -> Result<Option<TextureImage>> {
        let file = image::ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
        let is_gif = file.format() == Some(ImageFormat::Gif);
        let is_png = file.format() == Some(ImageFormat::Png);
        let has_palette = is_gif || (is_png && bytes.get(PNG_COLOR_TYPE) == Some(&PNG_PALETTE));
        let decoder = file.into_decoder();
        if let Ok((width, height)) = decoder.as_ref().map(ImageDecoder::dimensions) {
            self.charge_bytes((u64::from(width) * u64::from(height)).saturating_mul(4))?;
        }
        let decoded = decoder.and_then(image::DynamicImage::from_decoder);
        let decoded = decoded.map_err(|error| self.skip(format!("the texture {name}: {error}")));
        Ok(decoded.ok().and_then(|decoded| {
            let (has_color, has_alpha) = (decoded.color().has_color(), decoded.has_alpha());
            let image =
                Image::new(decoded.width(), decoded.height(), decoded.into_rgba8().into_raw())?;
            // A grey palette decodes to RGB and an opaque GIF to RGBA, so inspect the pixels.
            let pixels = || image.rgba().as_chunks::<4>().0.iter();
            let is_grey = has_palette && pixels().all(|[r, g, b, _]| r == g && g == b);
            let is_opaque = is_gif && pixels().all(|pixel| pixel[3] == 255);
            let (has_color, has_alpha) = (has_color && !is_grey, has_alpha && !is_opaque);
            Some(TextureImage { texture: Texture::new(image), has_color, has_alpha })
        }))
    }
}
