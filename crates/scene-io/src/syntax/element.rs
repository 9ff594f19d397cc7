//! A parsed node, with typed accessors for its fields.

use std::path::Path;
use std::rc::Rc;

use geo_math::glam::{DQuat, DVec3};

use super::{Id, Name, Port};
use crate::error::ModelError;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Numbers(Rc<[f64]>),
    /// Strings and keywords such as `TRUE`. Empty for an empty list or an ignored field.
    Words(Rc<[Name]>),
    Elements(Rc<[Id]>),
    /// An `IS` reference to a field of the enclosing prototype.
    Is(Name),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    /// The node type. Empty for a prototype instance, whose first child is its implementation.
    pub(crate) kind: Name,
    pub(crate) name: Option<Name>,
    pub(crate) fields: Vec<(Name, Value)>,
    /// The child nodes in Inventor, or the root nodes of a linked file or an expanded prototype.
    pub(crate) children: Vec<Id>,
    /// The base directory for relative URLs.
    pub(crate) directory: Option<Rc<Path>>,
    /// For a prototype instance, maps each interface field to the fields of the body that it binds.
    pub(crate) ports: Vec<(Name, Port)>,
    /// The node count and depth of the expanded subtree.
    pub(super) extent: (usize, usize),
}

impl Element {
    pub(super) fn new(kind: Name, name: Option<Name>, directory: Option<Rc<Path>>) -> Self {
        let (fields, children, ports, extent) = Default::default();
        Self { kind, name, fields, children, directory, ports, extent }
    }

    #[inline]
    pub(crate) fn get(&self, field: &str) -> Option<&Value> {
        self.fields.iter().rev().find(|(name, _)| **name == *field).map(|(_, value)| value)
    }

    pub(crate) fn numbers(&self, field: &str) -> &[f64] {
        if let Some(Value::Numbers(numbers)) = self.get(field) { numbers } else { &[] }
    }

    pub(crate) fn tuples<const N: usize>(&self, field: &str) -> &[[f64; N]] {
        self.numbers(field).as_chunks().0
    }

    pub(crate) fn tuple<const N: usize>(&self, field: &str, default: [f64; N]) -> [f64; N] {
        self.tuples(field).first().copied().unwrap_or(default)
    }

    pub(crate) fn number(&self, field: &str, default: f64) -> f64 {
        self.tuple(field, [default])[0]
    }

    pub(crate) fn vector(&self, field: &str, default: impl Into<DVec3>) -> DVec3 {
        self.tuple(field, default.into().into()).into()
    }

    pub(crate) fn color(&self, field: &str, default: f64) -> [f32; 3] {
        self.tuple(field, [default; 3]).map(|channel| channel as f32)
    }

    pub(crate) fn rotation(&self, field: &str) -> DQuat {
        axis_angle_to_quat(self.tuple(field, [0.0; 4]))
    }

    pub(crate) fn words(&self, field: &str) -> Vec<&str> {
        match self.get(field) {
            Some(Value::Words(words)) => words.iter().map(|word| &**word).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn word(&self, field: &str) -> Option<&str> {
        if let Some(Value::Words(words)) = self.get(field) { Some(words.first()?) } else { None }
    }

    pub(crate) fn flag(&self, field: &str, default: bool) -> bool {
        let keyword_value = self.word(field).map(|word| word.eq_ignore_ascii_case("true"));
        keyword_value.unwrap_or_else(|| self.number(field, default.into()) != 0.0)
    }

    pub(crate) fn elements(&self, field: &str) -> &[Id] {
        if let Some(Value::Elements(ids)) = self.get(field) { ids } else { &[] }
    }

    pub(crate) fn invalid(&self, message: impl std::fmt::Display) -> ModelError {
        let name = self.name.as_ref().map_or_default(|name| format!(" `{name}`"));
        ModelError::Invalid(format!("the {}{name} {message}", self.kind))
    }
}

/// Converts an axis and an angle in radians to a quaternion.
pub(crate) fn axis_angle_to_quat([x, y, z, angle]: [f64; 4]) -> DQuat {
    DVec3::new(x, y, z)
        .try_normalize()
        .map_or(DQuat::IDENTITY, |axis| DQuat::from_axis_angle(axis, angle))
}
