//! The syntax tree shared by VRML and Inventor.

#[cfg(feature = "inventor")]
mod binary;
mod element;
mod fields;
mod lexer;
mod proto;
mod text;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::error::{Result, invalid};
use crate::link::Link;
use crate::reader::{Reader, check_limit};
use crate::{Limits, ModelFormat};
use element::Value;
pub(crate) use element::{Element, axis_angle_to_quat};
use proto::Proto;

/// An index into `Document::elements`.
pub(crate) type Id = usize;

/// An interned string.
pub(crate) type Name = Rc<str>;

/// An element and one of its field names, without the `set_` prefix or `_changed` suffix.
pub(crate) type Port = (Id, Name);

pub(crate) struct Document {
    /// All elements in post-order: children precede their parents.
    pub(crate) elements: Vec<Element>,
    pub(crate) routes: Vec<[Port; 2]>,
    pub(crate) roots: Vec<Id>,
}

/// State shared by the parsers of all files of a model.
struct ParseContext<'a> {
    reader: &'a mut Reader,
    document: Document,
    is_vrml97: bool,
    names: FxHashMap<Box<[u8]>, Name>,
    /// A scratch buffer for numeric field values.
    numbers: Vec<f64>,
    /// The cache of linked files. An entry is `None` while its file is being parsed.
    files: FxHashMap<PathBuf, Option<Rc<File>>>,
    depth: usize,
    /// Whether a prototype body is being parsed. Its links are resolved on instantiation.
    is_in_proto: bool,
}

#[derive(Default)]
struct File {
    roots: Vec<Id>,
    /// The prototypes defined in this file, in source order.
    protos: Vec<(Name, Rc<Proto>)>,
}

impl Document {
    pub(crate) fn parse(bytes: &[u8], format: ModelFormat, reader: &mut Reader) -> Result<Self> {
        let directory = reader.base_directory.as_deref().map(Rc::from);
        let document = Self { elements: Vec::new(), routes: Vec::new(), roots: Vec::new() };
        let (is_vrml97, names, files) =
            (format == ModelFormat::Vrml97, Default::default(), Default::default());
        let mut context = ParseContext {
            reader,
            document,
            is_vrml97,
            names,
            numbers: Vec::new(),
            files,
            depth: 0,
            is_in_proto: false,
        };
        let roots = context.parse_file(bytes, format, directory)?.roots;
        context.push(Element { children: roots.clone(), ..Element::default() })?;
        Ok(Self { roots, ..context.document })
    }

    /// Returns the built-in element that `id` is or, for a prototype instance, expands to.
    pub(crate) fn resolve(&self, mut id: Id) -> (Id, &Element) {
        while let ("", Some(&first)) =
            (&*self.elements[id].kind, self.elements[id].children.first())
        {
            id = first;
        }
        (id, &self.elements[id])
    }

    /// Returns the resolved first element in `field` of `element`.
    pub(crate) fn get_child(&self, element: &Element, field: &str) -> Option<(Id, &Element)> {
        Some(self.resolve(*element.elements(field).first()?))
    }
}

impl ParseContext<'_> {
    fn parse_file(
        &mut self,
        bytes: &[u8],
        format: ModelFormat,
        directory: Option<Rc<Path>>,
    ) -> Result<File> {
        match format {
            #[cfg(feature = "inventor")]
            ModelFormat::BinaryInventor => binary::parse(bytes, directory, self),
            _ => text::parse(bytes, directory, self),
        }
    }

    fn intern(&mut self, word: &[u8]) -> Name {
        self.names.get(word).cloned().unwrap_or_else(|| {
            let name = Name::from(String::from_utf8_lossy(word));
            self.names.insert(word.into(), name.clone());
            name
        })
    }

    /// Increments `depth` and checks its limit. The caller must decrement `depth` afterwards.
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        check_limit(self.depth, Limits::MAX_DEPTH, "levels of nesting")
    }

    /// Adds `element` and loads the file that it links to. Checks its expanded size against the
    /// limits before any expansion occurs.
    fn push(&mut self, mut element: Element) -> Result<Id> {
        let link = match &*element.kind {
            "Inline" => Some("url"),
            "File" | "WWWInline" => Some("name"),
            _ => None,
        };
        if let Some(field) = link.filter(|_| element.children.is_empty() && !self.is_in_proto)
            && let Some(file) =
                self.load_linked(&element.words(field), element.directory.as_deref())?
        {
            element.children.clone_from(&file.roots);
        }
        let parts = element.fields.iter().flat_map(|(_, value)| match value {
            Value::Elements(ids) if !element.kind.is_empty() => &ids[..],
            _ => &[],
        });
        let extents = parts.chain(&element.children).map(|&id| self.document.elements[id].extent);
        element.extent = extents.fold((1, 1), |total, child| {
            (child.0.saturating_add(total.0), total.1.max(child.1 + 1))
        });
        let count = element.extent.0.max(self.document.elements.len());
        check_limit(count, self.reader.options.limits.nodes, "nodes")?;
        check_limit(element.extent.1, Limits::MAX_DEPTH, "levels of nesting")?;
        self.document.elements.push(element);
        Ok(self.document.elements.len() - 1)
    }

    fn load_linked(&mut self, urls: &[&str], directory: Option<&Path>) -> Result<Option<Rc<File>>> {
        let path = match self.reader.resolve_first("file", urls, directory) {
            Some(Link::File(path)) => path,
            Some(Link::Data(_)) => {
                self.reader.skip("a model in a `data:` URL");
                return Ok(None);
            }
            None => return Ok(None),
        };
        let file = match self.files.get(&path) {
            Some(Some(file)) => return Ok(Some(file.clone())),
            Some(None) => Err(invalid("circular link")),
            None => self.read_linked(&path),
        };
        let file = Rc::new(file.map_err(|error| error.in_linked_file(&path))?);
        self.files.insert(path, Some(file.clone()));
        Ok(Some(file))
    }

    fn read_linked(&mut self, path: &Path) -> Result<File> {
        self.files.insert(path.to_owned(), None);
        let bytes = self.reader.read_file(path)?;
        let bytes = self.reader.decompress(&bytes)?;
        let is_compatible = |format: &ModelFormat| {
            !matches!(format, ModelFormat::Gltf | ModelFormat::Glb)
                && (*format == ModelFormat::Vrml97) == self.is_vrml97
        };
        let Some(format) = ModelFormat::from_header(&bytes).filter(is_compatible) else {
            let name = path.file_name().unwrap_or_default().display();
            self.reader.skip(format!("the file `{name}`, which is in another format"));
            return Ok(File::default());
        };
        self.descend()?;
        let was_in_proto = std::mem::take(&mut self.is_in_proto);
        let file = self.parse_file(&bytes, format, path.parent().map(Rc::from));
        self.is_in_proto = was_in_proto;
        self.depth -= 1;
        file
    }
}

/// Returns `true` if the header has a version before Inventor 2.1, which includes VRML 1.0.
pub(crate) fn is_before_2_1(file: &[u8]) -> bool {
    let start = &file[..file.len().min(32)];
    start.windows(4).any(|word| word.eq_ignore_ascii_case(b"V1.0") || word == b"V2.0")
}
