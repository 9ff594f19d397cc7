//! `gx:Track`: parallel lists of positions, times and other values, with an entry for each sample.

use super::{SkippedCounts, geometry::parse_position};
use crate::{error::Result, table::FeatureTable, vertex_arrays::VertexArrays, xml::Element};

/// Adds a vertex to `table` for each sample of `track` that has a position, and its time and other
/// values to `arrays`.
pub(super) fn read(
    track: Element<'_>,
    table: &mut FeatureTable,
    arrays: &mut VertexArrays,
    skipped: &mut SkippedCounts<'_>,
) -> Result<()> {
    // Each list's name, whether its values may be numbers, and its elements.
    let mut lists = vec![
        ("time".into(), false, track.children_named("when")),
        ("angles".into(), false, track.children_named("angles")),
    ];
    for data in track.children_named("ExtendedData").flat_map(Element::descendants) {
        match data.name() {
            "SimpleArrayData" => lists.push((
                data.attribute("name").unwrap_or_default(),
                true,
                data.children_named("value"),
            )),
            "Data" | "SimpleData" => skipped.add("track data field"),
            _ => {}
        }
    }
    for coord in track.children_named("coord") {
        let has_position = !coord.text().is_empty();
        if has_position {
            let (position, height) = parse_position(coord, coord.text().split_ascii_whitespace())?;
            table.geometries.push(position, height);
        } else {
            skipped.add("unpositioned track sample");
        }
        for (name, may_be_number, elements) in &mut lists {
            let text = elements.next().map(Element::text);
            if let Some(text) = text.filter(|text| has_position && !text.is_empty()) {
                arrays.set(name, text, *may_be_number, table)?;
            }
        }
    }
    let surplus_count = lists.into_iter().map(|(_, _, elements)| elements.count()).max();
    (0..surplus_count.unwrap_or(0)).for_each(|_| skipped.add("unpositioned track sample"));
    track.children_named("Model").for_each(|_| skipped.add("placemark model"));
    Ok(())
}
