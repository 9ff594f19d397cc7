use std::collections::BTreeMap;

use anyhow::Result;
use geodrape::ParsedSource;
use geodrape::model::{self, Model};
use geodrape::raster::{Raster, RasterKind, VerticalDatum};
use geodrape::vector::{self, Dataset};
use serde_json::{Value, json};

use crate::options::InputOptions;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The file, URL or tile template to describe
    file: String,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: InputOptions,
}

impl Arguments {
    pub(crate) fn run(&self) -> Result<()> {
        let metadata = self.read_metadata()?;
        if self.json {
            return output::print_result(metadata);
        }
        let mut metadata = metadata.as_object().into_iter().flatten();
        metadata.try_for_each(|(name, value)| {
            output::print_result(format_args!("{name:<12}{}", format_text(value)))
        })
    }

    fn read_metadata(&self) -> Result<Value> {
        Ok(match ParsedSource::open(&self.file, &self.reading.options())? {
            ParsedSource::Vector(dataset) => describe_vector(&dataset),
            ParsedSource::Raster(raster) => describe_raster(&raster),
            ParsedSource::Model(model) => {
                model::list_warnings(&self.file, &model).for_each(output::print_message);
                describe_model(&model)
            }
        })
    }
}

fn describe_vector(dataset: &Dataset) -> Value {
    dataset.notices().iter().for_each(output::print_message);
    let mut kinds = BTreeMap::<_, usize>::new();
    for feature in 0..dataset.len() {
        let geometry = dataset.geometries().get(feature);
        *kinds.entry(geometry.map_or("null", |geometry| geometry.kind().name())).or_default() += 1;
    }
    let layer = |layer: &vector::DatasetLayer| {
        let crs = layer.crs.as_deref().unwrap_or("EPSG:4326");
        json!({"name": Some(&layer.name).filter(|name| !name.is_empty()), "features": layer.features.len(), "crs": crs})
    };
    json!({
        "kind": "vector",
        "format": dataset.format().name(),
        "features": dataset.len(),
        "geometries": kinds,
        "vertices": dataset.geometries().coordinates().len(),
        "bounds": dataset.bounds(),
        "layers": Value::from_iter(dataset.layers().iter().map(layer)),
        "properties": Value::from_iter(dataset.properties().columns().iter().map(|column| column.name())),
    })
}

fn describe_raster(raster: &Raster) -> Value {
    let (info, bounds) = (&raster.info, raster.info.bounds);
    info.warnings.iter().for_each(output::print_message);
    let sides = [bounds.lon().west(), bounds.south(), bounds.lon().east(), bounds.north()];
    let datum = if info.datum == VerticalDatum::Ellipsoid { "ellipsoid" } else { "sea-level" };
    json!({
        "kind": raster.kind().to_string(),
        "format": info.format.to_lowercase(),
        "width": info.size[0],
        "height": info.size[1],
        "bounds": sides.map(|side| side.degrees()),
        "crs": info.crs,
        "zooms": info.zooms,
        "datum": (raster.kind() == RasterKind::Heights).then_some(datum),
        "attribution": info.attribution,
    })
}

fn describe_model(Model { scene, format, viewpoints, .. }: &Model) -> Value {
    let summary = scene.rest_pose_summary();
    let corners = [summary.bounds.min, summary.bounds.max].map(|corner| corner.to_array());
    let name = |&id| scene.get(id).ok().and_then(|node| node.name.as_deref()).unwrap_or("unnamed");
    let animations =
        scene.animations().map(|(_, animation)| animation.name.as_deref().unwrap_or("unnamed"));
    json!({
        "kind": "model",
        "format": format.to_string().to_lowercase(),
        "triangles": summary.triangles,
        "meshes": summary.meshes,
        "primitives": summary.primitives,
        "lines": summary.lines,
        "points": summary.points,
        "box": (!summary.bounds.is_empty()).then_some(corners.as_flattened()),
        "animations": Vec::from_iter(animations),
        "viewpoints": Vec::from_iter(viewpoints.iter().map(name)),
    })
}

/// Formats `value` as text for a terminal, with control characters replaced by spaces.
fn format_text(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Number(number) if number.is_f64() => {
            ((number.as_f64().unwrap_or_default() * 1e6).round() / 1e6).to_string()
        }
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items
            .iter()
            .map(format_text)
            .collect::<Vec<_>>()
            .join(if items[0].is_object() { "; " } else { ", " }),
        Value::Object(members) => {
            let known = members.iter().filter(|(_, value)| !value.is_null());
            known
                .map(|(name, value)| format!("{name} {}", format_text(value)))
                .collect::<Vec<_>>()
                .join(", ")
        }
        other => other.to_string(),
    }
}
