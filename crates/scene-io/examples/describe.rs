//! Prints a summary of each model file named on the command line.

use scene_io::{Model, ReadOptions};

fn main() {
    for path in std::env::args().skip(1) {
        match Model::open(&path, &ReadOptions::default()) {
            Ok(Model { scene, format, skipped, .. }) => {
                let (summary, animation_count) = (scene.summary(), scene.animations().len());
                println!(
                    "{path}: {format}, {} triangles, {} primitives, {} lines, {animation_count} animations, {:.4} to {:.4}",
                    summary.triangles,
                    summary.primitives,
                    summary.lines,
                    summary.bounds.min.0,
                    summary.bounds.max.0,
                );
                skipped.iter().for_each(|feature| println!("  skipped {feature}"));
            }
            Err(error) => eprintln!("{path}: {error}"),
        }
    }
}
