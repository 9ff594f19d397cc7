//! Prints the complete WGSL of the module named by the first argument, or lists the module names.

fn main() {
    let requested = std::env::args().nth(1);
    match shaders::ALL.iter().find(|(name, _)| requested.as_deref() == Some(name)) {
        Some((_, wgsl)) => print!("{wgsl}"),
        None => shaders::ALL.iter().for_each(|(name, _)| println!("{name}")),
    }
}
