//! glTF files whose image the specification determines.

use crate::support::TestDirectory;

#[test]
fn mirrored_skinned_node_and_zero_alpha_cutoff_are_drawn() {
    let directory = TestDirectory::new();
    directory.write("skin_mirror.gltf", include_bytes!("gltf/skin_mirror.gltf"));
    directory.write("mask0.gltf", include_bytes!("gltf/mask0.gltf"));
    for name in ["skin_mirror.gltf", "mask0.gltf"] {
        directory.run(&format!("render {name} --viewpoint 0 --plain --size 16x16 -o out.png"));
        assert!(
            directory.picture("out.png").pixels().all(|pixel| pixel.0 == [255, 0, 0]),
            "{name}"
        );
    }
}
