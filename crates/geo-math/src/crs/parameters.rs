//! The parameters of a projection, identified by role across the dialects that name them.

use super::{Result, normalize_name};

/// The part that a parameter plays in a projection method.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    OriginLatitude,
    /// The latitude at which a cone's false northing applies, where that is stated separately.
    FalseOriginLatitude,
    OriginLongitude,
    FalseEasting,
    FalseNorthing,
    Scale,
    FirstParallel,
    SecondParallel,
    PseudoParallel,
    Azimuth,
    GridRotation,
    FirstLatitude,
    FirstLongitude,
    SecondLatitude,
    SecondLongitude,
    Height,
    XScale,
    YScale,
    /// An Esri enumeration that selects a variant of the method.
    Variant,
}

/// The names of each role in EPSG's, GDAL's and Esri's dialects, normalized, and its EPSG codes.
#[rustfmt::skip]
const NAMES: [(Role, &str); 19] = [
    (Role::OriginLatitude, "8801 8811 8834 latitudeofnaturalorigin latitudeofprojectioncentre \
        latitudeoftopocentricorigin latitudeoforigin latitudeofcenter centralparallel"),
    (Role::FalseOriginLatitude, "8821 latitudeoffalseorigin"),
    (Role::OriginLongitude, "8802 8812 8822 8833 8835 longitudeofnaturalorigin \
        longitudeofprojectioncentre longitudeoffalseorigin longitudeoftopocentricorigin \
        longitudeoforigin longitudeofcenter centralmeridian"),
    (Role::FalseEasting, "8806 8816 8826 falseeasting eastingatprojectioncentre eastingatfalseorigin"),
    (Role::FalseNorthing, "8807 8817 8827 falsenorthing northingatprojectioncentre \
        northingatfalseorigin"),
    (Role::Scale, "8805 8815 8819 1038 scalefactor scalefactoratnaturalorigin scalefactoroninitialline \
        scalefactoratprojectioncentre scalefactoronpseudostandardparallel ellipsoidscalingfactor"),
    (Role::FirstParallel, "8823 8832 latitudeof1ststandardparallel latitudeofstandardparallel \
        standardparallel1"),
    (Role::SecondParallel, "8824 latitudeof2ndstandardparallel standardparallel2"),
    (Role::PseudoParallel, "8818 latitudeofpseudostandardparallel pseudostandardparallel1"),
    (Role::Azimuth, "8813 1036 azimuth azimuthofinitialline azimuthatprojectioncentre \
        colatitudeofconeaxis"),
    (Role::GridRotation, "8814 anglefromrectifiedtoskewgrid rectifiedgridangle xyplanerotation"),
    (Role::FirstLatitude, "latitudeof1stpoint latitudeofpoint1"),
    (Role::FirstLongitude, "longitudeof1stpoint longitudeofpoint1"),
    (Role::SecondLatitude, "latitudeof2ndpoint latitudeofpoint2"),
    (Role::SecondLongitude, "longitudeof2ndpoint longitudeofpoint2"),
    (Role::Height, "1039 8840 height satelliteheight viewpointheight projectionplaneoriginheight"),
    (Role::XScale, "xscale"),
    (Role::YScale, "yscale"),
    (Role::Variant, "auxiliaryspheretype option"),
];

impl Role {
    /// Returns the role of the parameter with this name, or this EPSG code in decimal.
    pub(super) fn find(name: &str) -> Option<Self> {
        let name = normalize_name(name);
        NAMES.iter().find(|row| row.1.split(' ').any(|known| known == name)).map(|row| row.0)
    }

    pub(super) fn is_length(self) -> bool {
        matches!(self, Self::FalseEasting | Self::FalseNorthing | Self::Height)
    }

    pub(super) fn is_angle(self) -> bool {
        !(self.is_length() || self.is_scale() || self == Self::Variant)
    }

    fn is_scale(self) -> bool {
        matches!(self, Self::Scale | Self::XScale | Self::YScale)
    }

    /// Returns the value that has no effect: 1 for a scale, and otherwise 0.
    pub(super) fn get_default(self) -> f64 {
        f64::from(self.is_scale())
    }
}

/// Parameter values in metres and degrees. A method takes those that it uses, and
/// [`finish`](Self::finish) refuses the rest, so that none is dropped silently.
#[derive(Default)]
pub(super) struct Parameters(Vec<Parameter>);

struct Parameter {
    name: String,
    role: Option<Role>,
    value: f64,
}

impl Parameters {
    /// Fails if `value` is not finite, or the same role already has another value.
    pub(super) fn insert(&mut self, name: &str, value: f64) -> Result<()> {
        let role = Role::find(name);
        if !value.is_finite() {
            return Err(format!("the parameter {name} is not finite"));
        }
        match self.0.iter().find(|other| role.is_some() && other.role == role) {
            Some(other) if (other.value - value).abs() > 1e-9 => {
                return Err(format!("the parameters {} and {name} conflict", other.name));
            }
            Some(_) => {}
            None => self.0.push(Parameter { name: name.to_owned(), role, value }),
        }
        Ok(())
    }

    /// Removes and returns the value for `role`.
    pub(super) fn take(&mut self, role: Role) -> Option<f64> {
        let index = self.0.iter().position(|parameter| parameter.role == Some(role))?;
        Some(self.0.remove(index).value)
    }

    pub(super) fn take_or_default(&mut self, role: Role) -> f64 {
        self.take(role).unwrap_or(role.get_default())
    }

    /// Removes the value for `role`, and fails unless it is absent or equal to `expected`.
    pub(super) fn take_fixed(&mut self, role: Role, expected: f64) -> Result<()> {
        let stated = self.0.iter().find(|parameter| parameter.role == Some(role));
        // The tolerance is about 1 m in an angle, and admits constants that a writer rounded.
        if let Some(Parameter { name, value, .. }) =
            stated.filter(|parameter| (parameter.value - expected).abs() > 1e-5)
        {
            return Err(format!(
                "the parameter {name} is {value}, but only {expected} is supported"
            ));
        }
        self.take(role);
        Ok(())
    }

    /// Fails if a parameter that `method` did not take would have had an effect.
    pub(super) fn finish(self, method: &str) -> Result<()> {
        let has_effect = |parameter: &&Parameter| {
            parameter.value != parameter.role.map_or(0.0, Role::get_default)
        };
        self.0.iter().find(has_effect).map_or(Ok(()), |Parameter { name, value, .. }| {
            Err(format!("the parameter {name} = {value} is not supported for the method {method}"))
        })
    }
}
