//! Materials and textures of models.

use std::sync::Arc;

use geo_math::glam::Affine2;
use geo_math::{Color, Image};

/// A Blinn-Phong material. Colours are sRGB, from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The diffuse colour and the opacity.
    pub color: [f32; 4],
    /// The emissive colour.
    pub emissive: [f32; 3],
    /// The specular colour.
    pub specular: [f32; 3],
    /// The specular exponent. A greater value gives smaller highlights.
    pub shininess: f32,
    /// The base colour texture, which multiplies `color`.
    pub texture: Option<Texture>,
    /// Additional textures, used only if `is_lit` is `true`.
    pub textures: Option<Arc<MaterialTextures>>,
    /// How the alpha channel is interpreted.
    pub alpha: AlphaMode,
    /// Whether lighting applies. An unlit material renders its exact colour.
    pub is_lit: bool,
    /// Whether back faces are drawn.
    pub is_two_sided: bool,
    /// The line width and point diameter, in pixels.
    pub width: f32,
}

impl Default for Material {
    fn default() -> Self {
        Self::lit(Color::rgb(204, 204, 204))
    }
}

impl Material {
    /// Creates a lit, two-sided material of `color` with no specular highlights.
    pub fn lit(color: Color) -> Self {
        Self {
            color: color.to_array().map(|channel| f32::from(channel) / 255.0),
            emissive: [0.0; 3],
            specular: [0.0; 3],
            shininess: 25.6,
            texture: None,
            textures: None,
            alpha: AlphaMode::Blend,
            is_lit: true,
            is_two_sided: true,
            width: 1.5,
        }
    }

    /// Creates an unlit, two-sided material of `color`.
    pub fn unlit(color: Color) -> Self {
        Self { is_lit: false, ..Self::lit(color) }
    }

    /// Returns this material with `specular` and `shininess` derived from its colour and the
    /// metallic-roughness factors.
    pub fn with_metallic_roughness(
        self,
        MetallicRoughness { metallic: metal, roughness }: MetallicRoughness,
    ) -> Self {
        let specular =
            |channel: usize| (0.5 + (self.color[channel] - 0.5) * metal) * (1.0 - roughness);
        let shininess = (2.0 / roughness.powi(4)).clamp(2.0, 256.0);
        Self { specular: std::array::from_fn(specular), shininess, ..self }
    }

    /// Returns `true` if the base colour texture has texels that are drawn opaque although their alpha
    /// is near 0. Premultiplying to 8 bits would lose their colour, so they must stay straight.
    pub fn needs_straight_alpha(&self) -> bool {
        /// From this alpha on, premultiplying changes a colour by at most 2 levels of 255.
        const MIN_PREMULTIPLIED_ALPHA: f32 = 0.25;
        self.texture.as_ref().is_some_and(|texture| texture.is_translucent)
            && match self.alpha {
                AlphaMode::Opaque => true,
                AlphaMode::Mask(cutoff) => cutoff < MIN_PREMULTIPLIED_ALPHA,
                AlphaMode::Blend | AlphaMode::BlendOnce => false,
            }
    }

    pub(crate) fn needs_blending(&self, has_translucent_vertices: bool) -> bool {
        let has_translucent_texture =
            self.texture.as_ref().is_some_and(|texture| texture.is_translucent);
        matches!(self.alpha, AlphaMode::Blend | AlphaMode::BlendOnce)
            && (self.color[3] < 1.0 || has_translucent_vertices || has_translucent_texture)
    }
}

/// The metallic-roughness factors of glTF. Both range from 0 to 1 and affect only specular
/// highlights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MetallicRoughness {
    /// The metallic factor: the weight of the base colour in the specular colour.
    pub metallic: f32,
    /// The roughness factor. A greater value gives wider, dimmer highlights.
    pub roughness: f32,
}

/// A material's textures other than the base colour. They should be opaque.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MaterialTextures {
    /// The texture that multiplies the emissive colour.
    pub emissive: Option<Texture>,
    /// The ambient occlusion texture, whose red channel scales ambient light, and its strength from
    /// 0 to 1.
    pub occlusion: Option<(Texture, f32)>,
    /// The tangent-space normal map (red right, green up, blue outward), and the scale of its
    /// tangential components.
    pub normal: Option<(Texture, f32)>,
    /// The metallic-roughness texture and its factors. Blue multiplies the metallic factor and
    /// green the roughness; the products determine the specular highlights.
    pub metallic_roughness: Option<(Texture, MetallicRoughness)>,
}

/// How a material's alpha channel is interpreted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// Fragments with alpha below this cutoff are discarded.
    Mask(f32),
    /// Fragments are alpha-blended with the background.
    Blend,
    /// Like [`Blend`](Self::Blend), but where triangles overlap, a later one is drawn only if it is
    /// nearer than the earlier one.
    BlendOnce,
}

/// An image with its sampling parameters. Clones share their pixels.
#[derive(Clone, Debug)]
pub struct Texture {
    image: Image,
    is_translucent: bool,
    /// The horizontal and vertical wrap modes.
    pub wrap: [Wrap; 2],
    /// The transform of the vertices' texture coordinates.
    pub transform: Affine2,
    /// Whether a base colour texture is magnified with nearest-neighbour filtering.
    pub is_mag_filter_nearest: bool,
}

impl Texture {
    /// Creates a texture of `image` that repeats along both axes.
    pub fn new(image: Image) -> Self {
        let is_translucent = image.rgba().as_chunks::<4>().0.iter().any(|texel| texel[3] < 255);
        Self {
            image,
            is_translucent,
            wrap: [Wrap::Repeat; 2],
            transform: Affine2::IDENTITY,
            is_mag_filter_nearest: false,
        }
    }

    /// Returns this texture with the horizontal and vertical wrap modes `wrap`.
    pub fn with_wrap(self, wrap: [Wrap; 2]) -> Self {
        Self { wrap, ..self }
    }

    /// Returns this texture with the texture coordinate `transform`.
    pub fn with_transform(self, transform: Affine2) -> Self {
        Self { transform, ..self }
    }

    /// Returns this texture with the alpha of every texel set to 255.
    pub fn into_opaque(self) -> Self {
        if !self.is_translucent {
            return self;
        }
        let image = Image::from_fn(self.image.width(), self.image.height(), |x, y| {
            let [r, g, b, _] = self.image.pixel(x, y).to_array();
            Color::rgb(r, g, b)
        });
        Self { image, is_translucent: false, ..self }
    }

    /// Returns the texture's image.
    pub fn image(&self) -> &Image {
        &self.image
    }
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        self.image.id() == other.image.id()
            && (self.wrap, self.transform, self.is_mag_filter_nearest)
                == (other.wrap, other.transform, other.is_mag_filter_nearest)
    }
}

/// How a texture is sampled outside the coordinate range 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture repeats.
    Repeat,
    /// Coordinates are clamped to the edge texel.
    Clamp,
    /// The texture repeats, mirrored at each boundary.
    Mirror,
}
