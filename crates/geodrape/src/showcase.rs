//! The sample scene, which is displayed when no file is given.

use geo_math::{Angle, Color, Location, Meters};
use globe::Layer;
use scene_graph::LookAt;
use shape_tess::{Fill, Hatch, PathType, Shape, ShapeCollection, Stroke, Style, Width};

use crate::{Error, Loaded, Map, OpenOptions, Opened, VectorFile};

const TINTS: [Color; 7] = [
    Color::rgb(255, 196, 84),
    // The mountain lies in a country of this tint.
    Color::rgb(168, 186, 138),
    Color::rgb(104, 220, 214),
    Color::rgb(132, 176, 255),
    Color::rgb(206, 146, 240),
    CORAL,
    Color::rgb(255, 158, 196),
];
const CORAL: Color = Color::rgb(255, 122, 108);
const AMBER: Color = Color::rgb(255, 208, 96);
const CYAN: Color = Color::rgb(110, 232, 255);

const HUB: [f64; 2] = [-22.6, 63.98];
const DESTINATIONS: [[f64; 2]; 11] = [
    [-74.0, 40.7],
    [-122.3, 47.6],
    [-80.2, 25.8],
    [-38.5, -3.7],
    [-17.4, 14.7],
    [3.4, 6.5],
    [31.2, 30.0],
    [55.3, 25.3],
    [76.9, 43.2],
    [139.7, 35.7],
    [-9.1, 38.7],
];

impl Map {
    /// Adds the countries of the world, routes and ranges over the Arctic, and a survey of the
    /// built-in mountain. Returns a camera that shows them in an image of `size`.
    pub fn add_showcase(&mut self, size: [u32; 2]) -> Result<LookAt, Error> {
        self.add_countries()?;
        let mut layer = Layer::new("showcase");
        add_arctic(layer.shapes_mut())?;
        add_survey(layer.shapes_mut())?;
        self.layers_mut().push(layer);
        let over_europe = LookAt::new(Location::from_degrees(2.0, 47.0)?, Meters(4.8e6))
            .with_tilt(30.0)
            .with_heading(-8.0);
        Ok(if self.world().is_flat() { self.framing(size) } else { over_europe })
    }

    fn add_countries(&mut self) -> Result<(), Error> {
        let dataset =
            vector_io::read(earth_data::COUNTRIES_GEOJSON, "countries", &Default::default())?;
        let mut countries = Loaded::from_dataset(dataset, &OpenOptions::default())?;
        // Warnings about built-in data are of no use to the user.
        countries.warnings.clear();
        let Opened::Vector(file) = self.add(countries)? else { return Ok(()) };
        let VectorFile { layer, dataset, features, .. } = &**file;
        let tint = |feature| {
            dataset
                .properties()
                .to_json(feature)
                .get("tint")
                .and_then(|tint| tint.as_u64())
                .unwrap_or(0)
        };
        let tinted = (0..dataset.len()).flat_map(|feature| {
            features.shapes_of(feature).iter().map(move |&shape| (shape, tint(feature)))
        });
        let (layer, tinted) = (*layer, Vec::from_iter(tinted));
        let border = Stroke::new(Color::WHITE.faded(0.6), Width::Pixels(0.8));
        let styles = TINTS.map(|tint| Style::filled(tint.faded(0.3)).with_stroke(border.clone()));
        for (shape, tint) in tinted {
            self.layers_mut()[layer]
                .shapes_mut()
                .restyle(shape, &styles[tint as usize % styles.len()]);
        }
        Ok(())
    }
}

fn line(color: Color, pixels: f64) -> Stroke {
    Stroke::new(color, Width::Pixels(pixels))
}

fn add_arctic(shapes: &mut ShapeCollection) -> Result<(), Error> {
    let hub = Location::from_degrees(HUB[0], HUB[1])?;
    shapes.insert(
        &Shape::circle(hub, Meters(1.2e6))?,
        &Style::filled(CYAN.faded(0.16)).with_stroke(line(CYAN, 1.5)),
    );
    // The outer ring holds the pole.
    shapes.insert(
        &Shape::circle(hub, Meters(3.4e6))?,
        &Style::stroked(line(CYAN.faded(0.9), 1.5).with_dashes([9.0, 6.0])),
    );
    for destination in DESTINATIONS {
        shapes.insert(
            &Shape::polyline([HUB, destination])?.with_path(PathType::GreatCircle)?,
            &Style::stroked(line(AMBER, 1.8)),
        );
    }
    let airports = Style::stroked(line(Color::rgb(60, 40, 10), 1.0))
        .with_marker(Color::WHITE, Width::Pixels(7.0));
    shapes.insert(&Shape::points(DESTINATIONS.into_iter().chain([HUB]))?, &airports);
    Ok(())
}

fn add_survey(shapes: &mut ShapeCollection) -> Result<(), Error> {
    let (at, heading) = (Location::from_degrees, Angle::from_degrees);
    shapes.insert(
        &Shape::circle(at(-119.215, 37.462)?, Meters(2100.0))?,
        &Style::filled(CORAL.faded(0.6)).with_stroke(line(CORAL, 3.0)),
    );
    let hatch = Hatch {
        color: CYAN.faded(0.7),
        background: CYAN.faded(0.1),
        azimuth: heading(80.0),
        spacing: Width::Meters(220.0),
        coverage: 0.3,
    };
    let plot = Shape::quad(at(-119.292, 37.435)?, Meters(1500.0), Meters(2300.0), heading(20.0))?;
    shapes.insert(&plot, &Style::filled(Fill::Hatch(hatch)).with_stroke(line(CYAN, 2.5)));
    let range =
        Shape::ellipse(at(-119.246, 37.47)?, Meters(9500.0), Meters(7200.0), heading(30.0))?;
    shapes.insert(&range, &Style::stroked(line(Color::WHITE, 2.0).with_dashes([12.0, 8.0])));
    let camps = [
        [-119.283, 37.395],
        [-119.247, 37.412],
        [-119.258, 37.452],
        [-119.243, 37.492],
        [-119.196, 37.521],
        [-119.16, 37.505],
    ];
    shapes.insert(&Shape::polyline(camps)?, &Style::stroked(line(AMBER, 4.0)));
    Ok(())
}
