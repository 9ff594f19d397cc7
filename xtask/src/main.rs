//! The program behind `cargo xtask`. It has few dependencies, so that it builds quickly.

fn main() -> std::process::ExitCode {
    xtask::main()
}
