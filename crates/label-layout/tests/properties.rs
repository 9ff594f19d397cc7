//! Property tests of collision, placement, the atlas, the rasteriser and line breaking.

use geo_math::glam::DVec2;
use geo_math::{Color, Image, Rect};
use label_layout::{
    Atlas, CollisionGrid, Fonts, GraphicPrimitive, Label, LabelCandidate, LabelMetrics,
    LabelPlacer, PlacedLabel, Symbol, TextLayout, TextStyle, VectorGraphic, Viewport,
    snap_to_pixel,
};
use proptest::collection::vec;
use proptest::prelude::*;

const IMAGE_SIZE: DVec2 = DVec2::new(400.0, 300.0);

/// A candidate whose user data is its metrics.
type Candidate = LabelCandidate<usize, LabelMetrics>;

/// The reference overlap test: the intersection has a positive area.
fn has_overlap(a: Rect, b: Rect) -> bool {
    (a.max.min(b.max) - a.min.max(b.min)).min_element() > 0.0
}

/// Rectangles in and around the image. Coordinates are multiples of 8, so that many share an edge
/// with each other or with a grid cell.
fn arb_rect() -> impl Strategy<Value = Rect> {
    (-8..58, -8..45, 1..12, 1..6).prop_map(|(x, y, width, height): (i32, i32, i32, i32)| {
        let min = DVec2::new(x.into(), y.into()) * 8.0;
        Rect { min, max: min + DVec2::new(width.into(), height.into()) * 8.0 }
    })
}

fn arb_viewport() -> impl Strategy<Value = Viewport> {
    prop_oneof![Just(1.0), Just(1.5), Just(2.0)]
        .prop_map(|pixel_ratio| Viewport { size: IMAGE_SIZE, pixel_ratio })
}

fn arb_candidates() -> impl Strategy<Value = Vec<Candidate>> {
    let anchor = (-20.0..420.0, -20.0..320.0);
    let fields = (anchor, (10u8..70, 10u8..30), -2i8..3, 0u32..3, any::<bool>());
    vec(fields, 0..80).prop_map(|fields| {
        let candidates = fields.into_iter().enumerate().map(|(key, fields)| {
            let (anchor, (width, height), priority, z_index, has_symbol) = fields;
            let (anchor, size) = (DVec2::from(anchor), DVec2::new(width.into(), height.into()));
            let symbol_bounds = has_symbol.then(|| Rect { min: anchor - 4.0, max: anchor + 4.0 });
            let (priority, user_data) = (priority.into(), LabelMetrics { size, clearance: 0.0 });
            Candidate { key, anchor, priority, z_index, symbol_bounds, user_data }
        });
        candidates.collect()
    })
}

fn place_labels(
    placer: &mut LabelPlacer<usize>,
    viewport: Viewport,
    candidates: &[Candidate],
) -> Vec<PlacedLabel> {
    placer.place_labels(viewport, [], candidates, |it| it.user_data, |_| false).to_vec()
}

