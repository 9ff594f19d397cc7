//! The error type for reading and writing.

use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, VectorError>;

/// A read or write error. Displays as one line with the file name, the location and the cause.
#[derive(Clone, Debug)]
pub struct VectorError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    io_kind: Option<io::ErrorKind>,
    file: Option<String>,
    location: ErrorLocation,
    cause: String,
}

/// The category of a [`VectorError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system could not read or write the file.
    Io,
    /// The file is not in a supported vector format.
    UnknownFormat,
    /// The file violates its format's specification.
    Malformed,
    /// The file ends unexpectedly.
    Truncated,
    /// The file is valid, but uses an unsupported construct or needs a disabled Cargo feature.
    Unsupported,
    /// The file has several interpretations; the message names the option that selects one.
    Ambiguous,
    /// The file exceeds one of the [`limits`](crate::limits).
    TooLarge,
    /// An option is invalid for the file.
    BadOption,
}

/// The location of an error in a file. Unknown components are `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ErrorLocation {
    /// The 1-based line number.
    pub line: Option<u64>,
    /// The 1-based column, in bytes.
    pub column: Option<u64>,
    /// The 0-based byte offset from the start of the file.
    pub byte: Option<u64>,
    /// The 0-based feature index, in file order.
    pub feature: Option<usize>,
}

impl VectorError {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        let cause = cause.to_string().replace(char::is_control, " ");
        Self(Box::new(Details {
            kind,
            io_kind: None,
            file: None,
            location: ErrorLocation::default(),
            cause,
        }))
    }

    #[cold]
    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    #[cold]
    pub(crate) fn truncated() -> Self {
        Self::new(ErrorKind::Truncated, "unexpected end of file; it is truncated or corrupt")
    }

    #[cold]
    pub(crate) fn unsupported(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    /// Returns the category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the kind of the underlying I/O error, if the category is [`ErrorKind::Io`].
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }

    /// Returns the location of the error in the file.
    pub fn location(&self) -> ErrorLocation {
        self.0.location
    }

    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    pub(crate) fn in_feature(mut self, feature: usize) -> Self {
        self.0.location.feature = Some(feature);
        self
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.location.line = Some(line);
        self
    }

    pub(crate) fn at_byte(mut self, byte: u64) -> Self {
        self.0.location.byte = Some(byte);
        self
    }

    /// Computes the line and the column from the error's byte offset and the file's `text`.
    pub(crate) fn with_line_and_column(mut self, text: impl io::Read) -> Self {
        let Some(byte) = self.0.location.byte else { return self };
        let bytes = io::Read::bytes(io::BufReader::new(text.take(byte))).map_while(io::Result::ok);
        let (line, column) = bytes.fold((1, 1), |(line, column), byte| match byte {
            b'\n' => (line + 1, 1),
            _ => (line, column + 1),
        });
        self.0.location.column = Some(column);
        self.at_line(line)
    }
}

impl From<io::Error> for VectorError {
    fn from(error: io::Error) -> Self {
        let mut this = Self::new(ErrorKind::Io, &error);
        this.0.io_kind = Some(error.kind());
        this
    }
}

impl fmt::Display for VectorError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { file, location, cause, .. } = &*self.0;
        let components = [
            location.line.map(|line| format!("line {line}")),
            location.column.map(|column| format!("column {column}")),
            location.feature.map(|feature| format!("feature {feature}")),
        ];
        let components = components.into_iter().flatten().collect::<Vec<_>>().join(", ");
        for part in [file.as_deref().unwrap_or_default(), &components] {
            if !part.is_empty() {
                write!(formatter, "{part}: ")?;
            }
        }
        formatter.write_str(cause)
    }
}

impl std::error::Error for VectorError {}
