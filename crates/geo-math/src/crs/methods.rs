//! Maps a projection method, under its EPSG, GDAL or Esri name, to the PROJ terms that compute it.

use std::fmt::Write;

use super::definition::{Axes, Ellipsoid};
use super::parameters::{Parameters, Role, Role::*};
use super::{Result, normalize_name};

const LAT_0: (&str, Role) = ("lat_0", OriginLatitude);
const K_0: (&str, Role) = ("k_0", Scale);
const LAT_TS: (&str, Role) = ("lat_ts", FirstParallel);

/// Returns the PROJ string of a projection, and the axes that its method implies.
///
/// Fails if `method` is not implemented, or does not use one of `parameters`.
pub(super) fn build_projection(
    method: &str,
    parameters: Parameters,
    ellipsoid: Ellipsoid,
) -> Result<(String, Axes)> {
    let (terms, axes) = (String::new(), Axes::EAST_NORTH);
    let mut builder = Builder { terms, parameters, ellipsoid, axes, scale: 1.0 };
    builder.add_method(method)?;
    builder.add_parameters("", &[("lon_0", OriginLongitude)]);

    // No method's formulas take a negative scale, which Esri uses for axes that run west and south.
    let sign = builder.scale.signum();
    for (key, role) in [("x_0", FalseEasting), ("y_0", FalseNorthing)] {
        let offset = builder.parameters.take_or_default(role);
        builder.add_term(key, offset * sign);
    }
    builder.parameters.finish(method)?;
    let ellipsoid = builder.ellipsoid.format_terms(builder.scale.abs());
    let axes = if sign < 0.0 { Axes::WEST_SOUTH } else { builder.axes };
    Ok((format!("+proj={} {ellipsoid}", builder.terms), axes))
}

struct Builder {
    terms: String,
    /// The parameters that have not been used yet.
    parameters: Parameters,
    ellipsoid: Ellipsoid,
    axes: Axes,
    /// A factor on the whole map, which is applied by enlarging the ellipsoid.
    scale: f64,
}

