//! Text shaping, rasterising into the atlas, and label placement.

use criterion::{Criterion, criterion_group, criterion_main};
use geo_math::Rect;
use geo_math::glam::DVec2;
use label_layout::{Atlas, Fonts, Label, LabelCandidate, LabelMetrics, LabelPlacer, Viewport};

fn bench_text(criterion: &mut Criterion) {
    let names = ["Oslo", "Reykjavík", "Αθήνα", "Київ", "Santa Cruz de la Sierra"];
    let labels = (0..200).map(|index| Label::from(format!("{} {index}", names[index % 5])));
    let (labels, mut fonts) = (Vec::from_iter(labels), Fonts::default());
    criterion.bench_function("label-layout/measure/200 labels", |bencher| {
        bencher.iter(|| labels.iter().map(|label| label.measure(&mut fonts).size).sum::<DVec2>())
    });
    criterion.bench_function("label-layout/rasterise into atlas/200 labels", |bencher| {
        bencher.iter(|| {
            let mut atlas = Atlas::default();
            labels.iter().for_each(|label| _ = atlas.get_or_insert_label(label, &mut fonts));
            atlas
        })
    });
}

fn bench_placement(criterion: &mut Criterion) {
    let mut random = benches::random_numbers();
    let viewport = Viewport { size: DVec2::new(1920.0, 1080.0), pixel_ratio: 1.0 };
    let metrics = LabelMetrics { size: DVec2::new(64.0, 19.0), clearance: 0.0 };
    for (name, count) in [("1k", 1000), ("100k", 100_000)] {
        let candidates = Vec::from_iter((0..count).map(|key: u32| {
            let anchor = DVec2::new(random(), random()) * viewport.size;
            let candidate = LabelCandidate::new(key, anchor).with_priority(random() as f32);
            candidate.with_symbol_bounds(Rect { min: anchor - 3.0, max: anchor + 3.0 })
        }));
        let mut placer = LabelPlacer::default();
        criterion.bench_function(&format!("label-layout/place/{name} candidates"), |bencher| {
            bencher.iter(|| {
                placer.place_labels(viewport, [], &candidates, |_| metrics, |_| false).len()
            })
        });
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_text, bench_placement);
criterion_main!(stage);
