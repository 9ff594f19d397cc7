//! Parses VRML and Inventor text, including nodes of unknown types.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::fields::{self, FieldSchema};
use super::lexer::Lexer;
use super::proto::{Member, Proto, port_name};
use super::{Element, File, Id, Name, ParseContext, Port, Value};
use crate::error::Result;

pub(super) fn parse(
    text: &[u8],
    directory: Option<Rc<Path>>,
    context: &mut ParseContext,
) -> Result<File> {
    let lexer = Lexer::new(text, context.is_vrml97);
    let (scope, protos, schemas) = Default::default();
    let mut parser =
        Parser { lexer, context, directory, scope, protos, schemas, is_in_script: false };
    let roots = parser.parse_statements(None)?;
    parser.connect_routes();
    Ok(File { roots, protos: parser.scope.protos })
}

struct Parser<'a, 'b> {
    lexer: Lexer<'a>,
    context: &'a mut ParseContext<'b>,
    directory: Option<Rc<Path>>,
    scope: Scope,
    /// The prototypes that are in scope.
    protos: FxHashMap<Name, Rc<Proto>>,
    /// The cache of field schemas, keyed by the addresses of the interned node type and field name.
    schemas: FxHashMap<[usize; 2], FieldSchema>,
    is_in_script: bool,
}

/// The name scope of a file or a prototype body.
#[derive(Default)]
struct Scope {
    /// Maps each name to the index of its latest definition in `definitions`.
    names: FxHashMap<Name, usize>,
    /// The element of each `DEF`. A name is in scope from its `DEF`, but the entry is `None` until
    /// the closing brace.
    definitions: Vec<Option<Id>>,
    routes: Vec<[RouteEndpoint; 2]>,
    /// The interface of the enclosing prototype.
    interface: Rc<[Member]>,
    /// The prototypes defined in this scope, in source order.
    protos: Vec<(Name, Rc<Proto>)>,
    /// The prototype names bound in this scope, each with its previous binding.
    shadowed: Vec<(Name, Option<Rc<Proto>>)>,
}

/// The source or destination of a route.
struct RouteEndpoint {
    node: Name,
    /// The index in `Scope::definitions`, or `None` if the route precedes the definition.
    index: Option<usize>,
    field: Name,
}

impl Parser<'_, '_> {
    fn parse_name(&mut self, expected: &str) -> Result<Name> {
        match self.lexer.read_word() {
            [] => Err(self.lexer.unexpected_token(expected)),
            word => Ok(self.context.intern(word)),
        }
    }

