//! Options that supply what an input file does not declare.

use clap::ValueEnum;
use geodrape::vector::{Antimeridian, ReadOptions, ReferenceSystem, ShapeOptions};
use geodrape::{OpenOptions, model, raster};

use crate::output;

#[derive(clap::Args)]
pub(crate) struct CrsOption {
    /// The reference system of files that declare none, such as EPSG:27700
    #[arg(long, value_name = "CODE")]
    crs: Option<ReferenceSystem>,
}

impl CrsOption {
    pub(crate) fn raster_options(&self) -> raster::ReadOptions {
        raster::ReadOptions {
            crs: self.crs.clone(),
            progress: Some(output::create_overview_progress()),
            network_observer: Some(output::create_network_observer()),
            ..Default::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct InputOptions {
    #[command(flatten)]
    crs: CrsOption,
    /// How to interpret a ring with edges longer than 180 degrees
    #[arg(long, value_enum, value_name = "WAY")]
    antimeridian: Option<Crossing>,
    /// Treat properties such as radius and path as ordinary ones
    #[arg(long)]
    no_shape_properties: bool,
    /// The file gives latitude, or northing, first
    #[arg(long)]
    swap_axes: bool,
    /// Read only this layer of a GeoPackage, a TopoJSON file or an archive
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// A CSV file's longitude and latitude columns, or its one column of WKT
    #[arg(long, value_name = "LON,LAT", value_delimiter = ',')]
    columns: Vec<String>,
    /// The encoding of CSV, XML or a Shapefile's table, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Follow a KML file's or a model's links to local files outside its directory
    #[arg(long)]
    allow_outside_links: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Crossing {
    /// Edges go the short way, across the antimeridian
    Short,
    /// Edges are as written
    Planar,
}

impl InputOptions {
    pub(crate) fn options(&self) -> OpenOptions {
        let antimeridian = match self.antimeridian {
            None => Antimeridian::Auto,
            Some(Crossing::Short) => Antimeridian::Short,
            Some(Crossing::Planar) => Antimeridian::Planar,
        };
        OpenOptions {
            read: ReadOptions {
                crs: self.crs.crs.clone(),
                swap_axes: self.swap_axes,
                layer: self.layer.clone(),
                columns: self.columns.clone(),
                encoding: self.encoding.clone(),
                allow_outside_links: self.allow_outside_links,
            },
            shapes: ShapeOptions {
                ignore_shape_properties: self.no_shape_properties,
                antimeridian,
            },
            model: model::ReadOptions {
                allows_outside_links: self.allow_outside_links,
                ..Default::default()
            },
            raster: self.crs.raster_options(),
            ..Default::default()
        }
    }
}
