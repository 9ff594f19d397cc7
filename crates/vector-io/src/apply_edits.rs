//! Applies the edits in a shape collection to the dataset that it was created from.

use std::path::PathBuf;

use shape_tess::{
    Antimeridian, Extrusion, Interior, PathType, PlanarGeometry, RingRules, ShapeCollection,
    ShapeId, ShapeType, ShapeView, Winding,
};

use crate::{
    Dataset, DatasetLayer, FeatureMap, FeatureShapes, Geometries, Geometry, GeometryKind,
    ShapeOptions, Value, VectorFormat,
    error::Result,
    rfc7946,
    shape_properties::{ALTITUDE_MODE, EXTRUDE, ShapeProperty, describe_shape, parse_member_array},
    table::FeatureTable,
};

/// Tolerance in degrees, about 0.1 m, for a polygon that must be rewritten to keep its interior.
const PLANAR_TOLERANCE: f64 = 1e-6;

/// The properties that may be an array with an element for each of a feature's geometries.
const MEMBER_PROPERTIES: [&str; 2] = [ALTITUDE_MODE, EXTRUDE];

/// A shape's geometry and extrusion: the parts that a file stores.
#[derive(Clone, Copy)]
struct StoredShape<'a> {
    view: ShapeView<'a>,
    extrusion: Option<Extrusion>,
}

impl<'a> StoredShape<'a> {
    fn from_collection(collection: &'a ShapeCollection, id: ShapeId) -> Option<Self> {
        Some(Self { view: collection.get(id)?, extrusion: collection.extrusion(id) })
    }

    fn from_dataset(shapes: &'a FeatureShapes<'_>, feature: usize, geometry: Geometry<'a>) -> Self {
        let extrusion = shapes.properties.read_extrusion(feature, geometry);
        Self { view: shapes.view(feature, geometry), extrusion }
    }

    fn list_properties(&self) -> Vec<(&'static str, ShapeProperty)> {
        describe_shape(&self.view, self.extrusion)
    }

    /// Compares the geometry, regardless of the value at which the offset arrays start.
    fn has_same_geometry(&self, other: &Self) -> bool {
        let (a, b) = (self.view, other.view);
        ShapeView { rings: &[], parts: &[], ..a } == ShapeView { rings: &[], parts: &[], ..b }
            && a.ring_ranges().eq(b.ring_ranges())
            && a.part_ranges().eq(b.part_ranges())
    }
}

/// The edit that was made to one of a feature's geometries.
#[derive(Clone, Copy)]
enum GeometryEdit<'a> {
    Unchanged,
    Removed,
    Changed(StoredShape<'a>),
}

impl Dataset {
    /// Creates a dataset with no features, to which new shapes can be added by editing.
    pub fn empty(name: impl Into<String>) -> Self {
        Self::from_table(name.into(), FeatureTable::default())
    }

