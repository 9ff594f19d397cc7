//! Screen-aligned sprites, drawn over the scene at one texel per pixel.

use std::sync::Arc;

/// A page of the sprite atlas. The back end uploads each `Arc` of a page once.
#[derive(Clone, Debug, PartialEq)]
pub struct SpriteAtlasPage {
    /// The width and height in texels, each at most [`MAX_SIDE`](Self::MAX_SIDE).
    pub size: [u32; 2],
    /// The texels in premultiplied sRGB, top row first.
    pub texels: Vec<[u8; 4]>,
}

impl SpriteAtlasPage {
    /// The maximum width and height that every device supports.
    pub const MAX_SIDE: u32 = 2048;
}

/// A rectangle of an atlas page, drawn at one texel per pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sprite {
    /// The screen position of the top left corner, in pixels.
    pub pixel: [i32; 2],
    /// The atlas position of the top left corner, in texels.
    pub texel: [u16; 2],
    /// The width and height in texels.
    pub size: [u16; 2],
    /// The premultiplied sRGB colour that multiplies the sprite's texels.
    pub tint: [u8; 4],
}

/// Sprites that share one atlas page, in draw order.
#[derive(Clone, Debug, PartialEq)]
pub struct SpriteBatch {
    /// The atlas page that contains the sprites' texels.
    pub atlas_page: Arc<SpriteAtlasPage>,
    /// The sprites, bottom first.
    pub sprites: Vec<Sprite>,
}

impl SpriteBatch {
    /// Composites `batches` into a single sprite that covers an image of `size`, which must fit in
    /// an atlas page.
    pub fn flattened(batches: &[Self], size: [u32; 2]) -> Self {
        let [width, height] = size.map(i64::from);
        let mut texels = vec![[0u8; 4]; (width * height) as usize + LANE_COUNT];
        for Self { atlas_page: sheet, sprites } in batches {
            for sprite in sprites {
                let ([left, top], [u, v]) =
                    (sprite.pixel.map(i64::from), sprite.texel.map(i64::from));
                let (first, end) = (left.max(0), width.min(left + i64::from(sprite.size[0])));
                let tint = std::array::from_fn(|index| sprite.tint[index % 4].into());
                let rows = top.max(0)..height.min(top + i64::from(sprite.size[1]));
                for y in rows.filter(|_| first < end) {
                    let source_offset = (v + y - top) * i64::from(sheet.size[0]) + u + first - left;
                    let source = sheet.texels.get(source_offset as usize..).unwrap_or_default();
                    let (offset, length) = ((y * width + first) as usize, (end - first) as usize);
                    blend_row(&mut texels[offset..], source, length.min(source.len()), &tint);
                }
            }
        }
        texels.truncate(texels.len() - LANE_COUNT);
        let sprite = Sprite {
            pixel: [0; 2],
            texel: [0; 2],
            size: size.map(|side| side as u16),
            tint: [255; 4],
        };
        Self { atlas_page: Arc::new(SpriteAtlasPage { size, texels }), sprites: vec![sprite] }
    }
}

/// The number of texels that are blended together with SIMD instructions.
const LANE_COUNT: usize = 4;

/// Blends the first `length` texels of `source` over `destination`, which must have [`LANE_COUNT`]
/// texels of padding.
#[inline(always)]
fn blend_row(
    destination: &mut [[u8; 4]],
    source: &[[u8; 4]],
    length: usize,
    tint: &[u16; 4 * LANE_COUNT],
) {
    const MASKS: [u32; 2 * LANE_COUNT] = [!0, !0, !0, !0, 0, 0, 0, 0];
    let divide_by_255 =
        |product: u16| ((u32::from(product.saturating_add(128)) * 257) >> 16) as u16;
    for (start, destination) in
        (0..length).step_by(LANE_COUNT).zip(destination.as_chunks_mut::<LANE_COUNT>().0)
    {
        let padded =
            || std::array::from_fn(|index| source.get(start + index).copied().unwrap_or_default());
        let source = source[start..].first_chunk::<LANE_COUNT>().copied().unwrap_or_else(padded);
        let (source, masks): ([u32; LANE_COUNT], _) = (
            bytemuck::cast(source),
            &MASKS[LANE_COUNT.saturating_sub(length - start)..][..LANE_COUNT],
        );
        let source: [u32; LANE_COUNT] = std::array::from_fn(|index| source[index] & masks[index]);
        let alpha = source.map(|texel| (u32::from_le(texel) >> 24) * 0x0101_0101);
        let [source, alpha]: [[u8; 4 * LANE_COUNT]; 2] = bytemuck::cast([source, alpha]);
        for (index, destination) in destination.as_flattened_mut().iter_mut().enumerate() {
            let inverse_alpha = 255 - divide_by_255(u16::from(alpha[index]) * tint[3]);
            let sum = (u16::from(source[index]) * tint[index])
                .saturating_add(u16::from(*destination) * inverse_alpha);
            *destination = divide_by_255(sum).min(255) as u8;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flattened_matches_per_texel_reference_blend() {
        let hash_color = |seed: u32| {
            geo_math::Color::from(seed.wrapping_mul(2_654_435_761).to_be_bytes()).to_premultiplied()
        };
        let sheet =
            Arc::new(SpriteAtlasPage { size: [11, 9], texels: (0..99).map(hash_color).collect() });
        let sprites = Vec::from_iter((0..60u16).map(|index| {
            let size = [1 + index % 11, 1 + index % 9];
            let pixel = [i32::from(index * 7 % 29) - 5, i32::from(index * 5 % 23) - 5];
            Sprite {
                pixel,
                texel: [11 - size[0], 9 - size[1]],
                size,
                tint: hash_color(index.into()),
            }
        }));
        let batches = [SpriteBatch { atlas_page: sheet.clone(), sprites: sprites.clone() }];
        let flattened = SpriteBatch::flattened(&batches, [21, 15]);
        let expected = (0..21 * 15).map(|index| {
            sprites.iter().fold([0u8; 4], |destination, sprite| {
                let [x, y] = [index % 21 - sprite.pixel[0], index / 21 - sprite.pixel[1]]
                    .map(|offset| offset as u16);
                if x >= sprite.size[0] || y >= sprite.size[1] {
                    return destination;
                }
                let source =
                    sheet.texels[usize::from((sprite.texel[1] + y) * 11 + sprite.texel[0] + x)];
                let tinted = |channel: usize| {
                    f64::from(source[channel]) * f64::from(sprite.tint[channel]) / 255.0
                };
                let inverse_alpha = 1.0 - tinted(3).round() / 255.0;
                std::array::from_fn(|channel| {
                    (tinted(channel) + f64::from(destination[channel]) * inverse_alpha).round()
                        as u8
                })
            })
        });
        assert_eq!(flattened.atlas_page.texels, Vec::from_iter(expected));
    }
}
