//! Reads TopoJSON. Arcs are decoded once, and geometries copy their vertices from them.

use crate::{
    Geometries, GeometryKind, Properties, VectorFormat,
    error::{Result, VectorError},
    format::get_bom_length,
    geojson,
    geometry::get_range,
    json::JsonCursor,
    limits,
    message::quote_text,
    read_context::ReadContext,
    table::FeatureTable,
};

pub(crate) fn read(text: &[u8], context: &mut ReadContext<'_>) -> Result<()> {
    context.dataset.format = VectorFormat::TopoJson;
    let mut json = JsonCursor { text, offset: get_bom_length(text) };
    let mut foreign = Properties::default();
    let layers = read_layers(&mut json, &mut foreign, context)
        .map_err(|error| error.at_byte(json.offset as u64).with_line_and_column(text))?;
    layers.into_iter().try_for_each(|(name, table)| context.add_layer(name, table))?;
    context.set_foreign_members(foreign)
}

struct Topology {
    /// The decoded arcs, stored as one ring each.
    arcs: Geometries,
    /// Scale and translation, when coordinates are quantized.
    transform: Option<[[f64; 2]; 2]>,
    /// The total vertex count of the layers already read.
    previous_vertex_count: usize,
}

fn read_layers(
    json: &mut JsonCursor<'_>,
    foreign: &mut Properties,
    context: &mut ReadContext<'_>,
) -> Result<Vec<(String, FeatureTable)>> {
    let (mut arcs, mut objects, mut transform) = (FeatureTable::default(), None, None);
    json.for_each_member(|json, name| match name {
        "arcs" => geojson::read_coordinates(json, GeometryKind::MultiLineString, &mut arcs),
        "transform" if !json.eat_literal("null") => {
            read_transform(json).map(|read| transform = Some(read))
        }
        "transform" => Ok(()),
        "crs" => geojson::read_crs(json).map(|system| arcs.layer_crs = system),
        "objects" => defer_value(json, &mut objects),
        "type" | "bbox" => json.skip(),
        name if geojson::RESERVED.contains(&name) => {
            arcs.record_skipped(format_args!("the member {} of the topology", quote_text(name)));
            json.skip()
        }
        name => json.read_value(|value| foreign.get_or_insert_column(name)?.set(0, value)),
    })?;
    *json = objects.ok_or_else(|| VectorError::malformed("a topology has no \"objects\""))?;
    let previous_vertex_count = context.dataset.geometries().coordinates().len();
    let mut topology = Topology { arcs: arcs.geometries, transform, previous_vertex_count };
    topology.decode_arcs();
    let mut layers = Vec::new();
    json.for_each_member(|json, name| {
        if !context.select_layer(name) {
            return json.skip();
        }
        let mut table = FeatureTable {
            layer_crs: arcs.layer_crs.clone(),
            measure_count: std::mem::take(&mut arcs.measure_count),
            skipped_items: std::mem::take(&mut arcs.skipped_items),
            ..FeatureTable::default()
        };
        topology.read_object(json, &mut table, 0).map_err(|error| error.in_feature(table.len()))?;
        topology.previous_vertex_count += table.geometries.coordinates.len();
        layers.push((name.to_owned(), table));
        Ok(())
    })?;
    Ok(layers)
}

/// Skips a value that depends on later members, and saves its position in `start`.
fn defer_value<'a>(json: &mut JsonCursor<'a>, start: &mut Option<JsonCursor<'a>>) -> Result<()> {
    start.get_or_insert(*json);
    json.skip()
}

fn read_transform(json: &mut JsonCursor<'_>) -> Result<[[f64; 2]; 2]> {
    let (mut scale, mut translation) = (None, None);
    json.for_each_member(|json, name| match name {
        "scale" => json.read_position(&mut 0).map(|(pair, _)| scale = Some(pair)),
        "translate" => json.read_position(&mut 0).map(|(pair, _)| translation = Some(pair)),
        _ => json.skip(),
    })?;
    let transform = scale.zip(translation).map(Into::into);
    transform.ok_or_else(|| VectorError::malformed("a transform lacks \"scale\" or \"translate\""))
}

impl Topology {
    fn dequantize(transform: Option<[[f64; 2]; 2]>, [x, y]: [f64; 2]) -> [f64; 2] {
        transform.map_or([x, y], |[scale, translation]| {
            [x * scale[0] + translation[0], y * scale[1] + translation[1]]
        })
    }

    fn decode_arcs(&mut self) {
        if self.transform.is_none() {
            return;
        }
        for arc in 0..self.arcs.rings.len() - 1 {
            let mut sum = [0.0; 2];
            for position in &mut self.arcs.coordinates.to_mut()[get_range(&self.arcs.rings, arc)] {
                sum = [sum[0] + position[0], sum[1] + position[1]];
                *position = Self::dequantize(self.transform, sum);
            }
        }
    }