    /// Returns the dataset with its features as they are now in `collection`, which
    /// [`to_collection`](Self::to_collection) created together with `features`.
    ///
    /// A removed shape is omitted, a replaced one gets its new geometry, and an inserted one
    /// becomes a feature at the end. Styles, z-order, visibility and dragging have no effect. Write
    /// the result [`preserve_geometry`](crate::WriteOptions::preserve_geometry), and each shape reopens as itself.
    ///
    /// Properties, ids and unchanged geometry are preserved exactly. The exception is geometry with
    /// an edge across the antimeridian that GeoJSON would interpret differently, which is cut there.
    /// A GeoJSON file of one Feature or one geometry is written as that, while it still fits.
    ///
    /// # Errors
    ///
    /// If the result exceeds one of the [`limits`](crate::limits).
    pub fn apply_edits(
        &self,
        options: &ShapeOptions,
        collection: &ShapeCollection,
        features: &FeatureMap,
    ) -> Result<Self> {
        let shapes = self.shapes(options);
        let mut table = FeatureTable {
            properties: self.table.properties.clone_schema(),
            ids: self.table.ids.clone_schema(),
            ..FeatureTable::default()
        };
        let has_custom_ring_rules =
            matches!(self.format, VectorFormat::Shapefile | VectorFormat::TopoJson)
                || options.antimeridian != Antimeridian::Auto;
        let mut writer =
            FeatureWriter { shapes: &shapes, has_custom_ring_rules, table: &mut table };
        // The ids of another collection would match features by coincidence.
        let has_valid_ids = features.refers_to(collection);
        let mut edits = Vec::new();
        for feature in 0..self.len() {
            let pairs = features.shapes_of(feature).iter().zip(shapes.iter_geometries(feature));
            edits.clear();
            edits.extend(pairs.map(|(&id, geometry)| {
                let original = StoredShape::from_dataset(&shapes, feature, geometry);
                match StoredShape::from_collection(collection, id).filter(|_| has_valid_ids) {
                    None => GeometryEdit::Removed,
                    Some(shape)
                        if shape.has_same_geometry(&original)
                            && shape.extrusion == original.extrusion =>
                    {
                        GeometryEdit::Unchanged
                    }
                    Some(shape) => GeometryEdit::Changed(shape),
                }
            }));
            writer.write_feature(feature, &mut edits)?;
        }
        let is_inserted = |&id: &ShapeId| !has_valid_ids || features.feature_of(id).is_none();
        let mut inserted_ids = Vec::from_iter(collection.ids().filter(is_inserted));
        inserted_ids.sort_by_key(|&id| collection.order(id));
        for shape in
            inserted_ids.iter().filter_map(|&id| StoredShape::from_collection(collection, id))
        {
            push_shape(&mut writer.table.geometries, &shape.view, None);
            writer.write_shape_properties(&shape.list_properties(), &[])?;
        }
        Ok(Self {
            sources: self.sources.clone(),
            foreign_members: self.foreign_members.clone(),
            written_root_type: self.root_type,
            retyped_columns: self.retyped_columns.clone(),
            omitted_metadata: self.omitted_metadata.clone(),
            ..Self::from_table(self.name.clone(), table)
        })
    }

    /// Returns the path at which to save edits: the source file if rewriting it is lossless, and
    /// otherwise an unused `.geojson` path in the same directory. `None` if the dataset is not from
    /// a file.
    pub fn path_for_edits(&self) -> Option<PathBuf> {
        let source = self.sources.first()?;
        if VectorFormat::from_output_path(source) == Some(self.format) && self.is_rewrite_lossless()
        {
            return Some(source.clone());
        }
        let stem = source.file_stem()?.to_string_lossy();
        let name = |count: u32| match count {
            1 => format!("{stem}.geojson"),
            _ => format!("{stem}-{count}.geojson"),
        };
        (1..)
            .map(|count| source.with_file_name(name(count)))
            .find(|path| path.symlink_metadata().is_err())
    }

    fn from_table(name: String, table: FeatureTable) -> Self {
        let layer = DatasetLayer { name: String::new(), features: 0..table.len(), crs: None };
        Self { table, layers: vec![layer], ..Self::with_name(name) }
    }
}

/// Writes the edited features of `shapes` to `table`.
struct FeatureWriter<'a> {
    shapes: &'a FeatureShapes<'a>,
    /// Whether the dataset's rings are interpreted differently from those of GeoJSON.
    has_custom_ring_rules: bool,
    table: &'a mut FeatureTable,
}

