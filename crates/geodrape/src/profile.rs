//! Terrain profiles.

use geo_math::{Location, Meters};
use path_interp::Geodesy;
use shape_tess::Shape;
use terrain_lod::{LoadError, Stack};

/// Terrain heights at equal intervals along a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// Pairs of the distance along the line and the height, which is `None` where no source has
    /// data.
    pub samples: Vec<(Meters, Option<Meters>)>,
}

impl Profile {
    /// Samples the finest heights of `stack` at `samples` points along `line`, following its path
    /// type through each of its parts. It may wait for data.
    ///
    /// # Errors
    ///
    /// If a height source fails.
    pub fn sample_line(line: &Shape, stack: &Stack, samples: usize) -> Result<Self, LoadError> {
        let (view, geodesy) = (line.view(), Geodesy::wgs84());
        let edges = view.ring_ranges().flat_map(|ring| view.coordinates[ring].windows(2));
        let mut length = 0.0;
        let edges = Vec::from_iter(edges.map(|ends| {
            let [from, to] = [ends[0], ends[1]].map(|[lon, lat]| Location::clamped(lon, lat));
            let start = length;
            length += geodesy.distance(view.path, from, to).0;
            (start, from, to)
        }));
        let steps = samples.max(2) - 1;
        let along = Vec::from_iter(
            (0..=steps).filter(|_| length > 0.0).map(|step| length * step as f64 / steps as f64),
        );
        let locations = along.iter().map(|&along| {
            let (start, from, to) = edges[edges.partition_point(|edge| edge.0 <= along) - 1];
            let azimuth = geodesy.azimuth(view.path, from, to);
            geodesy.destination(view.path, from, azimuth, Meters(along - start)).unwrap_or(to)
        });
        let heights = stack.profile(locations)?;
        Ok(Self { samples: along.into_iter().map(Meters).zip(heights).collect() })
    }

    /// Returns the line's length.
    pub fn length(&self) -> Meters {
        self.samples.last().map_or(Meters(0.0), |sample| sample.0)
    }

    /// Returns the minimum and the maximum height, or `None` if no sample has one.
    pub fn range(&self) -> Option<[Meters; 2]> {
        Some([self.heights().reduce(f64::min)?, self.heights().reduce(f64::max)?].map(Meters))
    }

    /// Returns the total ascent and the total descent between samples.
    pub fn ascent_and_descent(&self) -> [Meters; 2] {
        let rises = || self.heights().zip(self.heights().skip(1)).map(|(from, to)| to - from);
        [1.0, -1.0].map(|sign| Meters(rises().fold(0.0, |sum, rise| sum + (sign * rise).max(0.0))))
    }

    fn heights(&self) -> impl Iterator<Item = f64> {
        self.samples.iter().filter_map(|sample| Some(sample.1?.0))
    }
}
