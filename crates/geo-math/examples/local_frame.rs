//! Prints the position of Mont Blanc in the east-north-up frame of Geneva.

use geo_math::{Ellipsoid, Location, LocationError, Meters};

fn main() -> Result<(), LocationError> {
    let earth = Ellipsoid::WGS84;
    let geneva = earth.local_frame(Location::from_degrees(6.143, 46.204)?.at(Meters(375.0)));
    let summit = earth.to_cartesian(Location::from_degrees(6.865, 45.833)?.at(Meters(4806.0)));
    let local = geneva.to_local(summit);
    println!(
        "{:.0} m east, {:.0} m north, {:.0} m above the horizontal",
        local.x, local.y, local.z
    );
    Ok(())
}
