//! Every module is valid WGSL that needs nothing beyond WebGPU's core.

use naga::valid::{Capabilities, ValidationFlags, Validator};

#[test]
fn every_module_is_valid() {
    for (name, source) in shaders::ALL {
        let module = naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
        if let Err(error) =
            Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)
        {
            panic!("{name}: {}", error.emit_to_string(source));
        }
    }
}
