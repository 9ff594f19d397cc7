//! The fingerprint and location of an open file.

use resource_io::Resource;

/// The properties of a [`Resource`] that are needed after it has been moved into its reader.
#[derive(Clone, Copy)]
pub(super) struct FileOrigin {
    pub(super) fingerprint: Option<u64>,
    pub(super) is_remote: bool,
}

impl FileOrigin {
    pub(super) fn from_resource(resource: &Resource) -> Self {
        Self { fingerprint: resource.fingerprint(), is_remote: resource.is_remote() }
    }
}
