//! GeoTIFF, BigTIFF and cloud-optimised GeoTIFF.
//!
//! The `tiff` crate is not used: it reads on one thread, and has no palettes, masks or sparse files.

mod codec;
mod ifd;
mod keys;
mod photometric;
mod predictor;
mod system;
mod tags;

use std::path::Path;
use std::sync::Arc;

use resource_io::{Resource, compute_hash};
use terrain_lod::Cancel;

use ifd::Ifd;
use keys::Keys;
use tags::Tags;

use super::band_file::BandFile;
use super::bands::{BandReader, Bands};
use super::block_cache::{self, PixelLayout, RowSink};
use super::origin::FileOrigin;
use super::sidecars::{self, Georeference};
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::pyramid::layout::Level;
use crate::raster::Raster;

const IS_OVERVIEW: usize = 1;
const IS_MASK: usize = 4;

pub(crate) fn open(context: &OpenContext<'_>, resource: Resource) -> Result<Raster> {
    let (mut origin, resource) = (FileOrigin::from_resource(&resource), Arc::new(resource));
    let mut directories = tags::read_directories(&resource)?;
    let scale_warning = directories.first_mut().and_then(correct_negative_scale);
    let first =
        directories.first().ok_or_else(|| RasterErrorKind::malformed("it holds no image"))?;
    let mut ifds = IfdSet::default();
    ifds.add(&directories, &resource, false)?;
    for (extension, are_masks) in [("ovr", false), ("msk", true), ("msk.ovr", true)] {
        let sidecar_path = format!("{}.{extension}", context.spec.address);
        if Path::new(&sidecar_path).is_file() {
            let resource = Arc::new(context.fetcher.open(&sidecar_path)?);
            context.inputs.borrow_mut().add_file(&sidecar_path);
            origin.fingerprint = origin
                .fingerprint
                .map(|fingerprint| compute_hash((fingerprint, resource.fingerprint())));
            ifds.add(&tags::read_directories(&resource)?, &resource, are_masks)?;
        }
    }
    ifds.retain_usable();

    let (keys, full) = (Keys(first), &ifds.images[0]);
    let declared = Georeference { to_map: keys.transform(), system: system::stated(keys) };
    let (mut info, geotransform) =
        sidecars::resolve_georeference(context, "GeoTIFF", full.size, declared)?;
    (info.datum, info.attribution) = (keys.datum(), first.get_text(tags::COPYRIGHT));
    let metadata = photometric::read_band_metadata(first, full, context.spec.get_first_band())?;
    let uses_file_transform = context.spec.bounds.is_none();
    info.warnings.extend(
        scale_warning
            .filter(|_| uses_file_transform)
            .map(|text| format!("{}: {text}", context.name)),
    );
    let no_data =
        context.spec.no_data.or(sidecars::read_gdal_metadata(context).or(metadata.gdal).no_data);
    ifds.images.iter_mut().for_each(|ifd| ifd.no_data = no_data);
    let (levels, read) = ifds.into_reader(context, origin);
    BandFile { info, geotransform, levels, metadata, origin, read }.into_raster(context)
}

/// Makes a negative vertical pixel scale positive, as GDAL does, and returns a warning if it was.
///
/// By the standard it makes rows run northward, but its writers almost always mean a north-up image.
fn correct_negative_scale(directory: &mut Tags) -> Option<&'static str> {
    let scale =
        directory.numbers.get_mut(&tags::PIXEL_SCALE)?.get_mut(1).filter(|scale| **scale < 0.0)?;
    *scale = -*scale;
    Some("its vertical pixel scale is negative; as in GDAL, its rows are assumed to run southward")
}

/// The IFDs of an image and its overviews, and those of their masks.
#[derive(Default)]
struct IfdSet {
    images: Vec<Ifd>,
    masks: Vec<Ifd>,
}

impl IfdSet {
    /// Adds the IFDs of `file` that precede its second full-resolution image.
    fn add(&mut self, directories: &[Tags], file: &Arc<Resource>, are_masks: bool) -> Result<()> {
        for (index, tags) in directories.iter().enumerate() {
            let subfile_type = tags.get_integer(tags::SUBFILE_TYPE).unwrap_or(0);
            if index > 0 && subfile_type & (IS_OVERVIEW | IS_MASK) == 0 {
                break;
            }
            let ifd = Ifd::new(tags, file)?;
            if self.images.is_empty() || !(are_masks || subfile_type & IS_MASK != 0) {
                self.images.push(ifd);
            } else if ifd.bands * ifd.sample_type.byte_size() == 1 {
                self.masks.push(ifd);
            }
        }
        Ok(())
    }

    /// Removes the overviews that are incompatible with the full image, and sorts the rest finest
    /// first.
    fn retain_usable(&mut self) {
        let Ifd { size, bands, sample_type, .. } = self.images[0];
        let has_mask = |size| self.masks.iter().any(|mask| mask.size == size);
        // An overview without a mask would show the masked pixels.
        self.images.retain(|ifd| {
            (ifd.bands, ifd.sample_type) == (bands, sample_type)
                && ifd.size <= size
                && has_mask(ifd.size) == has_mask(size)
        });
        self.images.sort_by_key(|ifd| std::cmp::Reverse(ifd.size));
        self.images.dedup_by_key(|ifd| ifd.size);
    }

    fn into_reader(
        mut self,
        context: &OpenContext<'_>,
        origin: FileOrigin,
    ) -> (Vec<Level>, BandReader) {
        let Ifd { size, bands: band_count, sample_type, .. } = self.images[0];
        if let ([ifd], []) = (&self.images[..], &self.masks[..])
            && ifd.has_huge_strips()
        {
            let ifd = self.images.remove(0);
            let decode = move |sink: RowSink<'_>| {
                (0..size[1].div_ceil(ifd.block[1])).try_for_each(|strip| {
                    sink(&ifd.read([0, strip], &Cancel::default())?.unwrap_or_default())
                })
            };
            let (level, read) = block_cache::create_reader(
                context,
                origin,
                PixelLayout { size, sample_type, band_count },
                decode,
            );
            return (vec![level], read);
        }
        let levels = self.images.iter().map(|ifd| Level::new(ifd.size, ifd.block, size)).collect();
        let read = move |level: usize, block_index, cancel: &Cancel| {
            let ifd = &self.images[level];
            let Some(bytes) = ifd.read(block_index, cancel)? else { return Ok(None) };
            let mask = self.masks.iter().find(|mask| mask.size == ifd.size);
            let mask =
                mask.map(|mask| mask.read_mask_for_block(ifd, block_index, cancel)).transpose()?;
            Ok(Some(Bands { bytes, sample_type, band_count, mask }))
        };
        (levels, Box::new(read))
    }
}
