//! Model file formats and their detection.

use std::fmt;

/// A model file format. Any format may be gzip-compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelFormat {
    /// VRML97, also called VRML 2.0.
    Vrml97,
    /// VRML 1.0, a subset of Open Inventor. Requires the `inventor` feature.
    Vrml1,
    /// Open Inventor in the text encoding.
    Inventor,
    /// Open Inventor in the binary encoding.
    BinaryInventor,
    /// glTF 2 in the JSON encoding.
    Gltf,
    /// glTF 2 in the binary container.
    Glb,
}

impl ModelFormat {
    /// The file extensions of models, in lower case and without a dot.
    pub const EXTENSIONS: &[&str] = &["wrl", "wrz", "vrml", "iv", "gltf", "glb"];

    /// Detects the format from `header`, the first bytes of an uncompressed file. Any JSON object
    /// is classified as glTF. Returns `None` if the signature is unknown.
    pub fn from_header(header: &[u8]) -> Option<Self> {
        let text = header.trim_prefix("\u{feff}".as_bytes()).trim_ascii_start();
        let line = text[..text.len().min(40)].split(|byte| b"\r\n".contains(byte)).next()?;
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        match Vec::from_iter(line.trim_start_matches('#').split_ascii_whitespace())[..] {
            _ if text.starts_with(b"glTF") => Some(Self::Glb),
            _ if text.starts_with(b"{") => Some(Self::Gltf),
            ["vrml", version, ..] if version.starts_with("v1") => Some(Self::Vrml1),
            ["vrml", version, ..] if version.starts_with("v2") => Some(Self::Vrml97),
            ["inventor", _, "binary", ..] => Some(Self::BinaryInventor),
            ["inventor", ..] => Some(Self::Inventor),
            _ => None,
        }
    }
}

impl fmt::Display for ModelFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Vrml97 => "VRML97",
            Self::Vrml1 => "VRML 1.0",
            Self::Inventor => "Inventor",
            Self::BinaryInventor => "binary Inventor",
            Self::Gltf => "glTF",
            Self::Glb => "GLB",
        })
    }
}