    /// Parses statements up to the byte `end`, or to the end of the text if `end` is `None`.
    fn parse_statements(&mut self, end: Option<u8>) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        while !end.map_or(self.lexer.peek().is_none(), |end| self.lexer.take(end)) {
            if !self.parse_declaration()? {
                ids.extend(self.parse_node()?);
            }
        }
        Ok(ids)
    }

    /// Parses a prototype or a route, if one is next. Returns `true` if it did.
    fn parse_declaration(&mut self) -> Result<bool> {
        match self.lexer.peek().filter(|_| self.context.is_vrml97) {
            Some(b'P') if self.lexer.take_word("PROTO") => self.parse_proto(false)?,
            Some(b'E') if self.lexer.take_word("EXTERNPROTO") => self.parse_proto(true)?,
            Some(b'R') if self.lexer.take_word("ROUTE") => {
                let from = self.parse_endpoint()?;
                if !self.lexer.take_word("TO") {
                    return Err(self.lexer.unexpected_token("`TO`"));
                }
                let to = self.parse_endpoint()?;
                self.scope.routes.push([from, to]);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn parse_endpoint(&mut self) -> Result<RouteEndpoint> {
        let node = self.parse_name("a node's name")?;
        self.lexer.expect(b'.')?;
        let field = port_name(&self.parse_name("an event's name")?).into();
        Ok(RouteEndpoint { index: self.scope.names.get(&node).copied(), node, field })
    }

    fn connect_routes(&mut self) {
        let Scope { names, definitions, routes, .. } = &mut self.scope;
        for route in routes.drain(..) {
            let ends = route.map(|RouteEndpoint { node, index, field }| -> Result<Port, Name> {
                let index = index.or(names.get(&node).copied());
                Ok((index.and_then(|index| definitions[index]).ok_or(node)?, field))
            });
            match ends {
                [Ok(from), Ok(to)] => self.context.document.routes.push([from, to]),
                [Err(node), _] | [_, Err(node)] => {
                    self.context.reader.skip(format!("a route to `{node}`, which is not defined"));
                }
            }
        }
    }

    fn parse_proto(&mut self, is_external: bool) -> Result<()> {
        self.context.descend()?;
        let (name, mut interface) = (self.parse_name("the prototype's name")?, Vec::new());
        self.lexer.expect(b'[')?;
        while !self.lexer.take(b']') {
            let access = self.parse_name("a field, an event or `]`")?;
            let (_, name) = (self.parse_name("a type")?, self.parse_name("a name")?);
            let has_default = !is_external && !access.starts_with("event");
            let default = has_default.then(|| self.parse_value(false)).transpose()?;
            interface.push(Member { name, default, is_plain_field: &*access == "field" });
        }
        let proto = if is_external {
            self.parse_external_proto()?
        } else {
            Some(self.parse_proto_body(interface)?)
        };
        if let Some(proto) = proto {
            self.scope.protos.extend((!is_external).then(|| (name.clone(), proto.clone())));
            self.scope.shadowed.push((name.clone(), self.protos.insert(name, proto)));
        }
        self.context.depth -= 1;
        Ok(())
    }

    fn parse_proto_body(&mut self, interface: Vec<Member>) -> Result<Rc<Proto>> {
        self.lexer.expect(b'{')?;
        let inner = Scope { interface: interface.into(), ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        let was_in_proto = std::mem::replace(&mut self.context.is_in_proto, true);
        let (first, first_route) =
            (self.context.document.elements.len(), self.context.document.routes.len());
        let roots = self.parse_statements(Some(b'}'))?;
        self.connect_routes();
        self.context.is_in_proto = was_in_proto;
        let Scope { interface, shadowed, .. } = std::mem::replace(&mut self.scope, outer);
        for (name, previous) in shadowed.into_iter().rev() {
            self.protos.remove(&name);
            self.protos.extend(previous.map(|previous| (name, previous)));
        }
        let document = &mut self.context.document;
        let (body, routes) =
            (first..document.elements.len(), document.routes.split_off(first_route));
        Ok(Rc::new(Proto { interface, body, roots, routes }))
    }

    /// Loads the prototype that the URL fragment names, or the first in the file if there is no
    /// fragment.
    fn parse_external_proto(&mut self) -> Result<Option<Rc<Proto>>> {
        let Value::Words(urls) = self.parse_value(false)? else { return Ok(None) };
        let links = urls.iter().map(|url| url.split_once('#').unwrap_or((url, "")));
        let directory = self.directory.as_deref();
        let found =
            links.clone().find(|(url, _)| self.context.reader.resolve(url, directory).is_ok());
        let Some((url, fragment)) = found.or(links.clone().next()) else { return Ok(None) };
        let Some(file) = self.context.load_linked(&[url], directory)? else { return Ok(None) };
        let found = file.protos.iter().find(|(name, _)| fragment.is_empty() || **name == *fragment);
        Ok(found.map(|(_, proto)| proto.clone()))
    }

    /// Parses a node. Returns `None` for `NULL`.
    fn parse_node(&mut self) -> Result<Option<Id>> {
        let mut kind = self.parse_name("a node")?;
        let name = match &*kind {
            "NULL" => return Ok(None),
            "USE" => return self.parse_use(),
            "DEF" => {
                let name = self.lexer.read_unquoted();
                kind = self.parse_name("a node")?;
                Some(self.context.intern(name))
            }
            _ => None,
        };
        self.lexer.expect(b'{')?;
        self.context.descend()?;
        let index = name.clone().map(|name| {
            self.scope.names.insert(name, self.scope.definitions.len());
            self.scope.definitions.push(None);
            self.scope.definitions.len() - 1
        });
        let mut element = Element::new(kind, name, self.directory.clone());
        let was_in_script = self.is_in_script;
        self.is_in_script |= &*element.kind == "Script";
        self.parse_body(&mut element)?;
        self.is_in_script = was_in_script;
        self.context.depth -= 1;
        let id = match self.protos.get(&element.kind) {
            Some(proto) => proto.instantiate(element, self.context)?,
            None => self.context.push(element)?,
        };
        index.into_iter().for_each(|index| self.scope.definitions[index] = Some(id));
        Ok(Some(id))
    }

    /// Parses the name after `USE`. Returns `None` for a reference to an ancestor, which is valid
    /// in a script; scripts are never run.
    fn parse_use(&mut self) -> Result<Option<Id>> {
        let mut lookahead = self.lexer;
        let mut name = self.context.intern(lookahead.read_unquoted());
        // In Inventor, a period after the name may introduce a field name.
        if self.scope.names.contains_key(&name) {
            self.lexer = lookahead;
        } else {
            name = self.parse_name("a name")?;
        }
        let Some(&index) = self.scope.names.get(&name) else {
            let start = self.lexer.offset.saturating_sub(name.len());
            return Err(self.lexer.error_at(start, format!("undefined node name `{name}`")));
        };
        let id = self.scope.definitions[index];
        if id.is_none() && !self.is_in_script {
            self.context.reader.skip(format!("the recursive USE of `{name}`"));
        }
        Ok(id)
    }

    fn is_at_node(&mut self) -> bool {
        let mut lookahead = self.lexer;
        match lookahead.read_word() {
            b"DEF" | b"USE" | b"NULL" => true,
            word => !word.is_empty() && lookahead.peek() == Some(b'{'),
        }
    }

    fn parse_body(&mut self, element: &mut Element) -> Result<()> {
        while !self.lexer.take(b'}') {
            if self.parse_declaration()? {
                continue;
            }
            if !self.context.is_vrml97 && self.is_at_node() {
                element.children.extend(self.parse_node()?);
                continue;
            }
            if self.lexer.is_at_number() {
                return Err(self.lexer.unexpected_token("a field or `}`"));
            }
            let mut field = self.parse_name("a field or `}`")?;
            if self.context.is_vrml97
                && matches!(&*field, "field" | "exposedField" | "eventIn" | "eventOut")
            {
                let is_event = field.starts_with("event");
                (_, field) = (self.parse_name("a type")?, self.parse_name("a name")?);
                if is_event && !{ self.lexer }.take_word("IS") {
                    continue;
                }
            }
            let is_text = !self.context.is_vrml97
                && matches!(&*field, "filename" | "name" | "string" | "label" | "description");
            let has_value = !matches!(self.lexer.peek(), Some(b'~' | b'='));
            let start = self.lexer.offset;
            let mut value = has_value.then(|| self.parse_value(is_text)).transpose()?;
            match &value {
                Some(Value::Is(outer)) => field = self.resolve_is_name(field, outer, start)?,
                Some(value) => self.validate_field(&element.kind, &field, value, start)?,
                None => {}
            }
            if self.lexer.take(b'~') {
                value = Some(Value::Words([].into()));
            }
            if self.lexer.take(b'=') {
                self.skip_connection()?;
            }
            element.fields.extend(value.map(|value| (field, value)));
        }
        Ok(())
    }

    /// Returns the name under which to store `field IS outer`. If `outer` is an event, returns the
    /// `set_` name, so that the field keeps its value.
    fn resolve_is_name(&mut self, field: Name, outer: &str, start: usize) -> Result<Name> {
        let members = || self.scope.interface.iter();
        if members().any(|member| *member.name == *outer && member.default.is_some()) {
            Ok(field)
        } else if members().any(|member| port_name(&member.name) == port_name(outer)) {
            Ok(format!("set_{}", port_name(&field)).into())
        } else {
            Err(self.lexer.error_at(start, format!("no enclosing prototype declares `{outer}`")))
        }
    }

    fn validate_field(
        &mut self,
        kind: &Name,
        field: &Name,
        value: &Value,
        start: usize,
    ) -> Result<()> {
        let key = [kind, field].map(|name| name.as_ptr().addr());
        let look_up = || fields::find_schema(self.context.is_vrml97, kind, field);
        let message = match (*self.schemas.entry(key).or_insert_with(look_up), value) {
            (FieldSchema::Any, _) => return Ok(()),
            (FieldSchema::Numbers(width), Value::Numbers(numbers))
                if numbers.len() % width == 0 =>
            {
                return Ok(());
            }
            (FieldSchema::Numbers(_), Value::Words(words)) if words.is_empty() => return Ok(()),
            _ if self.protos.contains_key(kind) => return Ok(()),
            (FieldSchema::Numbers(width), Value::Numbers(numbers)) => {
                format!("requires {width} numbers per value, but has {}", numbers.len())
            }
            (FieldSchema::Numbers(_), _) => "requires finite numbers".to_owned(),
            (FieldSchema::Undefined, _) => {
                self.context.reader.skip(format!("{kind}.{field}, which is not a field of VRML97"));
                return Ok(());
            }
        };
        Err(self.lexer.error_at(start, format!("{kind}.{field} {message}")))
    }

    /// Skips the source of an Inventor field connection. The field keeps its saved value.
    fn skip_connection(&mut self) -> Result<()> {
        self.parse_node()?;
        self.lexer.expect(b'.')?;
        self.parse_name("a field's name")?;
        self.context.reader.skip("connections between fields");
        Ok(())
    }

    fn parse_value(&mut self, is_text: bool) -> Result<Value> {
        if self.context.is_vrml97 && self.lexer.peek() == Some(b'I') && self.lexer.take_word("IS") {
            return Ok(Value::Is(self.parse_name("a field's name")?));
        }
        let end = [(b'[', b']'), (b'(', b')')]
            .into_iter()
            .find(|pair| self.lexer.take(pair.0))
            .map(|pair| pair.1);
        if !is_text && self.lexer.is_at_number() {
            self.lexer.read_numbers(&mut self.context.numbers)?;
            if end.is_some_and(|end| !self.lexer.take(end)) {
                return Err(self.lexer.unexpected_token("a number or `]`"));
            }
            return Ok(Value::Numbers(self.context.numbers[..].into()));
        }
        let is_declaration = |word: &[u8]| matches!(word, b"ROUTE" | b"PROTO" | b"EXTERNPROTO");
        if self.is_at_node() || (end.is_some() && is_declaration({ self.lexer }.read_word())) {
            let ids = if end.is_some() {
                self.parse_statements(end)?
            } else {
                Vec::from_iter(self.parse_node()?)
            };
            return Ok(Value::Elements(ids.into()));
        }
        let mut words = Vec::new();
        while end.map_or(words.is_empty(), |end| !self.lexer.take(end)) {
            words.push(match self.lexer.peek() {
                Some(b'"') => String::from_utf8_lossy(&self.lexer.read_string()?).into(),
                _ if is_text && !{ self.lexer }.read_unquoted().is_empty() => {
                    self.context.intern(self.lexer.read_unquoted())
                }
                _ => self.parse_name("a value")?,
            });
            self.lexer.take(b'|');
        }
        Ok(Value::Words(words.into()))
    }
}
