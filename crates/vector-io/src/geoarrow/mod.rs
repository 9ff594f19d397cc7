//! GeoArrow in Arrow's IPC file and stream formats.
//!
//! The Arrow crates take longer to build than all the other readers together, and trust lengths
//! that must be validated, so this module reads and writes the few required layouts itself.

mod array;
mod geometry;
mod messages;
mod metadata;
mod native;
mod projjson;
mod read;
mod schema;
mod value;
mod write;
mod write_ipc;
mod write_property;
mod write_wkb;

pub(crate) use read::read;
pub(crate) use write::write;

const MAGIC: &[u8; 6] = b"ARROW1";
const CONTINUATION: [u8; 4] = [0xff; 4];
const EXTENSION_NAME: &str = "ARROW:extension:name";
const EXTENSION_METADATA: &str = "ARROW:extension:metadata";
const JSON_EXTENSION: &str = "arrow.json";
/// Field metadata that marks the column of features' ids. Other programs see an ordinary column.
const ROLE: &str = "geodrape:role";

/// The tags of `Message.fbs`'s header union.
mod message {
    pub(super) const SCHEMA: u8 = 1;
    pub(super) const DICTIONARY: u8 = 2;
    pub(super) const BATCH: u8 = 3;
}

/// The tags of `Schema.fbs`'s type union.
mod tag {
    pub(super) const NULL: u8 = 1;
    pub(super) const INT: u8 = 2;
    pub(super) const FLOAT: u8 = 3;
    pub(super) const BINARY: u8 = 4;
    pub(super) const UTF8: u8 = 5;
    pub(super) const BOOL: u8 = 6;
    pub(super) const DECIMAL: u8 = 7;
    pub(super) const DATE: u8 = 8;
    pub(super) const TIME: u8 = 9;
    pub(super) const TIMESTAMP: u8 = 10;
    pub(super) const LIST: u8 = 12;
    pub(super) const STRUCT: u8 = 13;
    pub(super) const UNION: u8 = 14;
    pub(super) const FIXED_BINARY: u8 = 15;
    pub(super) const FIXED_LIST: u8 = 16;
    pub(super) const MAP: u8 = 17;
    pub(super) const DURATION: u8 = 18;
    pub(super) const LARGE_BINARY: u8 = 19;
    pub(super) const LARGE_UTF8: u8 = 20;
    pub(super) const LARGE_LIST: u8 = 21;
    pub(super) const BINARY_VIEW: u8 = 23;
    pub(super) const UTF8_VIEW: u8 = 24;
}
