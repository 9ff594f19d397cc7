//! Compares the path types between Santiago and Sydney.

use path_interp::geo_math::{Angle, Location};
use path_interp::{Geodesy, PathType, split_at_antimeridian};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let earth = Geodesy::wgs84();
    let (from, to) =
        (Location::from_degrees(-70.79, -33.39)?, Location::from_degrees(151.18, -33.95)?);
    for path in PathType::ALL {
        let route = earth.densify(path, &[from, to], Angle::from_degrees(0.01))?;
        println!(
            "{:>12}: {:6.0} km, initial azimuth {:6.1} degrees; {} points in {} parts",
            path.name(),
            earth.distance(path, from, to).0 / 1000.0,
            earth.azimuth(path, from, to).degrees(),
            route.len(),
            split_at_antimeridian(&route).len(),
        );
    }
    Ok(())
}
