//! Copies standard input to a file, which is replaced only once the input has ended.

fn main() -> std::io::Result<()> {
    let path = std::env::args_os().nth(1).ok_or(std::io::ErrorKind::InvalidInput)?;
    resource_io::write_atomically(path.as_ref(), |mut file| {
        std::io::copy(&mut std::io::stdin(), &mut file).map(drop)
    })
}
