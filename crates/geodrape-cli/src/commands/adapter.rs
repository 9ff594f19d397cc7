use anyhow::Result;

use crate::output;

pub(crate) fn run() -> Result<()> {
    let info = geodrape::Gpu::headless()?.adapter_info();
    output::print_result(format_args!(
        "{} ({:?}, {}) {}",
        info.name, info.device_type, info.backend, info.driver_info
    ))
}
