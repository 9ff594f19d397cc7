//! Parses binary Inventor: big-endian 32-bit words, with field types implied by field names.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Element, File, Id, Name, ParseContext, Value, is_before_2_1};
use crate::error::{ModelError, Result};

/// Each field type and the fields that have it. `Node.field` takes precedence over a bare name.
const FIELD_TYPES: &[(&str, &str)] = &[
    ("SFBool", "on enableNotify isActive"),
    (
        "SFInt32",
        "whichChild startIndex verticesPerRow verticesPerColumn numPoints numElements1 numElements2 \
        numElements3 linePattern numUControlPoints numVControlPoints numSControlPoints numTControlPoints",
    ),
    (
        "SFFloat",
        "radius height width depth bottomRadius angle speed creaseAngle intensity cutOffAngle dropOffRate \
        pointSize lineWidth size spacing aspectRatio nearDistance farDistance focalDistance heightAngle \
        textureQuality ambientIntensity fogVisibility Complexity.value Texture2Transform.rotation",
    ),
    (
        "SFVec2f",
        "Texture2Transform.translation Texture2Transform.scaleFactor Texture2Transform.center",
    ),
    (
        "SFVec3f",
        "translation scaleFactor center direction location position color blendColor translation0 \
        translation1 separation1 separation2 separation3 directionS directionT attenuation fogColor bboxSize \
        bboxCenter Environment.ambientColor",
    ),
    ("SFRotation", "rotation scaleOrientation orientation rotation0 rotation1"),
    ("SFMatrix", "matrix"),
    (
        "SFString",
        "Info.string label filename name description value style model axis vertexOrdering shapeType \
        faceType wrapS wrapT type normalBinding materialBinding justification viewportMapping origin units \
        renderCaching boundingBoxCaching renderCulling pickCulling fogType map",
    ),
    ("SFBitMask", "parts hints whatToReset"),
    ("SFNode", "vertexProperty alternateRep"),
    ("SFImage", "image"),
    ("MFInt32", "coordIndex materialIndex normalIndex textureCoordIndex numVertices index"),
    ("MFUInt32", "orderedRGBA rgba"),
    (
        "MFFloat",
        "shininess transparency range screenArea knotVector uKnotVector vKnotVector sKnotVector \
        tKnotVector AsciiText.width",
    ),
    ("MFVec2f", "texCoord TextureCoordinate2.point ProfileCoordinate2.point"),
    (
        "MFVec3f",
        "point vector vertex normal rgb ambientColor diffuseColor specularColor emissiveColor",
    ),
    ("MFVec4f", "Coordinate4.point"),
    ("MFMatrix", "MultipleCopy.matrix"),
    ("MFString", "string"),
];

/// The node types that have children. Files before version 2.1 have no flag for this.
const GROUPS: &str = "Separator Group Switch TransformSeparator Array MultipleCopy LevelOfDetail LOD Blinker \
    Annotation Selection WWWAnchor PathSwitch LocateHighlight";

pub(super) fn parse(
    bytes: &[u8],
    directory: Option<Rc<Path>>,
    context: &mut ParseContext,
) -> Result<File> {
    let header = bytes.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_legacy = is_before_2_1(header);
    let mut parser = Parser {
        bytes,
        offset: header.len(),
        is_legacy,
        context,
        directory,
        defined: Default::default(),
    };
    let mut roots = Vec::new();
    while parser.offset + 4 <= bytes.len() {
        roots.extend(parser.parse_node()?);
    }
    Ok(File { roots, ..File::default() })
}

struct Parser<'a, 'b> {
    bytes: &'a [u8],
    offset: usize,
    is_legacy: bool,
    context: &'a mut ParseContext<'b>,
    directory: Option<Rc<Path>>,
    defined: FxHashMap<Name, Id>,
}

