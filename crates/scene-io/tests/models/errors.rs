//! Error messages, resource limits and the link access policy.

use std::fs;
use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scene_io::{Model, ReadOptions};

use crate::{advance_to, assert_bounds, read};

const HEADER: &str = "#VRML V2.0 utf8\n";

fn error_message(body: &str) -> String {
    read(format!("{HEADER}{body}")).unwrap_err().to_string()
}

#[test]
fn errors_report_location_and_cause() {
    assert_eq!(
        error_message("Group {\r\n children [ USE é ] }"),
        "line 3, column 17: undefined node name `é`"
    );
    assert_eq!(
        error_message("Box { size 1 2.3.4 }"),
        "line 2, column 14: expected a finite number, but found `2.3.4`"
    );
    assert_eq!(
        error_message("Box {"),
        "line 2, column 6: expected a field or `}`, but found the end of the file"
    );
    assert_eq!(error_message("WorldInfo { title \"a }"), "line 2, column 19: unterminated string");
    assert_eq!(
        error_message("Box { size 1 2 }"),
        "line 2, column 12: Box.size requires 3 numbers per value, but has 2"
    );
    assert_eq!(
        error_message("Box { size nan nan nan }"),
        "line 2, column 12: Box.size requires finite numbers"
    );
    assert_eq!(
        error_message("PROTO P [] { Box { size IS big } }"),
        "line 2, column 25: no enclosing prototype declares `big`"
    );
    let face = "Shape { geometry DEF Lid IndexedFaceSet { coord Coordinate { point 0 0 0 } coordIndex [0 0 9] } }";
    assert_eq!(
        error_message(face),
        "the IndexedFaceSet `Lid` has point index 9 out of range for length 1"
    );
    assert!(read("{\n  \"asset\" 1").unwrap_err().to_string().starts_with("line 2, column 11: "));
}

#[test]
fn depth_and_expansion_limits_are_enforced() {
    let (depth_error, node_count_error) = (
        "model exceeds the limit of 200 levels of nesting",
        "model exceeds the limit of 1000000 nodes",
    );
    let chain = |link: fn(usize, usize) -> String| {
        String::from_iter((1..300).map(|index| link(index, index - 1)))
    };
    assert_eq!(error_message(&"Group { children ".repeat(100_000)), depth_error);
    assert_eq!(error_message(&"PROTO P [] { ".repeat(100_000)), depth_error);
    assert_eq!(
        error_message(&format!(
            "DEF N0 Group {{}} {}",
            chain(|a, b| format!("DEF N{a} Group {{ children USE N{b} }}"))
        )),
        depth_error
    );
    assert_eq!(
        error_message(&format!(
            "DEF N0 Group {{}} {}",
            chain(|a, b| format!("DEF N{a} Group {{ children [USE N{b} USE N{b}] }}"))
        )),
        node_count_error
    );
    assert_eq!(
        error_message(&chain(|a, b| format!("PROTO P{a} [] {{ P{b} {{}} P{b} {{}} }}"))),
        node_count_error
    );
    let array = "#Inventor V2.1 ascii\nArray { numElements1 30000 numElements2 30000 Cube {} }";
    assert_eq!(read(array).unwrap_err().to_string(), node_count_error);
    let nested =
        format!("{HEADER}{}Shape {{}}{}", "Group { children ".repeat(198), "}".repeat(198));
    assert_eq!(read(nested).unwrap().scene.ids().len(), 201);

    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    bomb.write_all(&vec![b' '; 17 << 20]).unwrap();
    assert_eq!(
        read(bomb.finish().unwrap()).unwrap_err().to_string(),
        "model exceeds the limit of 16777216 bytes after gzip decompression"
    );
}

