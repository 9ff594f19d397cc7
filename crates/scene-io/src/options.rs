//! Read options and resource limits.

/// Options for [`Model::open`](crate::Model::open) and
/// [`Model::from_bytes`](crate::Model::from_bytes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReadOptions {
    /// Allows links to files outside the model's directory. Network URLs are never fetched.
    pub allows_outside_links: bool,
    /// The contents of a TrueType or OpenType font, used for all text nodes. If `None`, text nodes
    /// are skipped.
    pub font: Option<&'static [u8]>,
    /// The resource limits above which a model is rejected.
    pub limits: Limits,
}

/// Resource limits for a model, including its linked files, after decompression and instancing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// The maximum total size of files and decoded images, in bytes. The default is 2 GiB.
    pub bytes: usize,
    /// The maximum gzip compression ratio for output larger than 16 MiB. The default is 200.
    pub compression: usize,
    /// The maximum node count. The default is one million.
    pub nodes: usize,
    /// The maximum total of face vertices and keyframe values, counted once per instance. The
    /// default is 200 million.
    pub vertices: usize,
}

impl Limits {
    /// The maximum nesting depth of nodes in VRML and Inventor files.
    pub const MAX_DEPTH: usize = 200;
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 2 << 30, compression: 200, nodes: 1_000_000, vertices: 200_000_000 }
    }
}