impl<'a> Parser<'a, '_> {
    fn error(&self, message: impl std::fmt::Display) -> ModelError {
        ModelError::Invalid(format!("byte {}: {}", self.offset, message.to_string().escape_debug()))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let taken = self.bytes[self.offset..]
            .get(..count)
            .ok_or_else(|| self.error("unexpected end of file"))?;
        self.offset = (self.offset + count.next_multiple_of(4)).min(self.bytes.len());
        Ok(taken)
    }

    fn read_u32(&mut self) -> Result<usize> {
        Ok(self.take(4)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }

    fn read_string(&mut self) -> Result<Name> {
        let length = self.read_u32()?;
        let word = self.take(length)?;
        Ok(self.context.intern(word))
    }

    fn parse_node(&mut self) -> Result<Option<Id>> {
        let (name, kind) = match self.read_string()? {
            word if &*word == "NULL" => return Ok(None),
            word if &*word == "DEF" => (Some(self.read_string()?), self.read_string()?),
            word if &*word == "USE" => {
                let name = self.read_string()?;
                let unknown = || self.error(format!("undefined node name `{name}`"));
                return self.defined.get(&name).copied().map(Some).ok_or_else(unknown);
            }
            kind => (None, kind),
        };
        self.context.descend()?;
        // A descendant with the same name is defined later, so it takes precedence.
        name.iter().for_each(|name| _ = self.defined.remove(name));
        let is_group = match self.is_legacy {
            true => GROUPS.split(' ').any(|group| *group == *kind),
            false => self.read_u32()? & 2 != 0,
        };
        let mut element = Element::new(kind, name.clone(), self.directory.clone());
        if !(self.is_legacy && &*element.kind == "Group") {
            self.parse_fields(&mut element)?;
        }
        for _ in 0..if is_group { self.read_u32()? } else { 0 } {
            element.children.extend(self.parse_node()?);
        }
        self.context.depth -= 1;
        let id = self.context.push(element)?;
        name.into_iter().for_each(|name| _ = self.defined.entry(name).or_insert(id));
        Ok(Some(id))
    }

    fn parse_fields(&mut self, element: &mut Element) -> Result<()> {
        let (header, mut declared_types) = (self.read_u32()?, Vec::new());
        // An extension node declares its field types first.
        for _ in 0..if header & 0x4000 != 0 { self.read_u32()? } else { 0 } {
            declared_types.push((self.read_string()?, self.read_string()?));
        }
        for _ in 0..header & 0xff {
            let field = self.read_string()?;
            let find_builtin_type = |name: &str| {
                FIELD_TYPES
                    .iter()
                    .find(|row| row.1.split(' ').any(|entry| entry == name))
                    .map(|row| row.0)
            };
            let declared_type =
                declared_types.iter().find(|(_, name)| *name == field).map(|(kind, _)| &**kind);
            let kind = declared_type
                .or_else(|| find_builtin_type(&format!("{}.{field}", element.kind)))
                .or_else(|| find_builtin_type(&field));
            let kind = kind.ok_or_else(|| {
                self.error(format!("unknown type of field {}.{field}", element.kind))
            })?;
            let (value, flags) = (self.parse_value(kind)?, self.read_u32()?);
            if flags & 2 != 0 {
                self.parse_node()?;
                self.read_string()?;
                self.context.reader.skip("connections between fields");
            }
            let is_ignored = flags & 1 != 0;
            element.fields.push((field, if is_ignored { Value::Words([].into()) } else { value }));
        }
        Ok(())
    }

    fn parse_value(&mut self, kind: &str) -> Result<Value> {
        let count = if kind.starts_with("MF") { self.read_u32()? } else { 1 };
        let float = |word| f64::from(f32::from_be_bytes(word));
        let (width, number): (usize, fn([u8; 4]) -> f64) = match kind.get(2..).unwrap_or_default() {
            "Bool" | "Int32" | "Long" | "Short" | "UShort" => {
                (1, |word| i32::from_be_bytes(word).into())
            }
            "UInt32" | "ULong" => (1, |word| u32::from_be_bytes(word).into()),
            "Float" => (1, float),
            "Vec2f" => (2, float),
            "Vec3f" | "Color" => (3, float),
            "Vec4f" | "Rotation" | "Plane" => (4, float),
            "Matrix" => (16, float),
            "String" | "Name" | "Enum" => {
                return Ok(Value::Words(
                    (0..count).map(|_| self.read_string()).collect::<Result<_>>()?,
                ));
            }
            "BitMask" => {
                let words = std::iter::repeat_with(|| self.read_string());
                let words =
                    words.take_while(|word| !word.as_ref().is_ok_and(|word| word.is_empty()));
                return Ok(Value::Words(words.collect::<Result<_>>()?));
            }
            "Node" => {
                return Ok(Value::Elements(
                    (0..count)
                        .filter_map(|_| self.parse_node().transpose())
                        .collect::<Result<_>>()?,
                ));
            }
            "Image" => return self.parse_image(),
            _ => return Err(self.error(format!("unsupported field type {kind}"))),
        };
        let words = self.take(count.saturating_mul(width * 4))?.as_chunks().0;
        let numbers = Vec::from_iter(words.iter().map(|&word| number(word)));
        match numbers.iter().all(|number| number.is_finite()) {
            true => Ok(Value::Numbers(numbers.into())),
            false => Err(self.error("a number is not finite")),
        }
    }

    /// Reads an image in the layout of the text format: width, height, channel count, and one
    /// number per pixel.
    fn parse_image(&mut self) -> Result<Value> {
        let [width, height, channels] = [self.read_u32()?, self.read_u32()?, self.read_u32()?];
        let stride = if self.is_legacy { 4 } else { channels.max(1) };
        let pixels = self.take(width.saturating_mul(height).saturating_mul(stride))?.chunks(stride);
        let pixels =
            pixels.map(|pixel| pixel.iter().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte)));
        let size = [width, height, channels].map(|count| count as f64);
        Ok(Value::Numbers(size.into_iter().chain(pixels).collect()))
    }
}
