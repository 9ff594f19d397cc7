use geo_math::{Color, Image};

/// How the colour channels of a texture relate to its alpha.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AlphaEncoding {
    Premultiplied,
    /// Preserves the colour of transparent texels.
    Straight,
}

/// The texels of one mipmap level.
pub(crate) struct Level {
    pub(crate) size: [u32; 2],
    pub(crate) texels: Vec<[u8; 4]>,
}

/// Returns the mipmap chain of `image`, from full size down to one texel.
pub(crate) fn generate_levels(image: &Image, alpha: AlphaEncoding) -> impl Iterator<Item = Level> {
    let texels = image
        .rgba()
        .as_chunks::<4>()
        .0
        .iter()
        .map(|&color| match alpha {
            AlphaEncoding::Premultiplied => Color::from(color).to_premultiplied(),
            AlphaEncoding::Straight => color,
        })
        .collect();
    std::iter::successors(Some(Level { size: [image.width(), image.height()], texels }), downsample)
}

fn downsample(level: &Level) -> Option<Level> {
    let size = level.size.map(|side| (side / 2).max(1));
    // With an odd size, some texels average three source texels per axis, so that the image keeps
    // its extent.
    let source_range = |axis: usize, coordinate: u32| {
        let scale = |coordinate: u32| {
            (u64::from(coordinate) * u64::from(level.size[axis]) / u64::from(size[axis])) as usize
        };
        scale(coordinate)..scale(coordinate + 1)
    };
    let mean = |index: u32| {
        let (columns, rows) = (source_range(0, index % size[0]), source_range(1, index / size[0]));
        let count = (columns.len() * rows.len()) as u32;
        let block =
            rows.flat_map(|row| &level.texels[row * level.size[0] as usize..][columns.clone()]);
        block
            .fold([count / 2; 4], |sum, texel| {
                std::array::from_fn(|i| sum[i] + u32::from(texel[i]))
            })
            .map(|sum| (sum / count) as u8)
    };
    (size != level.size).then(|| Level { size, texels: (0..size[0] * size[1]).map(mean).collect() })
}
