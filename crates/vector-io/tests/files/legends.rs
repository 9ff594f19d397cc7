//! A legend lists exactly the colours that are drawn.

use std::collections::HashSet;

use geo_math::Color;
use serde_json::{Value as Json, json};
use shape_tess::{Fill, Style, Width};
use vector_io::{ColorScale, StyleOptions, StyledShapes};

use crate::support::*;

fn create_line() -> Json {
    json!({"type": "LineString", "coordinates": [[0, 0], [1, 1]]})
}

fn create_options(fill: Option<&str>, stroke: Option<&str>) -> StyleOptions {
    let [fill, stroke] = [fill, stroke].map(|text| text.map(|text| text.parse().unwrap()));
    StyleOptions { fill, stroke, ..StyleOptions::default() }
}

fn apply_style(features: impl IntoIterator<Item = Json>, options: &StyleOptions) -> StyledShapes {
    read(create_collection(features)).to_collection(&Default::default(), options).unwrap()
}

/// Returns the colour of the marker, else the fill, else the stroke of `feature`.
fn get_main_color(styled: &StyledShapes, feature: usize) -> Color {
    match styled.collection.style(styled.features.shapes_of(feature)[0]).unwrap() {
        Style { marker: Some(marker), .. } => marker.color,
        Style { fill: Some(Fill::Solid(color)), .. } => *color,
        style => style.stroke.as_ref().unwrap().color,
    }
}

fn get_categories(styled: &StyledShapes) -> &[(String, Color)] {
    let ColorScale::Categories(rows) = &styled.legends[0].scale else {
        panic!("{:?}", styled.legends)
    };
    rows
}

#[test]
fn lines_and_points_have_the_legend_colors_under_either_option() {
    for options in [create_options(Some("@class"), None), create_options(None, Some("@class"))] {
        let own_style = |class| json!({"class": class, "stroke": "red", "stroke-opacity": 0.1, "marker-color": "red"});
        let styled = apply_style(
            [
                create_feature(create_line(), own_style("a")),
                create_feature(create_point(), own_style("b")),
            ],
            &options,
        );
        let expected =
            [0, 1].map(|index| (["a", "b"][index].to_owned(), get_main_color(&styled, index)));
        assert_eq!(get_categories(&styled), expected);
    }
}

#[test]
fn legend_omits_features_that_do_not_show_the_color() {
    let features = [
        create_feature(create_line(), json!({"class": "road"})),
        create_feature(Json::Null, json!({})),
        create_feature(create_triangle(), json!({"class": "secret", "visibility": false})),
        create_feature(create_triangle(), json!({"class": "park"})),
    ];
    let options = create_options(Some("@class"), Some("white"));
    let dataset = read(create_collection(features));
    let mut styled = dataset.to_collection(&Default::default(), &options).unwrap();
    assert_eq!(get_categories(&styled), [("park".to_owned(), get_main_color(&styled, 3))]);
    assert_eq!(styled.legends[0].missing, None);
    assert_eq!(
        dataset.restyle(&mut styled.collection, &styled.features, &options).0,
        styled.legends
    );
}

#[test]
fn unused_paint_has_a_warning_and_no_legend() {
    let no_width =
        StyleOptions { stroke_width: Some(Width::Pixels(0.0)), ..create_options(None, Some("@v")) };
    for (geometry, options) in
        [(create_line(), create_options(Some("@v"), Some("red"))), (create_triangle(), no_width)]
    {
        let styled = apply_style([create_feature(geometry, json!({"v": "a"}))], &options);
        assert!(styled.legends.is_empty());
        assert!(styled.notices[0].contains("no visible feature has a"), "{:?}", styled.notices);
    }
}

#[test]
fn ramp_spans_visible_values_and_a_single_value_is_a_category() {
    let style_values = |values: &[i32]| {
        let features = values.iter().map(|value| {
            create_feature(create_point(), json!({"v": value, "visibility": *value < 100}))
        });
        apply_style(features, &create_options(Some("@v"), None))
    };
    std::assert_matches!(
        style_values(&[1, 3, 500]).legends[0].scale,
        ColorScale::Ramp { min: 1.0, max: 3.0, .. }
    );
    let constant = style_values(&[7, 7]);
    assert_eq!(get_categories(&constant), [("7".to_owned(), get_main_color(&constant, 1))]);
    let logarithmic = style_values(&[0, 1, 1, 2, 99]);
    assert_eq!(logarithmic.legends[0].zero, Some(get_main_color(&logarithmic, 0)));
}

#[test]
fn unlisted_categories_do_not_resemble_listed_ones() {
    let features =
        (0..2000).map(|index| create_feature(create_point(), json!({"v": format!("c{index}")})));
    let styled = apply_style(features, &create_options(Some("@v"), None));
    let colors = Vec::from_iter(get_categories(&styled).iter().map(|row| row.1.to_array()));
    assert_eq!(HashSet::<_>::from_iter(&colors).len(), 2000);
    for (index, listed) in colors[..14].iter().enumerate() {
        let differs =
            |other: &[u8; 4]| (0..3).any(|channel| listed[channel].abs_diff(other[channel]) > 30);
        assert!(colors[index + 1..].iter().all(differs), "{listed:?}");
    }
}