    /// Reads a geometry object. An object at `depth` 0 is a layer: one feature, or one per member
    /// if it is a collection.
    fn read_object(
        &mut self,
        json: &mut JsonCursor<'_>,
        table: &mut FeatureTable,
        depth: usize,
    ) -> Result<()> {
        limits::check_nesting(depth)?;
        // The reference encoder gives a null geometry a null type.
        let (mut kind, mut has_type, mut other_members) = (None, false, Vec::new());
        let [mut arcs, mut coordinates, mut geometries] = [None; 3];
        let feature = table.len();
        json.for_each_member(|json, name| match name {
            "type" => {
                has_type = true;
                if !json.eat_literal("null") {
                    kind = Some(GeometryKind::from_type(&json.read_string()?)?);
                }
                Ok(())
            }
            "arcs" => defer_value(json, &mut arcs),
            "coordinates" => defer_value(json, &mut coordinates),
            "geometries" => defer_value(json, &mut geometries),
            "bbox" => json.skip(),
            "properties" if depth == 1 => {
                geojson::read_properties(json, feature, &mut table.properties)
            }
            "id" if depth == 1 => json.read_value(|id| table.set_id(id)),
            name => {
                other_members.push((name.to_owned(), *json));
                json.skip()
            }
        })?;
        if !has_type && arcs.or(coordinates).or(geometries).is_some() {
            return Err(VectorError::malformed("a geometry has no \"type\""));
        }
        let is_layer = depth == 0 && kind == Some(GeometryKind::Collection);
        for (name, mut value) in other_members {
            match &*name {
                _ if is_layer => {
                    table.record_skipped(format_args!("the member {} of layers", quote_text(&name)))
                }
                "properties" if depth == 0 => {
                    geojson::read_properties(&mut value, feature, &mut table.properties)?
                }
                "id" if depth == 0 => value.read_value(|id| table.set_id(id))?,
                name if depth > 1 || geojson::RESERVED.contains(&name) => table
                    .record_skipped(format_args!("the member {} of geometries", quote_text(name))),
                name => value.read_value(|value| table.set_foreign_member(name, value))?,
            }
        }
        if let Some(kind) = kind {
            let (member, content) = match kind.to_single() {
                GeometryKind::Point => ("coordinates", coordinates),
                GeometryKind::Collection => ("geometries", geometries),
                _ => ("arcs", arcs),
            };
            let content = content.ok_or_else(|| {
                VectorError::malformed(format_args!("a {} has no \"{member}\"", kind.name()))
            })?;
            let after = std::mem::replace(json, content);
            if is_layer {
                json.for_each_element(|json| self.read_object(json, table, 1))?;
            } else {
                self.read_geometry(json, kind, table, depth.max(1))?;
            }
            *json = after;
            if is_layer {
                return Ok(());
            }
        }
        if depth <= 1 { table.geometries.end_feature() } else { Ok(()) }
    }

    fn read_geometry(
        &mut self,
        json: &mut JsonCursor<'_>,
        kind: GeometryKind,
        table: &mut FeatureTable,
        depth: usize,
    ) -> Result<()> {
        match kind.to_single() {
            GeometryKind::Collection => {
                let first = table.geometries.kinds.len();
                json.for_each_element(|json| self.read_object(json, table, depth + 1))?;
                table.geometries.end_collection(first);
                return Ok(());
            }
            GeometryKind::Point => {
                let first = table.geometries.coordinates.len();
                geojson::read_coordinates(json, kind, table)?;
                for position in &mut table.geometries.coordinates.to_mut()[first..] {
                    *position = Self::dequantize(self.transform, *position);
                }
            }
            single => {
                let mut read_part = |json: &mut JsonCursor<'_>| {
                    match single {
                        GeometryKind::Polygon => json
                            .for_each_element(|json| self.read_ring(json, &mut table.geometries))?,
                        _ => self.read_ring(json, &mut table.geometries)?,
                    }
                    table.geometries.end_part();
                    Ok(())
                };
                if kind == single { read_part(json)? } else { json.for_each_element(read_part)? }
            }
        }
        table.geometries.end_geometry(kind);
        Ok(())
    }

    fn read_ring(&mut self, json: &mut JsonCursor<'_>, out: &mut Geometries) -> Result<()> {
        // A short list can reference a long arc many times, so check the size before copying.
        let mut vertex_count = self.previous_vertex_count + out.coordinates.len();
        let mut lookahead = *json;
        lookahead.for_each_element(|json| {
            self.read_arc_index(json).map(|(arc, _)| vertex_count += arc.len())
        })?;
        limits::check_expanded(vertex_count as u64 * 16)?;
        let start = out.coordinates.len();
        json.for_each_element(|json| {
            let (arc, is_reversed) = self.read_arc_index(json)?;
            for step in 0..arc.len() {
                let vertex = if is_reversed { arc.end - 1 - step } else { arc.start + step };
                let position = self.arcs.coordinates[vertex];
                // Each arc should start where the last one ended.
                if step > 0 || out.coordinates[start..].last() != Some(&position) {
                    out.push(position, self.arcs.height(vertex));
                }
            }
            Ok(())
        })?;
        out.end_ring();
        Ok(())
    }

    /// Reads an arc index. Returns the arc's vertex range, and whether the arc is reversed.
    fn read_arc_index(&self, json: &mut JsonCursor<'_>) -> Result<(std::ops::Range<usize>, bool)> {
        let number = json.read_number()?;
        let index = if number < 0.0 { -number - 1.0 } else { number };
        let arc_count = self.arcs.rings.len() - 1;
        if index.fract() != 0.0 || index >= arc_count as f64 {
            return Err(VectorError::malformed(format_args!(
                "there is no arc {number}; the topology has {arc_count}"
            )));
        }
        Ok((get_range(&self.arcs.rings, index as usize), number < 0.0))
    }
}