fn translate_candidates(candidates: &[Candidate], offset: DVec2) -> Vec<Candidate> {
    let translate = |candidate: &Candidate| Candidate {
        anchor: candidate.anchor + offset,
        symbol_bounds: candidate.symbol_bounds.map(|rect| rect.translated(offset)),
        ..*candidate
    };
    candidates.iter().map(translate).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn collision_grid_matches_linear_search(
        viewport in arb_viewport(),
        rects in vec(arb_rect(), 0..40),
        queries in vec(arb_rect(), 40),
    ) {
        let mut grid = CollisionGrid::default();
        grid.insert(Rect { min: DVec2::ZERO, max: IMAGE_SIZE });
        grid.reset(viewport.size, viewport.pixel_ratio);
        rects.iter().for_each(|&rect| grid.insert(rect));
        for query in queries {
            prop_assert_eq!(grid.is_free(query), !rects.iter().any(|&rect| has_overlap(rect, query)));
        }
    }

    #[test]
    fn placed_labels_are_disjoint_and_inside_viewport(
        viewport in arb_viewport(),
        candidates in arb_candidates(),
        obstacles in vec(arb_rect(), 0..4),
    ) {
        let mut placer = LabelPlacer::default();
        // Later frames take the path for labels that are already visible.
        for frame_index in 0..3 {
            let candidates = translate_candidates(&candidates, DVec2::splat(2.3 * f64::from(frame_index)));
            let placed = placer.place_labels(viewport, obstacles.clone(), &candidates, |it| it.user_data, |_| false);
            let symbols = placed.iter().filter_map(|label| candidates[label.candidate_index].symbol_bounds);
            let occupied = Vec::from_iter(symbols.chain(obstacles.clone()));
            for (index, &PlacedLabel { bounds, candidate_index }) in placed.iter().enumerate() {
                prop_assert!(bounds.min.min_element() >= 0.0 && bounds.max.cmple(IMAGE_SIZE).all());
                prop_assert_eq!(bounds.min, bounds.min.round());
                let expected_size = candidates[candidate_index].user_data.size * viewport.pixel_ratio;
                prop_assert_eq!(bounds.size(), expected_size.ceil());
                prop_assert!(!placed[..index].iter().any(|other| has_overlap(other.bounds, bounds)));
                prop_assert!(!occupied.iter().any(|&other| has_overlap(other, bounds)));
            }
        }
    }

    #[test]
    fn low_priority_labels_do_not_affect_high_priority_labels(
        viewport in arb_viewport(),
        mut candidates in arb_candidates(),
    ) {
        candidates.sort_by_key(|candidate| candidate.priority < 0.0);
        let count = candidates.partition_point(|candidate| candidate.priority >= 0.0);
        let expected = place_labels(&mut LabelPlacer::default(), viewport, &candidates[..count]);
        let mut actual = place_labels(&mut LabelPlacer::default(), viewport, &candidates);
        actual.retain(|label| label.candidate_index < count);
        prop_assert_eq!(actual, expected);
    }

    #[test]
    fn occluded_labels_occupy_no_space(viewport in arb_viewport(), candidates in arb_candidates()) {
        let count = candidates.len() / 2;
        let expected = place_labels(&mut LabelPlacer::default(), viewport, &candidates[..count]);
        let mut placer = LabelPlacer::default();
        let actual = placer.place_labels(viewport, [], &candidates, |it| it.user_data, |it| it.key >= count);
        prop_assert_eq!(actual, expected);
    }

    #[test]
    fn visible_labels_survive_one_pixel_translation(
        viewport in arb_viewport(),
        mut candidates in arb_candidates(),
    ) {
        // With equal priorities, no new label can displace a visible one.
        candidates.iter_mut().for_each(|candidate| candidate.priority = 0.0);
        let mut placer = LabelPlacer::default();
        let before = place_labels(&mut placer, viewport, &candidates);
        let after = place_labels(&mut placer, viewport, &translate_candidates(&candidates, DVec2::ONE));
        for label in before {
            let expected = PlacedLabel { bounds: label.bounds.translated(DVec2::ONE), ..label };
            prop_assert!(after.contains(&expected));
        }
    }

    #[test]
    fn reset_placer_matches_new_placer(
        viewport in arb_viewport(),
        first in arb_candidates(),
        second in arb_candidates(),
    ) {
        let mut placer = LabelPlacer::default();
        place_labels(&mut placer, viewport, &first);
        placer.reset();
        let expected = place_labels(&mut LabelPlacer::default(), viewport, &second);
        prop_assert_eq!(place_labels(&mut placer, viewport, &second), expected);
    }

    #[test]
    fn snap_to_pixel_matches_floor(x in -1e6..1e6f64, half_pixels in -99..99) {
        let position = DVec2::new(x, f64::from(half_pixels) / 2.0);
        prop_assert_eq!(snap_to_pixel(position), (position + 0.5).floor());
    }

    #[test]
    fn triangle_coverage_matches_area(vertices in [(0.0..24.0, 0.0..24.0), (0.0..24.0, 0.0..24.0), (0.0..24.0, 0.0..24.0)]) {
        let [a, b, c] = vertices.map(DVec2::from);
        let triangle = GraphicPrimitive::Polygon(vec![a, b, c], Color::WHITE);
        let graphic = VectorGraphic { size: DVec2::splat(24.0), primitives: vec![triangle] };
        let image = graphic.rasterize(2.0, &mut Fonts::default());
        let coverage: f64 = image.texels.iter().map(|texel| f64::from(texel[3]) / 255.0).sum();
        let expected = 4.0 * (b - a).perp_dot(c - a).abs() / 2.0;
        // Each of at most 300 edge texels is rounded by up to 1/510.
        prop_assert!((coverage - expected).abs() < 0.6, "{coverage} != {expected}");
    }

    #[test]
    fn wrapping_preserves_words_and_respects_max_width(
        words in vec("[a-zA-Zéж]{1,9}", 1..9),
        max_width in 10.0..200.0,
    ) {
        let (text, layout) = (words.join(" "), TextLayout { max_width, alignment: 0.5 });
        let graphic = VectorGraphic::from_text(&text, TextStyle::default(), layout, &mut Fonts::default());
        let mut lines = Vec::new();
        for primitive in &graphic.primitives {
            let GraphicPrimitive::Text { text, start, width, .. } = primitive else { panic!("expected text") };
            prop_assert!(*width <= max_width || !text.contains(' '));
            prop_assert!(start.x >= 0.0 && start.x + width <= graphic.size.x);
            lines.push(text.as_str());
        }
        prop_assert_eq!(lines.join(" "), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4))]

    // The sizes include icons that fill several shared pages, and icons that need their own page.
    #[test]
    fn atlas_regions_contain_their_icons(sizes in vec((1u32..300, 1u32..120), 40)) {
        let (mut atlas, mut fonts) = (Atlas::default(), Fonts::default());
        let entries = Vec::from_iter(sizes.iter().zip(0..).map(|(&(width, height), index)| {
            let image = Image::from_fn(width, height, |x, y| Color::rgb(x as u8, y as u8, index));
            let symbol = Symbol::Icon { image: image.clone(), width: width.into() };
            (atlas.get_or_insert_symbol(&symbol, &mut fonts), symbol, image)
        }));
        for (region, symbol, image) in entries {
            prop_assert_eq!(atlas.get_or_insert_symbol(&symbol, &mut fonts), region);
            let page = &atlas.pages()[region.page_index];
            let ([left, top], [width, height]) = (region.origin.map(usize::from), region.size.map(usize::from));
            let rows = page.texels.chunks(page.size[0] as usize).skip(top).take(height);
            let texels = Vec::from_iter(rows.flat_map(|row| &row[left..left + width]).copied());
            prop_assert!(texels.as_flattened() == image.rgba(), "{region:?} differs from its icon");
        }
    }
}

