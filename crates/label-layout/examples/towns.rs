//! Labels the towns around the Oslofjord, and writes the result as a PNG. No GPU is used.

use std::fs::File;

use label_layout::draw_list::SpriteBatch;
use label_layout::geo_math::glam::DVec2;
use label_layout::geo_math::{Color, Rect};
use label_layout::{
    Atlas, Fonts, Label, LabelCandidate, LabelPlacer, SpriteList, Symbol, TextStyle, Viewport,
    snap_to_pixel,
};

const IMAGE_SIZE: [u32; 2] = [720, 720];
const BACKGROUND: [u8; 3] = [38, 62, 84];
/// The name, longitude, latitude and font size of each town. Larger names have priority.
const TOWNS: [(&str, f64, f64, u8); 14] = [
    ("Oslo", 10.75, 59.91, 18),
    ("Drammen", 10.20, 59.74, 14),
    ("Fredrikstad", 10.93, 59.22, 14),
    ("Sarpsborg", 11.11, 59.28, 12),
    ("Tønsberg", 10.41, 59.27, 12),
    ("Sandvika", 10.52, 59.89, 12),
    ("Lillestrøm", 11.05, 59.96, 12),
    ("Moss", 10.66, 59.43, 12),
    ("Horten", 10.48, 59.42, 11),
    ("Asker", 10.43, 59.83, 11),
    ("Ski", 10.84, 59.72, 11),
    ("Drøbak", 10.63, 59.66, 11),
    ("Lysaker", 10.64, 59.91, 10),
    ("Åsgårdstrand", 10.47, 59.35, 10),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let viewport = Viewport { size: IMAGE_SIZE.map(f64::from).into(), pixel_ratio: 2.0 };
    let (mut fonts, mut atlas) = (Fonts::default(), Atlas::default());
    let (mut sprites, mut labels, mut candidates) = (SpriteList::default(), Vec::new(), Vec::new());
    atlas.begin_frame(viewport.pixel_ratio);

    let symbol = Symbol::Disc { color: Color::rgb(255, 196, 80), diameter: 8.0 };
    let region = atlas.get_or_insert_symbol(&symbol, &mut fonts);
    for (index, (name, longitude, latitude, size)) in TOWNS.into_iter().enumerate() {
        let anchor = DVec2::new((longitude - 9.75) * 380.0, (60.07 - latitude) * 750.0);
        let min = snap_to_pixel(anchor - region.pixel_size() / 2.0);
        sprites.push(region, min, symbol.tint_color());
        let candidate = LabelCandidate::new(index, anchor).with_priority(size.into());
        candidates.push(candidate.with_symbol_bounds(Rect { min, max: min + region.pixel_size() }));
        labels.push(Label { style: TextStyle { size, ..TextStyle::default() }, ..name.into() });
    }

    let mut placer = LabelPlacer::default();
    let measure_label =
        |candidate: &LabelCandidate<usize>| labels[candidate.key].measure(&mut fonts);
    let placed_labels = placer.place_labels(viewport, [], &candidates, measure_label, |_| false);
    for placed in placed_labels {
        let region = atlas.get_or_insert_label(&labels[placed.candidate_index], &mut fonts);
        sprites.push(region, placed.bounds.min, Color::WHITE);
    }
    atlas.end_frame();
    println!("placed {} of {} labels", placed_labels.len(), labels.len());

    match std::env::args().nth(1) {
        Some(path) => write_png(&path, &sprites, &atlas),
        None => Ok(()),
    }
}

/// Composites `sprites` over the background on the CPU, and writes the image to `path`.
fn write_png(
    path: &str,
    sprites: &SpriteList,
    atlas: &Atlas,
) -> Result<(), Box<dyn std::error::Error>> {
    let batches = sprites.iter_batches(atlas);
    let batches = batches
        .map(|(page, sprites)| SpriteBatch { atlas_page: page.clone(), sprites: sprites.into() });
    let image = SpriteBatch::flattened(&Vec::from_iter(batches), IMAGE_SIZE).atlas_page;
    let rgb = image.texels.iter().flat_map(|texel| {
        let transmittance = 1.0 - f32::from(texel[3]) / 255.0;
        [0, 1, 2].map(|i| texel[i].saturating_add((f32::from(BACKGROUND[i]) * transmittance) as u8))
    });
    let mut encoder = png::Encoder::new(File::create(path)?, IMAGE_SIZE[0], IMAGE_SIZE[1]);
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&Vec::from_iter(rgb))?)
}