impl Builder {
    /// Adds the method's name, and all its parameters but the central meridian and false origin.
    fn add_method(&mut self, method: &str) -> Result<()> {
        let name = normalize_name(method);
        match &*name {
            "transversemercator"
            | "transversemercator3d"
            | "transversemercatorcomplex"
            | "gausskruger" => self.add_scaled("tmerc"),
            "transversemercatorsouthorientated" => {
                self.axes = Axes::WEST_SOUTH;
                self.add_parameters("tmerc", &[LAT_0, K_0]);
            }
            "cassinisoldner" | "cassini" => self.add_scaled("cass"),
            "hyperboliccassinisoldner" => self.add_scaled("cass +hyperbolic"),
            "americanpolyconic" | "polyconic" => self.add_parameters("poly", &[LAT_0]),

            "lambertconformalconic"
            | "lambertconformalconic1sp"
            | "lambertconformalconic2sp"
            | "lambertconformalconic2spbelgium"
            | "lambertconicconformal1sp"
            | "lambertconicconformal1spvariantb"
            | "lambertconicconformal2sp"
            | "lambertconicconformal2spbelgium"
            | "lambertconicconformal2spmichigan" => {
                self.add_cone("lcc");
                self.add_parameters("", &[K_0]);
            }
            "albersequalarea" | "albersconicequalarea" | "albers" => self.add_cone("aea"),
            "equidistantconic" => self.add_cone("eqdc"),
            "krovak" | "krovaknorthorientated" => self.add_krovak(method)?,

            "mercator" | "mercator1sp" | "mercator2sp" | "mercatorvarianta"
            | "mercatorvariantb" => {
                self.add_mercator();
            }
            "popularvisualisationpseudomercator"
            | "mercatorauxiliarysphere"
            | "mercator1spspherical" => {
                self.ellipsoid = Ellipsoid::new(self.ellipsoid.semi_major, 0.0);
                self.parameters.take_fixed(OriginLatitude, 0.0)?;
                self.add_mercator();
            }
            "equidistantcylindrical"
            | "equidistantcylindricalspherical"
            | "equirectangular"
            | "platecarree"
            | "equidistantcylindricalellipsoidal" => {
                self.add_parameters("eqc", &[LAT_0, LAT_TS]);
            }
            "lambertcylindricalequalarea" | "cylindricalequalarea" => {
                self.add_parameters("cea", &[LAT_TS]);
            }
            "lambertcylindricalequalareaspherical" => self.add_parameters("cea +R_A", &[LAT_TS]),
            "behrmann" => {
                let parallel = self.parameters.take(FirstParallel).unwrap_or(30.0);
                self.add_parameters(&format!("cea +lat_ts={parallel}"), &[]);
            }
            "millercylindrical" => self.add_parameters("mill +R_A", &[]),

            "hotineobliquemercatorvarianta"
            | "hotineobliquemercator"
            | "hotineobliquemercatorazimuthnaturalorigin"
            | "rectifiedskeworthomorphicnaturalorigin" => self.add_hotine("omerc +no_uoff"),
            "hotineobliquemercatorvariantb"
            | "obliquemercator"
            | "hotineobliquemercatorazimuthcenter"
            | "rectifiedskeworthomorphiccenter" => {
                self.add_hotine("omerc");
            }
            "hotineobliquemercatortwopointnaturalorigin" => {
                self.add_parameters("omerc", &[LAT_0, K_0]);
                self.add_parameters("", &[("lat_1", FirstLatitude), ("lon_1", FirstLongitude)]);
                self.add_parameters("", &[("lat_2", SecondLatitude), ("lon_2", SecondLongitude)]);
            }
            "swissobliquecylindrical" => self.add_parameters("somerc", &[LAT_0, K_0]),
            "labordeobliquemercator" => {
                self.add_parameters("labrd", &[LAT_0, K_0, ("azi", Azimuth)])
            }
            "newzealandmapgrid" => self.add_new_zealand_map_grid(method)?,

            "stereographic" | "polarstereographicvarianta" => {
                self.add_parameters("stere", &[LAT_0, K_0])
            }
            "obliquestereographic" | "doublestereographic" => {
                self.add_parameters("sterea", &[LAT_0, K_0]);
            }
            "polarstereographic"
            | "polarstereographicvariantb"
            | "stereographicnorthpole"
            | "stereographicsouthpole" => self.add_polar_stereographic(),
            "lambertazimuthalequalarea" => self.add_parameters("laea", &[LAT_0]),
            "lambertazimuthalequalareaspherical" => self.add_parameters("laea +R_A", &[LAT_0]),
            "azimuthalequidistant" | "modifiedazimuthalequidistant" => {
                self.add_parameters("aeqd", &[LAT_0]);
            }
            "guamprojection" => self.add_parameters("aeqd +guam", &[LAT_0]),
            "gnomonic" => self.add_parameters("gnom", &[LAT_0]),
            "orthographic" | "localorthographic" | "local" => {
                self.add_parameters("ortho", &[LAT_0, K_0, ("alpha", Azimuth)]);
            }
            "orthographicspherical" => {
                self.ellipsoid = Ellipsoid::new(self.ellipsoid.semi_major, 0.0);
                self.add_parameters("ortho", &[LAT_0]);
            }
            "verticalperspective" | "verticalnearsideperspective" => {
                self.add_parameters("nsper", &[LAT_0, ("h", Height)]);
            }
            "geostationarysatellite" | "geostationarysatellitesweepy" => {
                self.add_parameters("geos", &[("h", Height)]);
            }
            "geostationarysatellitesweepx" => {
                self.add_parameters("geos +sweep=x", &[("h", Height)])
            }
            "colombiaurban" | "igacplanocartesiano" => {
                self.add_parameters("col_urban", &[LAT_0, ("h_0", Height)]);
            }

            "equalearth" => self.add_parameters("eqearth", &[]),
            "mollweide" => self.add_parameters("moll", &[]),
            "robinson" => self.add_parameters("robin", &[]),
            "sinusoidal" => self.add_parameters("sinu", &[]),
            "wagneriv" => self.add_parameters("wag4", &[]),
            "wagnerv" => self.add_parameters("wag5", &[]),
            _ => return Err(format!("the projection method {method} is not implemented")),
        }
        Ok(())
    }

    fn add_term(&mut self, key: &str, value: f64) {
        write!(self.terms, " +{key}={value}").expect("writing to a String cannot fail");
    }

    /// Adds `terms`, and then the parameter with each role, or its default, under each key.
    fn add_parameters(&mut self, terms: &str, keys: &[(&str, Role)]) {
        self.terms += terms;
        for &(key, role) in keys {
            let value = self.parameters.take_or_default(role);
            self.add_term(key, value);
        }
    }

    /// Adds a method whose scale factor may be negative, or is ignored by its formulas.
    fn add_scaled(&mut self, terms: &str) {
        self.scale = self.parameters.take_or_default(Scale);
        self.add_parameters(terms, &[LAT_0]);
    }

