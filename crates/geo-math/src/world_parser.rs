//! Parses a [`World`] from a projection name.

use std::str::FromStr;

use crate::{
    Angle, World,
    projection::{
        Equirectangular, Hemisphere, Mercator, Polar, PolarKind, Sinusoidal, TransverseMercator,
    },
};

/// The error returned when a string is not the name of a [`World`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a projection; use globe, equirectangular, mercator, north-polar, south-polar, ups-north, \
     ups-south, gnomonic-north, gnomonic-south, sinusoidal, transverse-mercator:LON or a zone such as utm:33N"
)]
pub struct ParseWorldError(String);

impl FromStr for World {
    type Err = ParseWorldError;

    /// Parses `globe`, `equirectangular`, `mercator`, `sinusoidal`, `north-polar`, `south-polar`,
    /// `ups-north`, `ups-south`, `gnomonic-north`, `gnomonic-south`, `transverse-mercator:LON` or a
    /// zone such as `utm:33N`. Ignores case and surrounding whitespace.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        parse_world(&name.trim().to_ascii_lowercase())
            .ok_or_else(|| ParseWorldError(name.to_owned()))
    }
}

fn parse_world(name: &str) -> Option<World> {
    use Hemisphere::{North, South};
    let polar = |kind, hemisphere| World::flat(Polar { kind, hemisphere });
    Some(match name.split_once(':').unwrap_or((name, "")) {
        ("globe", "") => World::default(),
        ("equirectangular", "") => World::flat(Equirectangular),
        ("mercator", "") => World::flat(Mercator),
        ("sinusoidal", "") => World::flat(Sinusoidal),
        ("north-polar", "") => polar(PolarKind::Equidistant, North),
        ("south-polar", "") => polar(PolarKind::Equidistant, South),
        ("ups-north", "") => polar(PolarKind::Ups, North),
        ("ups-south", "") => polar(PolarKind::Ups, South),
        ("gnomonic-north", "") => polar(PolarKind::Gnomonic, North),
        ("gnomonic-south", "") => polar(PolarKind::Gnomonic, South),
        ("transverse-mercator", meridian) => {
            let meridian = meridian.parse().ok().filter(|degrees: &f64| degrees.is_finite())?;
            World::flat(TransverseMercator::new(Angle::from_degrees(meridian)))
        }
        ("utm", zone) => {
            let north = zone.strip_suffix('n').map(|number| (number, North));
            let (number, hemisphere) =
                north.or(zone.strip_suffix('s').map(|number| (number, South)))?;
            World::flat(TransverseMercator::utm(number.parse().ok()?, hemisphere)?)
        }
        _ => return None,
    })
}
