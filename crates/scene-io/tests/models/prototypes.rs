//! VRML97 name scopes and prototypes.

use std::fs;

use scene_io::{Model, ReadOptions};

use crate::{advance_to, assert_bounds, vrml};

/// Writes `files` to a temporary directory and opens the first.
fn open(files: &[(&str, &str)]) -> Model {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("lib")).unwrap();
    for (name, body) in files {
        fs::write(directory.path().join(name), format!("#VRML V2.0 utf8\n{body}")).unwrap();
    }
    let model = Model::open(directory.path().join(files[0].0), &ReadOptions::default()).unwrap();
    assert_eq!(model.skipped, [""; 0]);
    model
}

const TRANSLATION_ANIMATION: &str = "DEF T TimeSensor { loop TRUE } DEF I PositionInterpolator { key [0 1] keyValue [0 0 0, 0 8 0] }
    ROUTE T.fraction_changed TO I.set_fraction ROUTE I.value_changed TO X.translation";

#[test]
fn nested_prototypes_forward_fields_and_events() {
    let model = || {
        vrml(
            "
        PROTO Post [ exposedField SFVec3f at 0 0 0 field SFNode form Box {} ] {
            Transform { translation IS at children Shape { geometry IS form } } }
        PROTO Lift [ eventIn SFFloat go field SFFloat r 1 field MFVec3f stops [] ] {
            DEF P Post { form Sphere { radius IS r } }
            DEF I PositionInterpolator { set_fraction IS go key [0 1] keyValue IS stops }
            ROUTE I.value_changed TO P.set_at }
        Post { at -5 0 0 }
        DEF L Lift { r 2 stops [0 0 0, 0 8 0] }
        Lift { stops [0 0 0, 0 0 99] }
        DEF T TimeSensor { cycleInterval 4 loop TRUE }
        ROUTE T.fraction_changed TO L.go",
        )
    };
    assert_bounds(&model(), [-6.0, -2.0, -2.0, 2.0, 2.0, 2.0]);
    assert_bounds(&advance_to(model(), 7.0), [-6.0, -1.0, -2.0, 2.0, 8.0, 2.0]);
}

#[test]
fn nested_prototype_is_locally_scoped() {
    let model = vrml(
        "PROTO Part [] { Shape { geometry Box {} } }
        PROTO Outer [] { PROTO Part [] { Shape { geometry Box { size 8 8 8 } } } Part {} } Part {}",
    );
    assert_bounds(&model, [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]);
}

#[test]
fn name_is_in_scope_from_its_def() {
    let model = vrml(
        "DEF A Transform { translation 5 0 0 children DEF A Shape { geometry Box {} } } USE A",
    );
    assert_bounds(&model, [-1.0, -1.0, -1.0, 6.0, 1.0, 1.0]);
    let model = vrml("DEF A Group { children Script { field SFNode around USE A } }");
    assert_eq!(model.skipped, ["Script nodes, which are never run"]);
    assert_eq!(vrml("DEF A Group { children USE A }").skipped, ["the recursive USE of `A`"]);
    let model = vrml(&format!(
        "DEF X Group {{}} DEF X Transform {{ children [ {TRANSLATION_ANIMATION} Shape {{ geometry Box {{}} }} ] }}"
    ));
    assert_bounds(&advance_to(model, 0.5), [-1.0, 3.0, -1.0, 1.0, 5.0, 1.0]);
}

#[test]
fn event_binding_keeps_default_and_plain_field_blocks_events() {
    let model = vrml(
        "PROTO Post [ exposedField SFVec3f at 5 0 0 ] { Transform { translation IS at children Shape { geometry Box {} } } }
        PROTO Moved [ eventIn SFVec3f go ] { Post { at IS go } } Moved {}",
    );
    assert_bounds(&model, [4.0, -1.0, -1.0, 6.0, 1.0, 1.0]);
    let model = vrml(&format!(
        "PROTO Pair [ field SFVec3f name 0 0 0 ] {{ Group {{ children [
            DEF X Transform {{ translation IS name children DEF S Shape {{ geometry Box {{}} }} }}
            Transform {{ translation IS name children USE S }} ] }} {TRANSLATION_ANIMATION} }} Pair {{ name 0 0 0 }}"
    ));
    assert_bounds(&advance_to(model, 0.5), [-1.0, -1.0, -1.0, 1.0, 5.0, 1.0]);
}

#[test]
fn external_prototype_uses_fragment_of_resolved_url() {
    let library = r#"EXTERNPROTO Far [] "far.wrl" PROTO First [] { Box { size 4 4 4 } } PROTO Last [] { Box { size 6 6 6 } }"#;
    for (links, half) in
        [(r#""all.wrl""#, 2.0), (r#"["urn:inet:example.invalid:Last" "all.wrl#Last"]"#, 3.0)]
    {
        let main = format!("EXTERNPROTO P [] {links} Shape {{ geometry P {{}} }}");
        let model = open(&[
            ("main.wrl", &main),
            ("all.wrl", library),
            ("far.wrl", "PROTO Far [] { Box {} }"),
        ]);
        assert_bounds(&model, [-half, -half, -half, half, half, half]);
    }
}

#[test]
fn prototype_urls_resolve_from_instance_and_keep_routes() {
    let part = format!(
        "DEF X Transform {{ children Shape {{ geometry Box {{}} }} }} {TRANSLATION_ANIMATION}"
    );
    let model = open(&[
        ("main.wrl", r#"EXTERNPROTO P [] "lib/p.wrl" P { url "part.wrl" }"#),
        ("lib/p.wrl", "PROTO P [ field MFString url [] ] { Inline { url IS url } }"),
        ("part.wrl", &part),
    ]);
    assert_bounds(&advance_to(model, 0.5), [-1.0, 3.0, -1.0, 1.0, 5.0, 1.0]);
    let main = r#"PROTO Unused [] { Inline { url "part.wrl" } } Inline { url "part.wrl" }"#;
    let model = open(&[("main.wrl", main), ("part.wrl", &part)]);
    assert_bounds(&advance_to(model, 0.5), [-1.0, 3.0, -1.0, 1.0, 5.0, 1.0]);
}
