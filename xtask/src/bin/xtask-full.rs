//! `xtask` with the feature `full`. It is a separate program because Windows cannot replace an
//! executable that is running.

fn main() -> std::process::ExitCode {
    xtask::main()
}
