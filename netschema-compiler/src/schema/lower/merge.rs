//! Combines lists of attributes.

use crate::model::{Attribute, Attributes, Name, Span, Value};
use crate::vocabulary::Key;

/// Adds to `nearer` the attributes that it does not set itself.
pub(super) fn inherit(nearer: &mut Attributes, inherited: Attributes) {
    let own = nearer.0.len().min(Key::ALL.len());
    for attribute in inherited.0 {
        match (nearer.0[..own].iter_mut().find(|own| own.name.text == attribute.name.text), attribute.value) {
            (Some(Attribute { value: Value::Nested(own), .. }), Value::Nested(nested)) => inherit(own, nested),
            (Some(_), _) => {}
            (None, value) => nearer.0.push(Attribute { value, ..attribute }),
        }
    }
}

/// Calls `edit` on the contents of `key(…)`, which is added at `span` if it is needed.
pub(super) fn within<T>(outer: &mut Attributes, key: &str, span: Span, edit: impl FnOnce(&mut Attributes) -> T) -> T {
    let written = outer.0.iter_mut().find(|attribute| attribute.name.text == key);
    let is_written = written.is_some();
    if let Some(Attribute { value: Value::Nested(nested), .. }) = written {
        return edit(nested);
    }
    let mut nested = Attributes::default();
    let result = edit(&mut nested);
    if !nested.0.is_empty() && !is_written {
        outer.0.push(Attribute { name: Name::new(key, span), value: Value::Nested(nested), span });
    }
    result
}
