//! Encodings of heights as RGB colours.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    Terrarium,
    TerrainRgb,
}

impl Encoding {
    /// Parses the encoding `name` used in tile set metadata and source prefixes.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        match name {
            "terrarium" => Some(Self::Terrarium),
            "mapbox" | "terrain-rgb" => Some(Self::TerrainRgb),
            _ => None,
        }
    }

    /// Decodes `colors` to metres. Transparent pixels are NaN, and so are black ones: black is the
    /// value of unwritten pixels, and decodes to kilometres below the deepest trench.
    pub(crate) fn decode_heights(self, colors: &[[u8; 4]]) -> Vec<f32> {
        let (zero, step) = match self {
            Self::Terrarium => (32768 * 256, 1.0 / 256.0),
            Self::TerrainRgb => (100_000, 0.1),
        };
        let height = |&color: &[u8; 4]| {
            let code = (u32::from_be_bytes(color) >> 8) as i32;
            if color[3] == 0 || code == 0 { f32::NAN } else { (code - zero) as f32 * step }
        };
        colors.iter().map(height).collect()
    }
}
