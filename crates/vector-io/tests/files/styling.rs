use geo_math::Color;
use serde_json::{Value as Json, json};
use shape_tess::{Fill, Stroke, Style, Width};
use vector_io::{ColorScale, ShapeOptions, StyleOptions, StyledShapes};

use crate::support::*;

fn apply_style(properties: &[Json], options: &StyleOptions) -> (Vec<Style>, StyledShapes) {
    let dataset = read(create_collection(
        properties.iter().map(|properties| create_feature(create_triangle(), properties.clone())),
    ));
    let shapes = dataset.to_collection(&ShapeOptions::default(), options).unwrap();
    let style =
        |feature| shapes.collection.style(shapes.features.shapes_of(feature)[0]).unwrap().clone();
    ((0..dataset.len()).map(style).collect(), shapes)
}

fn create_fill_options(paint: &str) -> StyleOptions {
    StyleOptions { fill: Some(paint.parse().unwrap()), ..StyleOptions::default() }
}

fn map_values_to_fills(values: &[Json]) -> (Vec<Color>, StyledShapes) {
    let (styles, shapes) = apply_style(
        &values.iter().map(|value| json!({"v": value})).collect::<Vec<_>>(),
        &create_fill_options("@v"),
    );
    let color = |style: &Style| match style.fill {
        Some(Fill::Solid(color)) => color,
        _ => panic!("no solid fill"),
    };
    (styles.iter().map(color).collect(), shapes)
}

#[test]
fn default_style_is_translucent_and_varies_by_layer() {
    let [first, second] = [0, 1].map(|layer| {
        apply_style(&[json!({})], &StyleOptions { layer, ..StyleOptions::default() }).0.remove(0)
    });
    std::assert_matches!(first.fill, Some(Fill::Solid(color)) if (30..128).contains(&color.a));
    assert_eq!(first.stroke.as_ref().unwrap().width, Width::Pixels(1.0));
    assert_ne!(first.stroke, second.stroke);
}

#[test]
fn option_overrides_only_matching_simplestyle_property() {
    let simplestyle =
        [json!({"fill": "#f00", "fill-opacity": 0.2, "stroke": "00f", "stroke-width": "3"})];
    let stroke = Stroke::new(Color::rgb(0, 0, 255), Width::Pixels(3.0));
    assert_eq!(
        apply_style(&simplestyle, &StyleOptions::default()).0,
        [Style::filled(Color::rgba(255, 0, 0, 51)).with_stroke(stroke.clone())]
    );
    assert_eq!(
        apply_style(&simplestyle, &create_fill_options("lime")).0,
        [Style::filled(Color::rgb(0, 255, 0)).with_stroke(stroke.clone())]
    );
    assert_eq!(apply_style(&simplestyle, &create_fill_options("none")).0, [Style::stroked(stroke)]);
}

#[test]
fn color_values_are_used_directly() {
    let (colors, shapes) = map_values_to_fills(&[json!("#102030"), json!("teal")]);
    assert_eq!(colors, [Color::rgb(16, 32, 48), Color::rgb(0, 128, 128)]);
    assert!(shapes.legends.is_empty());
}

#[test]
fn numbers_map_linearly_to_ramp() {
    let (colors, shapes) = map_values_to_fills(&[json!(10), json!(30.0), json!("20"), Json::Null]);
    let ColorScale::Ramp { min: 10.0, max: 30.0, colors: ramp, is_logarithmic: false } =
        &shapes.legends[0].scale
    else {
        panic!("{:?}", shapes.legends)
    };
    assert_eq!(
        colors,
        [ramp[0], ramp[ramp.len() - 1], ramp[ramp.len() / 2], shapes.legends[0].missing.unwrap()]
    );
}

#[test]
fn skewed_numbers_use_logarithmic_ramp() {
    let (colors, shapes) = map_values_to_fills(&[0.0, 1.0, 10.0, 100.0, 1e4].map(Json::from));
    let ColorScale::Ramp { min: 1.0, max: 1e4, colors: ramp, is_logarithmic: true } =
        &shapes.legends[0].scale
    else {
        panic!("{:?}", shapes.legends)
    };
    assert_eq!(colors, [0, 0, 2, 4, 8].map(|index| ramp[index]));
}

#[test]
fn categories_are_sorted_by_frequency() {
    let (colors, shapes) =
        map_values_to_fills(&[json!("red"), json!("bed"), json!("wood"), json!("wood")]);
    let expected = [("wood", 2), ("red", 0), ("bed", 1)]
        .map(|(name, feature)| (name.to_owned(), colors[feature]));
    assert_eq!(shapes.legends[0].scale, ColorScale::Categories(expected.to_vec()));
    assert!(colors[0] != colors[1] && colors[1] != colors[2] && colors[2] == colors[3]);
}

#[test]
fn missing_property_is_reported() {
    let notices = apply_style(&[json!({"name": 1})], &create_fill_options("@nmae")).1.notices;
    assert_eq!(notices, [r#"in: has no property "nmae" to take colours from; it has "name""#]);
}