#[test]
fn links_are_restricted_to_model_directory() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir_all(directory.path().join("home/parts")).unwrap();
    let write = |name: &str, body: &str| {
        fs::write(directory.path().join(name), format!("{HEADER}{body}")).unwrap()
    };
    let open = |options| Model::open(directory.path().join("home/main.wrl"), &options);
    write("outside.wrl", "Shape { geometry Box { size 20 2 2 } }");
    write(
        "home/parts/protos.wrl",
        "PROTO A [] { Group {} } PROTO Tall [ field SFVec3f size 2 8 2 ] { Shape { geometry Box { size IS size } } }",
    );
    write("home/parts/a b.wrl", r#"EXTERNPROTO T [ field SFVec3f size ] "protos.wrl#Tall" T {}"#);
    write(
        "home/main.wrl",
        r#"Inline { url ["gone.wrl" "parts/a%20b.wrl"] } Inline { url "../outside.wrl" }"#,
    );
    let model = open(ReadOptions::default()).unwrap();
    assert_bounds(&model, [-1.0, -4.0, -1.0, 1.0, 4.0, 1.0]);
    assert_eq!(
        model.skipped,
        ["the file `../outside.wrl`, which is outside the model's directory"]
    );
    assert_bounds(
        &open(ReadOptions { allows_outside_links: true, ..ReadOptions::default() }).unwrap(),
        [-10.0, -4.0, -1.0, 10.0, 4.0, 1.0],
    );

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside.wrl", directory.path().join("home/gone.wrl"))
            .unwrap();
        assert_bounds(&open(ReadOptions::default()).unwrap(), [-1.0, -4.0, -1.0, 1.0, 4.0, 1.0]);
    }
    write("home/main.wrl", r#"Inline { url "main.wrl" }"#);
    assert!(
        open(ReadOptions::default()).unwrap_err().to_string().ends_with("main.wrl: circular link")
    );
    write("home/main.wrl", r#"Inline { url "0.wrl" }"#);
    (0..40).for_each(|index| {
        write(
            &format!("home/{index}.wrl"),
            &format!(r#"Inline {{ url "{}.wrl" }}"#, index + 1).repeat(2),
        )
    });
    assert_eq!(
        open(ReadOptions::default()).unwrap_err().to_string(),
        "model exceeds the limit of 1000000 nodes"
    );
}

const SAMPLES: [&str; 2] = [
    "#VRML V2.0 utf8
    PROTO P [ field MFInt32 i [ 0 1 2 3 -1 ] ] { Shape { appearance Appearance { texture PixelTexture { image 1 1 1 9 } }
    geometry IndexedFaceSet { creaseAngle 1 coordIndex IS i coord DEF C Coordinate { point [ 0 0 0 1 1 0 2 0 0 1 3 0 ] } } }
    DEF T TimeSensor { loop TRUE cycleInterval 2 } DEF I CoordinateInterpolator { key [ 0 1 ] keyValue [ 0 0 0 1 1 1 ] }
    ROUTE T.fraction_changed TO I.set_fraction ROUTE I.value_changed TO C.point } LOD { range 1 level [ P { } ] }
    Shape { geometry Extrusion { spine [ 0 0 0 0 1 0 1 1 0 ] crossSection [ 0 0 1 0 0 1 ] } }
    Shape { geometry ElevationGrid { xDimension 2 zDimension 2 height [ 1 2 3 4 ] } }",
    "#Inventor V2.1 ascii
    Coordinate3 { point [ 0 0 0 1 0 0 0 1 0 1 1 0 ] } MaterialBinding { value PER_PART } Shuttle { speed 1 }
    Array { numElements1 2 Switch { whichChild -2 QuadMesh { verticesPerRow 2 verticesPerColumn 2 startIndex 0 }
    TriangleStripSet { numVertices [ 4 ] } } } DrawStyle { style LINES } Blinker { Cone { height 1 } PointSet { numPoints 2 } }",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn corrupt_input_returns_model_or_single_line_error(
        sample in 0..3usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&["", "0", "-1", "7", "1e30", "-1e300", "0.5", "[", "}", "NULL", "\""][..])), 1..4),
    ) {
        let bytes = if let Some(text) = SAMPLES.get(sample) {
            let mut words = Vec::from_iter(text.split(' '));
            edits.iter().for_each(|(index, word)| *index.get_mut(&mut words) = word);
            words.join(" ").into_bytes()
        } else {
            let mut bytes = crate::gltf::glb(&[], |_| ());
            edits.iter().for_each(|(index, word)| *index.get_mut(&mut bytes) = word.bytes().next().unwrap_or(0xff));
            bytes
        };
        match read(bytes) {
            Ok(model) => prop_assert!(advance_to(model, 0.5).scene.summary().triangles < 1000),
            Err(error) => prop_assert!(!error.to_string().contains('\n')),
        }
    }
}
