//! Replaces a file only after its new content is complete.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// The length of a chain of symbolic links beyond which it is taken to be a loop.
const MAX_LINK_DEPTH: usize = 40;

/// The temporary files of the writes in progress; `None` after [`remove_temporary_files`].
static TEMPORARY_PATHS: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

/// Calls `write` on a temporary file beside `path`, and renames that to `path` if it succeeds.
///
/// A symbolic link is followed, even if its target does not exist yet. An existing file's
/// permissions are preserved, and so are its owner and group where the process may set them. A
/// device or a pipe cannot be replaced, so it is written directly.
///
/// # Errors
///
/// The error of `write`, or an I/O error, such as those of [`check_writable`]. An existing file is
/// then unchanged.
pub fn write_atomically<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    let existing = read_writable_metadata(path)?;
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write(&File::create(path)?);
    }
    let target = resolve_links(path)?;
    let (temporary_file, _registration) = create_temporary_file(&target)?;
    if let Some(metadata) = existing {
        copy_ownership(&metadata, temporary_file.as_file());
        temporary_file.as_file().set_permissions(metadata.permissions())?;
    }
    let result = write(temporary_file.as_file())?;
    temporary_file.as_file().sync_data()?;
    temporary_file.persist(&target).map_err(|failure| failure.error)?;
    Ok(result)
}

/// Checks that [`write_atomically`] may replace `path`, so that a program can fail before it does
/// expensive work.
///
/// # Errors
///
/// If `path` is read-only or a directory, or if no file can be created in its directory.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if read_writable_metadata(path)?.is_none_or(|metadata| metadata.is_file()) {
        create_temporary_file(&resolve_links(path)?)?;
    }
    Ok(())
}

/// Removes the temporary files of all writes in progress, and makes later writes fail. Call it when
/// a signal is about to terminate the process, from a thread and not from a signal handler.
pub fn remove_temporary_files() {
    for path in lock_temporary_paths().take().into_iter().flatten() {
        // The write may have completed meanwhile.
        _ = fs::remove_file(path);
    }
}

/// Removes a path from [`TEMPORARY_PATHS`] when dropped.
struct Registration(PathBuf);

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(paths) = &mut *lock_temporary_paths() {
            paths.retain(|path| *path != self.0);
        }
    }
}

fn lock_temporary_paths() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    TEMPORARY_PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the metadata of `path` if it exists, or an error if it must not be replaced.
fn read_writable_metadata(path: &Path) -> io::Result<Option<Metadata>> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    if metadata.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // A rename ignores the file's permissions. The superuser may open any file, so check both ways.
    let is_denied = || {
        let opened = File::options().append(true).open(path);
        opened.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    if metadata.is_file() && (metadata.permissions().readonly() || is_denied()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    Ok(Some(metadata))
}

/// Follows symbolic links from `path` to a name that is not one. Unlike [`fs::canonicalize`], it
/// succeeds if that file does not exist.
fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINK_DEPTH {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(target);
    }
    Err(io::Error::other(format!("more than {MAX_LINK_DEPTH} levels of symbolic links")))
}

fn create_temporary_file(target: &Path) -> io::Result<(NamedTempFile, Registration)> {
    let directory = target.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    // The lock is held across the creation, so that no file escapes `remove_temporary_files`.
    let mut temporary_paths = lock_temporary_paths();
    let paths = temporary_paths.as_mut().ok_or(io::ErrorKind::Interrupted)?;
    let file = builder.prefix(".partial-").tempfile_in(directory).map_err(|error| {
        // The error's own text would name the temporary file.
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "no such directory".to_owned(),
            kind => kind.to_string(),
        };
        let directory = crate::redaction::redact_source(&directory.to_string_lossy());
        io::Error::new(error.kind(), format!("cannot create a file in {directory}: {cause}"))
    })?;
    paths.push(file.path().to_owned());
    let registration = Registration(file.path().to_owned());
    Ok((file, registration))
}

/// Gives `file` the owner and the group in `metadata`, as far as the process is permitted to.
#[cfg(unix)]
fn copy_ownership(metadata: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, Some(metadata.uid()), Some(metadata.gid()))
        .or_else(|_| fchown(file, None, Some(metadata.gid())));
}

#[cfg(not(unix))]
fn copy_ownership(_: &Metadata, _: &File) {}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    use super::*;

    fn write_text(path: &Path, text: &str) -> io::Result<()> {
        write_atomically(path, |mut file| file.write_all(text.as_bytes()))
    }

    #[test]
    fn failed_write_preserves_file_and_removes_temporary_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("output");
        write_text(&path, "old").unwrap();
        let result = write_atomically(&path, |mut file| {
            file.write_all(b"partial")?;
            Err::<(), _>(io::Error::other("encoder failed"))
        });
        assert!(result.is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn read_only_file_is_rejected() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("output");
        write_text(&path, "old").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
        assert_eq!(check_writable(&path).unwrap_err().kind(), io::ErrorKind::PermissionDenied);
        assert!(write_text(&path, "new").unwrap_err().to_string().contains("read-only"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    }

    #[test]
    fn owner_and_mode_are_preserved() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("output");
        write_text(&path, "old").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
        // Only the superuser can give a file away; for other users the owner is their own.
        _ = chown(&path, Some(1234), Some(5678));
        let read_attributes = || path.metadata().map(|file| (file.uid(), file.gid(), file.mode()));
        let expected = read_attributes().unwrap();
        write_text(&path, "new").unwrap();
        assert_eq!(read_attributes().unwrap(), expected);
    }

    #[test]
    fn symbolic_links_are_followed_even_when_dangling() {
        let directory = tempfile::tempdir().unwrap();
        let [link, target, cycle] =
            ["link", "target", "cycle"].map(|name| directory.path().join(name));
        symlink("target", &link).unwrap();
        for text in ["created", "replaced"] {
            write_text(&link, text).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(&target).unwrap(), text);
        }
        symlink("cycle", &cycle).unwrap();
        assert!(write_text(&cycle, "text").unwrap_err().to_string().contains("symbolic links"));
    }
}
