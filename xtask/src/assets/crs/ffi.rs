//! The C APIs of PROJ and GDAL, loaded at run time.
//!
//! Their programs handle one system per process, which is too slow for 10,000 systems.

#![expect(unsafe_code, reason = "calls C libraries")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use libloading::{Library, library_filename};

use super::Installation;

type Handle = *mut c_void;
type Text = *const c_char;

/// Declares a struct of function pointers, and a `load` function that fills it from a library.
macro_rules! declare_api {
    ($api:ident { $($name:ident($($argument:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        struct $api {
            $($name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $api {
            fn load(installation: &Installation, name: &str) -> Result<Self> {
                let path = installation.prefix.join("lib").join(library_filename(name));
                // SAFETY: the signatures are those of the library's headers, and the library is
                // leaked, so the pointers stay valid.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(path)?));
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }
    };
}

declare_api!(ProjApi {
    proj_context_set_search_paths(Handle, c_int, *const Text) -> ();
    proj_context_set_enable_network(Handle, c_int) -> c_int;
    proj_log_level(Handle, c_int) -> c_int;
    proj_create(Handle, Text) -> Handle;
    proj_destroy(Handle) -> Handle;
    proj_as_wkt(Handle, Handle, c_int, *const Text) -> Text;
    proj_as_projjson(Handle, Handle, *const Text) -> Text;
    proj_as_proj_string(Handle, Handle, c_int, *const Text) -> Text;
    proj_is_equivalent_to_with_ctx(Handle, Handle, Handle, c_int) -> c_int;
    proj_crs_get_geodetic_crs(Handle, Handle) -> Handle;
    proj_crs_get_datum_forced(Handle, Handle) -> Handle;
    proj_crs_demote_to_2D(Handle, Text, Handle) -> Handle;
    proj_crs_create_bound_crs_to_WGS84(Handle, Handle, *const Text) -> Handle;
    proj_get_area_of_use(Handle, Handle, *mut f64, *mut f64, *mut f64, *mut f64, *mut Text) -> c_int;
    proj_create_crs_to_crs_from_pj(Handle, Handle, Handle, Handle, *const Text) -> Handle;
    proj_normalize_for_visualization(Handle, Handle) -> Handle;
    proj_trans(Handle, c_int, Coordinate) -> Coordinate;
    proj_trans_get_last_used_operation(Handle) -> Handle;
    proj_coordoperation_has_ballpark_transformation(Handle, Handle) -> c_int;
});

declare_api!(GdalApi {
    OSRSetPROJSearchPaths(*const Text) -> ();
    CPLQuietErrorHandler() -> ();
    CPLSetErrorHandler(unsafe extern "C" fn()) -> Handle;
    CPLSetConfigOption(Text, Text) -> ();
    GDALAllRegister() -> ();
    GDALGetDriverByName(Text) -> Handle;
    GDALCreate(Handle, Text, c_int, c_int, c_int, c_int, *const Text) -> Handle;
    GDALOpen(Text, c_int) -> Handle;
    GDALClose(Handle) -> c_int;
    GDALSetProjection(Handle, Text) -> c_int;
    GDALGetProjectionRef(Handle) -> Text;
    GDALSetGeoTransform(Handle, *const f64) -> c_int;
});

/// `PJ_COORD`.
#[repr(C)]
struct Coordinate([f64; 4]);

/// A text format in which PROJ exports a system.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    EsriWkt1,
    GdalWkt1,
    Wkt2,
    /// WKT2:2015 without the units and keywords that have defaults.
    SimplifiedWkt2,
    ProjJson,
    ProjString,
}

/// PROJ's default context, with no network access.
pub(super) struct Proj(ProjApi);

/// A `PJ`: a system, a datum or an operation.
pub(super) struct Object<'a> {
    api: &'a ProjApi,
    handle: Handle,
}

impl Proj {
    pub(super) fn load(installation: &Installation) -> Result<Self> {
        let api = ProjApi::load(installation, "proj")?;
        let directory = encode_path(&installation.get_data_directory())?;
        // SAFETY: a null context is the default one, and PROJ copies the path.
        unsafe {
            (api.proj_context_set_search_paths)(null_mut(), 1, &directory.as_ptr());
            (api.proj_context_set_enable_network)(null_mut(), 0);
            (api.proj_log_level)(null_mut(), 0);
        }
        Ok(Self(api))
    }

    /// Parses a code or a definition in any [`Format`].
    pub(super) fn parse(&self, text: &str) -> Option<Object<'_>> {
        let text = CString::new(text).ok()?;
        // SAFETY: `text` outlives the call.
        Object::new(&self.0, unsafe { (self.0.proj_create)(null_mut(), text.as_ptr()) })
    }
}

impl<'a> Object<'a> {
    fn new(api: &'a ProjApi, handle: Handle) -> Option<Self> {
        (!handle.is_null()).then(|| Self { api, handle })
    }

    /// Returns `None` if `format` cannot express the object.
    pub(super) fn export(&self, format: Format) -> Option<String> {
        let (api, handle, options) = (self.api, self.handle, [c"MULTILINE=NO".as_ptr(), null()]);
        // SAFETY: `handle` is live, `options` ends with null, and the result is copied at once.
        unsafe {
            let export_wkt = |kind| (api.proj_as_wkt)(null_mut(), handle, kind, options.as_ptr());
            copy_text(match format {
                Format::SimplifiedWkt2 => export_wkt(1),
                Format::Wkt2 => export_wkt(2),
                Format::GdalWkt1 => export_wkt(4),
                Format::EsriWkt1 => export_wkt(5),
                Format::ProjJson => (api.proj_as_projjson)(null_mut(), handle, options.as_ptr()),
                Format::ProjString => (api.proj_as_proj_string)(null_mut(), handle, 0, null()),
            })
        }
    }

    /// Compares two systems, ignoring metadata and the axis order of geographic systems.
    pub(super) fn is_equivalent_to(&self, other: &Self) -> bool {
        let compare = self.api.proj_is_equivalent_to_with_ctx;
        // SAFETY: both handles are live.
        unsafe { compare(null_mut(), self.handle, other.handle, 2) != 0 }
    }

    pub(super) fn get_geographic_system(&self) -> Option<Self> {
        // SAFETY: the handle is live.
        Self::new(self.api, unsafe {
            (self.api.proj_crs_get_geodetic_crs)(null_mut(), self.handle)
        })
    }

    /// Returns a system's datum, or its datum ensemble as a datum.
    pub(super) fn get_datum(&self) -> Option<Self> {
        // SAFETY: the handle is live.
        Self::new(self.api, unsafe {
            (self.api.proj_crs_get_datum_forced)(null_mut(), self.handle)
        })
    }

    /// Returns a system without its vertical axis.
    pub(super) fn to_horizontal(&self) -> Option<Self> {
        let demote = self.api.proj_crs_demote_to_2D;
        // SAFETY: the handle is live, and the name is optional.
        Self::new(self.api, unsafe { demote(null_mut(), null(), self.handle) })
    }

    /// Returns a system with its Helmert transformation to WGS 84 attached, if it has only one.
    pub(super) fn to_bound_system(&self) -> Option<Self> {
        let bind = self.api.proj_crs_create_bound_crs_to_WGS84;
        // SAFETY: the handle is live, and the options are optional.
        Self::new(self.api, unsafe { bind(null_mut(), self.handle, null()) })
    }

    /// Returns west, south, east and north in degrees.
    pub(super) fn get_area_of_use(&self) -> Option<[f64; 4]> {
        let mut bounds = [0.0; 4];
        let [west, south, east, north] = &mut bounds;
        let get_area = self.api.proj_get_area_of_use;
        // SAFETY: the handle is live, the bounds are writable, and the name is optional.
        let status =
            unsafe { get_area(null_mut(), self.handle, west, south, east, north, null_mut()) };
        (status != 0 && bounds[0] >= -180.0).then_some(bounds)
    }

    /// Returns the operation from this system to `target`, with easting or longitude first.
    pub(super) fn create_operation(&self, target: &Self) -> Option<Self> {
        let create = self.api.proj_create_crs_to_crs_from_pj;
        // SAFETY: the handles are live, and the area and the options are optional.
        unsafe {
            let handle = create(null_mut(), self.handle, target.handle, null_mut(), null());
            let operation = Self::new(self.api, handle)?;
            let normalize = self.api.proj_normalize_for_visualization;
            Self::new(self.api, normalize(null_mut(), operation.handle))
        }
    }

    /// Applies an operation, or its inverse. Returns `None` outside its domain.
    pub(super) fn transform(&self, [x, y]: [f64; 2], is_inverse: bool) -> Option<[f64; 2]> {
        let (direction, input) = (if is_inverse { -1 } else { 1 }, [x, y, 0.0, f64::INFINITY]);
        // SAFETY: the handle is live.
        let Coordinate([x, y, ..]) =
            unsafe { (self.api.proj_trans)(self.handle, direction, Coordinate(input)) };
        (x.is_finite() && y.is_finite()).then_some([x, y])
    }

    /// Returns `true` if the last [`transform`](Self::transform) found no datum shift to apply.
    pub(super) fn used_ballpark(&self) -> bool {
        let is_ballpark = self.api.proj_coordoperation_has_ballpark_transformation;
        // SAFETY: both handles are live.
        unsafe {
            Self::new(self.api, (self.api.proj_trans_get_last_used_operation)(self.handle))
                .is_some_and(|operation| is_ballpark(null_mut(), operation.handle) != 0)
        }
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is owned, and is not used again.
        unsafe { (self.api.proj_destroy)(self.handle) };
    }
}

/// GDAL, set to write no `.aux.xml` files and no messages.
pub(super) struct Gdal(GdalApi);

impl Gdal {
    pub(super) fn load(installation: &Installation) -> Result<Self> {
        let api = GdalApi::load(installation, "gdal")?;
        let directory = encode_path(&installation.get_data_directory())?;
        // SAFETY: the list ends with null, and GDAL copies the strings. Only GDAL calls the
        // handler, with its true signature.
        unsafe {
            (api.OSRSetPROJSearchPaths)([directory.as_ptr(), null()].as_ptr());
            (api.CPLSetErrorHandler)(api.CPLQuietErrorHandler);
            (api.CPLSetConfigOption)(c"GDAL_PAM_ENABLED".as_ptr(), c"NO".as_ptr());
            (api.CPLSetConfigOption)(
                c"GDAL_DISABLE_READDIR_ON_OPEN".as_ptr(),
                c"EMPTY_DIR".as_ptr(),
            );
            (api.GDALAllRegister)();
        }
        Ok(Self(api))
    }

    /// Writes a one-pixel GeoTIFF in the system `wkt`, and returns the WKT that GDAL reads from
    /// it, which is empty if GeoTIFF keys cannot express the system.
    pub(super) fn write_geotiff(&self, path: &Path, wkt: &str) -> Result<String> {
        let (api, name, wkt) = (&self.0, encode_path(path)?, CString::new(wkt)?);
        // SAFETY: the strings outlive the calls, each dataset is checked before use and closed
        // once, and the WKT is copied before its dataset is closed.
        unsafe {
            let driver = (api.GDALGetDriverByName)(c"GTiff".as_ptr());
            let dataset = (api.GDALCreate)(driver, name.as_ptr(), 1, 1, 1, 1, null());
            ensure!(!dataset.is_null(), "GDAL cannot create {}", path.display());
            (api.GDALSetGeoTransform)(dataset, [1.0, 1.0, 0.0, 1.0, 0.0, -1.0].as_ptr());
            (api.GDALSetProjection)(dataset, wkt.as_ptr());
            (api.GDALClose)(dataset);
            let dataset = (api.GDALOpen)(name.as_ptr(), 0);
            ensure!(!dataset.is_null(), "GDAL cannot open {}", path.display());
            let stored = copy_text((api.GDALGetProjectionRef)(dataset));
            (api.GDALClose)(dataset);
            Ok(stored.unwrap_or_default())
        }
    }
}

fn encode_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}

/// # Safety
///
/// `text` must be null or point to a NUL-terminated string.
unsafe fn copy_text(text: Text) -> Option<String> {
    // SAFETY: guaranteed by the caller.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