impl FeatureWriter<'_> {
    /// Writes `feature` with `edits`, which has an entry for each of its non-empty geometries.
    fn write_feature(&mut self, feature: usize, edits: &mut [GeometryEdit<'_>]) -> Result<()> {
        let root = self.shapes.dataset.geometries().get(feature);
        let single_geometry = root.filter(|root| root.kind() != GeometryKind::Collection);
        if let (Some(geometry), [GeometryEdit::Changed(shape)]) = (single_geometry, &edits[..]) {
            self.copy_id(feature)?;
            return self.write_changed_shape(shape, feature, geometry);
        }
        // A collection's members share its properties, so one that needs its own becomes a feature.
        let mut separated_shapes = Vec::new();
        for (edit, member) in edits.iter_mut().zip(self.shapes.iter_geometries(feature)) {
            if let GeometryEdit::Changed(shape) = *edit
                && shape.list_properties()
                    != StoredShape::from_dataset(self.shapes, feature, member).list_properties()
            {
                separated_shapes.push((shape, member));
                *edit = GeometryEdit::Removed;
            }
        }
        let is_removed =
            !edits.is_empty() && edits.iter().all(|edit| matches!(edit, GeometryEdit::Removed));
        if !is_removed || !separated_shapes.is_empty() {
            self.copy_id(feature)?;
        }
        if !is_removed {
            if let Some(root) = root {
                self.write_geometry(feature, root, &mut edits.iter().copied())?;
            }
            self.copy_properties(feature, |_| true)?;
            self.remove_member_values(feature, edits)?;
            self.table.geometries.end_feature()?;
        }
        separated_shapes
            .iter()
            .try_for_each(|(shape, member)| self.write_changed_shape(shape, feature, *member))
    }

    fn write_geometry<'s>(
        &mut self,
        feature: usize,
        geometry: Geometry<'_>,
        edits: &mut impl Iterator<Item = GeometryEdit<'s>>,
    ) -> Result<()> {
        let output = &mut self.table.geometries;
        if geometry.kind() == GeometryKind::Collection {
            let first_index = output.kinds.len();
            let mut members = geometry.members().into_iter();
            members.try_for_each(|member| self.write_geometry(feature, member, edits))?;
            self.table.geometries.end_collection(first_index);
            return self.copy_geometry_members(geometry);
        }
        let edit = if geometry.vertices().is_empty() { None } else { edits.next() };
        match edit.unwrap_or(GeometryEdit::Unchanged) {
            GeometryEdit::Removed => return Ok(()),
            GeometryEdit::Changed(shape) => push_shape(output, &shape.view, Some(geometry)),
            _ if self.has_custom_ring_rules && is_ambiguous(self.shapes, feature, geometry) => {
                rfc7946::append_normalized(self.shapes, feature, geometry, output)?;
            }
            GeometryEdit::Unchanged => output.push_copy(geometry),
        }
        self.copy_geometry_members(geometry)
    }

    /// Gives the geometry that was written last the foreign members and the `bbox` of `source`.
    fn copy_geometry_members(&mut self, source: Geometry<'_>) -> Result<()> {
        let index = self.table.geometries.kinds.len() - 1;
        let mut members =
            self.shapes.dataset.table.geometry_foreign_members.iter_exact(source.index);
        members.try_for_each(|(name, value)| {
            self.table.geometry_foreign_members.get_or_insert_column(name)?.set(index, value)
        })
    }

    /// Returns the property `name` of `feature` if it is an array with an element for each geometry.
    fn read_member_array(&self, feature: usize, name: &str) -> Option<Vec<serde_json::Value>> {
        let dataset = self.shapes.dataset;
        parse_member_array(
            dataset.properties().column(name)?.get(feature)?,
            dataset.geometries(),
            feature,
        )
    }

    /// Rewrites the per-geometry arrays of `feature` without the geometries that `edits` removes.
    fn remove_member_values(&mut self, feature: usize, edits: &[GeometryEdit<'_>]) -> Result<()> {
        if !edits.iter().any(|edit| matches!(edit, GeometryEdit::Removed)) {
            return Ok(());
        }
        for name in MEMBER_PROPERTIES {
            let Some(mut array) = self.read_member_array(feature, name) else { continue };
            let (mut geometries, mut edits) =
                (self.shapes.dataset.geometries().flattened(feature), edits.iter());
            array.retain(|_| {
                geometries.next().is_some_and(|geometry| geometry.vertices().is_empty())
                    || !matches!(edits.next(), Some(GeometryEdit::Removed))
            });
            self.table
                .set_property(name, Value::Json(&serde_json::Value::from(array).to_string()))?;
        }
        Ok(())
    }

    /// Writes a feature with the properties of `feature`, in which `shape` replaces `geometry`.
    fn write_changed_shape(
        &mut self,
        shape: &StoredShape<'_>,
        feature: usize,
        geometry: Geometry<'_>,
    ) -> Result<()> {
        push_shape(&mut self.table.geometries, &shape.view, Some(geometry));
        self.copy_geometry_members(geometry)?;
        let mut old = StoredShape::from_dataset(self.shapes, feature, geometry).list_properties();
        // The shape is the new feature's only geometry, so it gets single values instead of arrays.
        let array_names = Vec::from_iter(
            MEMBER_PROPERTIES
                .into_iter()
                .filter(|name| self.read_member_array(feature, name).is_some()),
        );
        old.retain(|property| !array_names.contains(&property.0));
        let new = shape.list_properties();
        // A property of the old shape, such as `radius`, must not describe the new one.
        let is_obsolete = |name: &str| {
            old.iter().any(|property| property.0 == name)
                && new.iter().all(|property| property.0 != name)
        };
        self.copy_properties(feature, |name| !is_obsolete(name) && !array_names.contains(&name))?;
        // Unitless limits are relative to the altitude mode, so they are rewritten with it.
        let is_same_mode = shape.view.altitude == self.shapes.view(feature, geometry).altitude;
        self.write_shape_properties(&new, if is_same_mode { &old } else { &[] })
    }

    /// Sets those of `properties` that are not in `unchanged`, and ends the feature.
    fn write_shape_properties(
        &mut self,
        properties: &[(&str, ShapeProperty)],
        unchanged: &[(&str, ShapeProperty)],
    ) -> Result<()> {
        for (name, value) in properties.iter().filter(|property| !unchanged.contains(property)) {
            self.table.set_property(name, value.as_value())?;
        }
        self.table.geometries.end_feature()
    }

    fn copy_properties(
        &mut self,
        feature: usize,
        is_retained: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let source = &self.shapes.dataset.table;
        for (name, value) in
            source.properties.iter_exact(feature).filter(|(name, _)| is_retained(name))
        {
            self.table.set_property(name, value)?;
        }
        source
            .foreign_members
            .iter_exact(feature)
            .try_for_each(|(name, value)| self.table.set_foreign_member(name, value))
    }

    fn copy_id(&mut self, feature: usize) -> Result<()> {
        self.shapes.dataset.table.ids.get_exact(feature).map_or(Ok(()), |id| self.table.set_id(id))
    }
}