    /// Adds a conic method. A cone without standard parallels is tangent at its origin.
    fn add_cone(&mut self, terms: &str) {
        let false_origin = self.parameters.take(FalseOriginLatitude);
        let first = self.parameters.take(FirstParallel);
        // With both of those, a natural origin is left for `Parameters::finish` to refuse.
        let natural_origin =
            false_origin.and(first).map_or_else(|| self.parameters.take(OriginLatitude), |_| None);
        let first = first.or(natural_origin).unwrap_or(0.0);
        let second = self.parameters.take(SecondParallel);
        let origin =
            false_origin.or(natural_origin).unwrap_or(if second.is_some() { 0.0 } else { first });
        self.terms += terms;
        self.add_term("lat_0", origin);
        self.add_term("lat_1", first);
        self.add_term("lat_2", second.unwrap_or(first));
    }

    fn add_mercator(&mut self) {
        // Older versions of GDAL wrote the latitude of true scale as the latitude of origin.
        let parallel = (self.parameters.take(FirstParallel))
            .or_else(|| self.parameters.take(OriginLatitude))
            .filter(|&parallel| parallel != 0.0);
        match parallel {
            Some(parallel) => self.add_parameters(&format!("merc +lat_ts={parallel}"), &[]),
            None => self.add_parameters("merc", &[K_0]),
        }
    }

    /// Adds a polar stereographic method, with a scale at the pole or a latitude of true scale.
    /// GDAL writes that latitude as the latitude of origin. Its sign selects the pole.
    fn add_polar_stereographic(&mut self) {
        let latitude = (self.parameters.take(FirstParallel))
            .unwrap_or_else(|| self.parameters.take_or_default(OriginLatitude));
        let terms = format!("stere +lat_0={}", 90f64.copysign(latitude));
        if (latitude.abs() - 90.0).abs() < 1e-8 {
            self.add_parameters(&terms, &[K_0]);
        } else {
            self.add_parameters(&format!("{terms} +lat_ts={latitude}"), &[]);
        }
    }

    fn add_hotine(&mut self, terms: &str) {
        let azimuth = self.parameters.take_or_default(Azimuth);
        let rotation = self.parameters.take(GridRotation).unwrap_or(azimuth);
        // EPSG describes the Swiss and Hungarian double projections by this special case.
        if [azimuth, rotation].iter().all(|angle| (angle - 90.0).abs() < 1e-4) {
            return self.add_parameters("somerc", &[LAT_0, K_0]);
        }
        self.add_parameters(terms, &[LAT_0, K_0, ("lonc", OriginLongitude)]);
        self.add_term("alpha", azimuth);
        self.add_term("gamma", rotation);
    }

    /// Adds Krovak's projection, whose cone and ellipsoid are constants in its formulas.
    fn add_krovak(&mut self, method: &str) -> Result<()> {
        self.require_semi_major(method, 6_377_397.155)?;
        self.parameters.take_fixed(Azimuth, 30.288_139_75)?;
        self.parameters.take_fixed(PseudoParallel, 78.5)?;
        // Esri mirrors and rotates the south-west grid to give the east-north one.
        match self.parameters.take(XScale) {
            Some(-1.0) => self.parameters.take_fixed(GridRotation, 90.0)?,
            Some(1.0) => self.axes = Axes::SOUTH_WEST,
            Some(scale) => return Err(format!("X_Scale is {scale}; expected 1 or -1")),
            None => {}
        }
        self.add_parameters("krovak", &[LAT_0, K_0]);
        Ok(())
    }

    /// Adds the New Zealand Map Grid, whose origin and ellipsoid are constants in its formulas.
    fn add_new_zealand_map_grid(&mut self, method: &str) -> Result<()> {
        self.require_semi_major(method, 6_378_388.0)?;
        self.terms += "nzmg";
        self.parameters.take_fixed(OriginLatitude, -41.0)?;
        self.parameters.take_fixed(OriginLongitude, 173.0)?;
        self.parameters.take_fixed(FalseEasting, 2_510_000.0)?;
        self.parameters.take_fixed(FalseNorthing, 6_023_150.0)
    }

    fn require_semi_major(&self, method: &str, expected: f64) -> Result<()> {
        match self.ellipsoid.semi_major {
            actual if (actual - expected).abs() < 0.5 => Ok(()),
            actual => {
                Err(format!("{method} requires a semi-major axis of {expected}, not {actual}"))
            }
        }
    }
}
