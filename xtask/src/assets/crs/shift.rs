//! Reduces the operations from a datum to WGS 84, as `projinfo` prints them, to table rows.

use anyhow::Result;

use super::Installation;

/// EPSG's value for an unknown accuracy.
const UNKNOWN_ACCURACY: f64 = 999.0;

/// A geographic offset followed by a Helmert transformation.
pub(super) struct Shift {
    /// West, south, east and north. East is past 180 across the antimeridian.
    bounds: [f64; 4],
    /// In metres.
    accuracy: f64,
    /// Arc seconds added to longitude and latitude.
    offset: [f64; 2],
    /// The PROJ terms of the ellipsoid that the Helmert transformation starts on, if there is one.
    pub(super) ellipsoid_terms: Option<String>,
    /// As in `+towgs84`: metres, position-vector rotations in arc seconds, and ppm.
    parameters: [f64; 7],
}

/// Lists the operations from the system `source` to WGS 84 that need no grid, most accurate first.
/// There are none for a datum on GRS 80 that is within a few metres of WGS 84.
pub(super) fn list_shifts(
    installation: &Installation,
    source: &str,
    prime_meridian: f64,
    is_on_grs80: bool,
) -> Result<Vec<Shift>> {
    let text = installation.run_projinfo(
        source,
        "-t EPSG:4326 -o PROJ,WKT2:2019 --single-line --spatial-test intersects \
         --grid-check discard_missing --hide-ballpark",
    )?;
    let operations = text.split("Operation No.");
    let mut shifts: Vec<_> =
        operations.filter_map(|text| Shift::parse(text, prime_meridian)).collect();
    if is_on_grs80 && shifts.iter().any(Shift::is_negligible) {
        return Ok(Vec::new());
    }
    shifts.sort_by(|a, b| {
        a.accuracy.total_cmp(&b.accuracy).then(a.get_area().total_cmp(&b.get_area()))
    });
    let mut kept: Vec<Shift> = Vec::new();
    for shift in shifts {
        if !kept.iter().any(|better| better.covers(&shift)) {
            kept.push(shift);
        }
    }
    Ok(kept)
}

impl Shift {
    /// Returns `None` unless `operation` consists of offsets followed by Helmert steps.
    fn parse(operation: &str, prime_meridian: f64) -> Option<Self> {
        let find_last = |key: &str| operation.rsplit_once(key)?.1.split(']').next();
        let sides: Vec<f64> = find_last("BBOX[")?.split(',').flat_map(str::parse).collect();
        let [south, west, north, east] = sides.try_into().ok()?;
        let accuracy = find_last("OPERATIONACCURACY[").and_then(|text| text.parse().ok());
        // Without an accuracy of its own, a concatenated operation ends with that of one step.
        let accuracy = accuracy.filter(|_| !operation.contains(", unknown accuracy,"));
        let mut shift = Self {
            bounds: [west, south, if east < west { east + 360.0 } else { east }, north],
            accuracy: accuracy.unwrap_or(UNKNOWN_ACCURACY),
            // geo-math has already moved longitudes from the datum's meridian to Greenwich.
            offset: [-prime_meridian * 3600.0, 0.0],
            ellipsoid_terms: None,
            parameters: [0.0; 7],
        };
        for step in operation.lines().find(|line| line.starts_with("+proj="))?.split("+step") {
            let get_text =
                |key: &str| step.split(' ').find_map(|term| term.strip_prefix(&format!("+{key}=")));
            let get_number = |key| get_text(key).and_then(|text| text.parse().ok()).unwrap_or(0.0);
            let sign = if step.contains("+inv") { -1.0 } else { 1.0 };
            match get_text("proj")? {
                "helmert" | "molobadekas" => {
                    let mut parameters = ["x", "y", "z", "rx", "ry", "rz", "s"].map(get_number);
                    let is_frame = get_text("convention") == Some("coordinate_frame");
                    if is_frame {
                        parameters[3..6].iter_mut().for_each(|angle| *angle = -*angle);
                    }
                    if step.contains("+exact") {
                        shift.add_second_order_rotation(parameters, is_frame, sign);
                    }
                    shift.add_helmert(parameters, ["px", "py", "pz"].map(get_number), sign);
                }
                "geogoffset" => {
                    shift.offset[0] += sign * get_number("dlon");
                    shift.offset[1] += sign * get_number("dlat");
                }
                // A meridian with a name is the datum's own.
                "longlat" => {
                    let meridian =
                        get_text("pm").map(|text| text.parse().unwrap_or(prime_meridian));
                    shift.offset[0] -= sign * meridian.unwrap_or(0.0) * 3600.0;
                }
                "cart" if shift.ellipsoid_terms.is_none() => {
                    shift.ellipsoid_terms = Some(step.replace("+proj=cart", "").trim().to_owned());
                }
                "cart" | "push" | "pop" | "pipeline" | "noop" | "axisswap" | "unitconvert" => {}
                _ => return None,
            }
        }
        Some(shift)
    }