#[test]
fn label_tries_right_left_above_then_below() {
    let (viewport, anchor) = (Viewport { size: IMAGE_SIZE, pixel_ratio: 1.0 }, IMAGE_SIZE / 2.0);
    let metrics = LabelMetrics { size: DVec2::new(40.0, 10.0), clearance: 5.0 };
    let mut obstacles = Vec::new();
    for offset in [[26.0, 0.0], [-26.0, 0.0], [0.0, -11.0], [0.0, 11.0]].map(DVec2::from) {
        let (mut placer, candidates) = (LabelPlacer::default(), [LabelCandidate::new(0, anchor)]);
        let placed =
            placer.place_labels(viewport, obstacles.clone(), &candidates, |_| metrics, |_| false);
        assert_eq!(placed[0].bounds.center(), anchor + offset);
        obstacles.push(Rect { min: anchor + offset * 1.2 - 1.0, max: anchor + offset * 1.2 + 1.0 });
    }
}

#[test]
fn atlas_packs_labels_densely_and_clears_on_ratio_change() {
    let (mut atlas, mut fonts, mut area) = (Atlas::default(), Fonts::default(), 0.0);
    let style = TextStyle { halo: Color::TRANSPARENT, ..TextStyle::default() };
    for index in 0.. {
        let label = Label { style, ..format!("{}{index}", "n".repeat(index * 7 % 11)).into() };
        let region = atlas.get_or_insert_label(&label, &mut fonts);
        assert_eq!(region.pixel_size(), label.measure(&mut fonts).size);
        if region.page_index > 0 {
            break;
        }
        area += region.pixel_size().element_product();
    }
    let occupancy = area / atlas.pages()[0].texels.len() as f64;
    assert!(occupancy > 0.8, "occupancy {occupancy}");
    atlas.begin_frame(1.0);
    assert_eq!(atlas.pages().len(), 2);
    atlas.begin_frame(2.0);
    assert!(atlas.pages().is_empty());
}