/// Returns the interior of `shape` as RFC 7946 polygons, if GeoJSON would give its rings another one.
fn normalize_interior(shape: &ShapeView<'_>) -> Option<Vec<Vec<Vec<[f64; 2]>>>> {
    let file_rules = RingRules::file(Winding::CounterClockwise, Antimeridian::Auto);
    let is_wide = |ring: &[[f64; 2]]| ring.iter().any(|point| (point[0] - ring[0][0]).abs() > 90.0);
    let may_differ = shape.shape_type == ShapeType::Polygons
        && shape.rules != file_rules
        && (shape.rules.interior != Interior::Smaller
            || shape.ring_count() > 1
            || is_wide(shape.coordinates)
            || !shape.has_simple_rings());
    let actual = may_differ.then(|| shape.to_shape().ok())??;
    let reopened = ShapeView { rules: file_rules, ..*shape }.to_shape().ok()?;
    if (actual.area() - reopened.area()).abs() <= 1e-9 * actual.area() {
        return None;
    }
    match actual.to_planar(PLANAR_TOLERANCE) {
        PlanarGeometry::Polygons(polygons) => Some(polygons),
        PlanarGeometry::Points(_) | PlanarGeometry::Lines(_) => None,
    }
}

/// Returns whether `geometry` is a polygon with a linear edge that spans more than 180 degrees of
/// longitude, so that its direction is ambiguous.
fn is_ambiguous(shapes: &FeatureShapes<'_>, feature: usize, geometry: Geometry<'_>) -> bool {
    let has_long_edge = |ring: &[[f64; 2]]| {
        ring.iter()
            .zip(ring.iter().cycle().skip(1))
            .any(|(from, to)| (from[0] - to[0]).abs() > 180.0)
    };
    geometry.parts().flatten().any(|ring| has_long_edge(&geometry.table.coordinates[ring])) && {
        let view = shapes.view(feature, geometry);
        view.shape_type == ShapeType::Polygons && view.path == PathType::Linear
    }
}