    /// Adds a Helmert step about `pivot`. Steps this small add up, to within millimetres.
    fn add_helmert(&mut self, mut step: [f64; 7], pivot: [f64; 3], sign: f64) {
        // A rotation about a pivot is a rotation about the centre, and then a translation.
        for axis in 0..3 {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            let cross = step[3 + next] * pivot[last] - step[3 + last] * pivot[next];
            step[axis] -= (cross / 3600.0).to_radians() + step[6] * 1e-6 * pivot[axis];
        }
        self.parameters.iter_mut().zip(step).for_each(|(sum, value)| *sum += sign * value);
    }

    /// Adds, as a translation at the centre of the region, the difference between the exact
    /// rotations of `step` and their small-angle approximation. It reaches 10 m.
    fn add_second_order_rotation(&mut self, step: [f64; 7], is_frame: bool, sign: f64) {
        let [lon, lat] =
            [0, 1].map(|axis| self.bounds[axis].midpoint(self.bounds[axis + 2]).to_radians());
        let center =
            [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()].map(|value| value * 6.371e6);
        let (mut exact, mut linear) = (center, center);
        for axis in if is_frame { [0, 1, 2] } else { [2, 1, 0] } {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            let angle = (step[3 + axis] / 3600.0).to_radians();
            let (sin, cos) = angle.sin_cos();
            (exact[next], exact[last]) =
                (exact[next] * cos - exact[last] * sin, exact[next] * sin + exact[last] * cos);
            linear[next] -= center[last] * angle;
            linear[last] += center[next] * angle;
        }
        (0..3).for_each(|axis| self.parameters[axis] += sign * (exact[axis] - linear[axis]));
    }

    fn is_negligible(&self) -> bool {
        let limits = [0.1, 0.1, 3.0, 3.0, 3.0, 0.1, 0.1, 0.1, 0.5];
        let values = self.offset.iter().chain(&self.parameters);
        values.zip(limits).all(|(value, limit)| value.abs() <= limit)
    }

    fn get_area(&self) -> f64 {
        (self.bounds[2] - self.bounds[0]) * (self.bounds[3] - self.bounds[1])
    }

    fn covers(&self, other: &Self) -> bool {
        let (own, other) = (self.bounds, other.bounds);
        (0..2).all(|axis| own[axis] <= other[axis] && other[axis + 2] <= own[axis + 2])
    }

    /// Formats a table row. `ellipsoid_key` is that of [`Self::ellipsoid_terms`].
    pub(super) fn format_row(&self, ellipsoid_key: Option<u32>) -> String {
        let mut numbers = [&self.bounds[..], &[self.accuracy], &self.offset].concat();
        if let Some(key) = ellipsoid_key {
            numbers.push(key.into());
            numbers
                .extend(&self.parameters[..if self.parameters[3..] == [0.0; 4] { 3 } else { 7 }]);
        }
        let rounded = numbers.iter().map(|number| ((number * 1e4).round() / 1e4 + 0.0).to_string());
        rounded.collect::<Vec<_>>().join(",")
    }
}
