//! VRML97 prototypes, which are expanded during parsing.

use std::ops::Range;
use std::rc::Rc;

use super::{Element, Id, Name, ParseContext, Port, Value};
use crate::error::Result;
use crate::reader::check_limit;

pub(super) struct Proto {
    pub(super) interface: Rc<[Member]>,
    /// The elements of the body, in post-order.
    pub(super) body: Range<Id>,
    pub(super) roots: Vec<Id>,
    pub(super) routes: Vec<[Port; 2]>,
}

/// A field or an event of a prototype.
pub(super) struct Member {
    pub(super) name: Name,
    /// The default value. `None` for an event.
    pub(super) default: Option<Value>,
    /// Whether the member is declared as `field`, which neither sends nor receives events.
    pub(super) is_plain_field: bool,
}

/// Returns the name that a field shares with its `set_` and `_changed` events.
pub(super) fn port_name(event: &str) -> &str {
    event.trim_prefix("set_").trim_suffix("_changed")
}

impl Proto {
    /// Copies the body, substituting the field values of `instance` for `IS` references.
    pub(super) fn instantiate(
        &self,
        mut instance: Element,
        context: &mut ParseContext,
    ) -> Result<Id> {
        let mut copies: Vec<Id> = Vec::with_capacity(self.body.len());
        let copy_of = |copies: &[Id], id: Id| {
            id.checked_sub(self.body.start)
                .and_then(|index| copies.get(index).copied())
                .unwrap_or(id)
        };
        for id in self.body.clone() {
            let (mut element, mut bindings) = (context.document.elements[id].clone(), Vec::new());
            let port_ids = element.ports.iter_mut().map(|(_, (id, _))| id);
            element.children.iter_mut().chain(port_ids).for_each(|id| *id = copy_of(&copies, *id));
            element.fields.retain_mut(|(field, value)| {
                match value {
                    Value::Elements(ids) => {
                        *ids = ids.iter().map(|&id| copy_of(&copies, id)).collect()
                    }
                    Value::Is(outer) => {
                        let member = self.interface.iter().find(|member| member.name == *outer);
                        if !member.is_some_and(|member| member.is_plain_field) {
                            bindings
                                .push((Name::from(port_name(outer)), Name::from(port_name(field))));
                        }
                        let default = || member?.default.as_ref();
                        let Some(bound_value) = instance.get(outer).or_else(default) else {
                            return false;
                        };
                        *value = bound_value.clone();
                    }
                    Value::Numbers(_) | Value::Words(_) => {}
                }
                true
            });
            // URLs resolve relative to the instance's file. The prototype's file is the fallback,
            // since libraries often rely on it.
            let is_resolvable =
                |url: &&str| context.reader.resolve(url, instance.directory.as_deref()).is_ok();
            if element.directory != instance.directory
                && element.words("url").iter().any(is_resolvable)
            {
                element.directory.clone_from(&instance.directory);
            }
            let copy = context.push(element)?;
            instance
                .ports
                .extend(bindings.into_iter().map(|(outer, field)| (outer, (copy, field))));
            copies.push(copy);
        }
        let routes = self
            .routes
            .iter()
            .map(|route| route.clone().map(|(id, field)| (copy_of(&copies, id), field)));
        context.document.routes.extend(routes);
        check_limit(context.document.routes.len(), context.reader.options.limits.nodes, "routes")?;
        let children = self.roots.iter().map(|&id| copy_of(&copies, id)).collect();
        context.push(Element { kind: Name::default(), children, ..instance })
    }
}
