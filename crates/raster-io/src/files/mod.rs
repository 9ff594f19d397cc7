//! Single-image file formats. Each reader describes its file as a
//! [`BandFile`](band_file::BandFile).

mod band_file;
mod band_interpretation;
mod band_roles;
mod bands;
mod block_cache;
pub(crate) mod dted;
mod gdal_metadata;
#[cfg(feature = "geotiff")]
pub(crate) mod geotiff;
pub(crate) mod image_file;
mod inference;
mod interpret;
mod origin;
mod row_decoder;
mod sampler;
mod sidecars;
mod source;
pub(crate) mod srtm;
mod stretch;