/// Appends the geometry of `shape` to `output`. `original` is the geometry that it replaces, whose
/// kind is preserved.
fn push_shape(output: &mut Geometries, shape: &ShapeView<'_>, original: Option<Geometry<'_>>) {
    if let Some(polygons) = normalize_interior(shape) {
        for polygon in &polygons {
            for ring in polygon {
                ring.iter()
                    .for_each(|&position| output.push(position, shape.heights.first().copied()));
                output.end_ring();
            }
            output.end_part();
        }
        return output.end_geometry(GeometryKind::Polygon.for_part_count(polygons.len()));
    }
    let part_kind = match shape.shape_type {
        ShapeType::Circle { center, .. }
        | ShapeType::Ellipse { center, .. }
        | ShapeType::Quad { center, .. }
        | ShapeType::Square { center, .. } => {
            let height =
                original.and_then(|original| original.table.height(original.vertices().start));
            return output.push_point(center.degrees().into(), height);
        }
        ShapeType::Sector(sector) => {
            let (west, south, north) =
                (sector.lon().west().degrees(), sector.south().degrees(), sector.north().degrees());
            let east = west + sector.lon().span().degrees();
            let coordinates = &[[west, south], [east, south], [east, north], [west, north]];
            let rules = RingRules::file(Winding::CounterClockwise, Antimeridian::Auto);
            return push_shape(
                output,
                &ShapeView { coordinates, rules, ..ShapeView::default() },
                original,
            );
        }
        ShapeType::Points => GeometryKind::Point,
        ShapeType::Lines => GeometryKind::LineString,
        ShapeType::Polygons => GeometryKind::Polygon,
    };
    // In a file that has any heights, a geometry without them is given zeros when it is read.
    let has_heights = shape.heights.iter().any(|&height| height != 0.0)
        || original.is_none_or(|original| {
            original.vertices().any(|vertex| original.table.height(vertex).is_some())
        });
    let push = |output: &mut Geometries, vertex: usize| {
        output.push(
            shape.coordinates[vertex],
            shape.heights.get(vertex).copied().filter(|_| has_heights),
        );
    };
    let rings = Vec::from_iter(shape.ring_ranges());
    if part_kind == GeometryKind::Polygon {
        for part in shape.part_ranges() {
            for ring in &rings[part] {
                ring.clone().for_each(|vertex| push(output, vertex));
                if !ring.is_empty()
                    && shape.coordinates[ring.start] != shape.coordinates[ring.end - 1]
                {
                    push(output, ring.start);
                }
                output.end_ring();
            }
            output.end_part();
        }
    } else {
        let points = (0..shape.coordinates.len()).map(|vertex| vertex..vertex + 1);
        for path in if part_kind == GeometryKind::Point { points.collect() } else { rings } {
            path.for_each(|vertex| push(output, vertex));
            output.end_path();
        }
    }
    let is_multi = original.is_some_and(|original| original.kind() != original.kind().to_single());
    output.end_geometry(if is_multi {
        part_kind.to_multi()
    } else {
        part_kind.for_part_count(output.count_open_parts())
    });
}
