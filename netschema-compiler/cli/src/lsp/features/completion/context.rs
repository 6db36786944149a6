//! Works out what can be written at the cursor. It reads tokens, because the item being typed seldom parses.

use netschema_compiler::schema::{Token, TokenKind, first_item_len, tokenize};
use netschema_compiler::vocabulary::{Key, Place};

/// What can come next.
pub(super) enum Wanted<'a> {
    Keyword,
    /// The rest of an import's path, of which this much is written.
    Import(&'a str),
    Type,
    /// A type or a constant, as an array's arguments are.
    Argument,
    State,
    /// What a `ref` or an RPC's `on` names.
    Target,
    /// What can be spread.
    Base,
    Attribute(Place),
    /// A value, with the attribute that it is for and the last type that was named before it.
    Value {
        key: Option<Key>,
        ty: &'a str,
    },
    /// What follows `Owner::`.
    Member(&'a str),
}

/// `None` in a comment, in a string, and where a new name is declared.
pub(super) fn wanted(text: &str, cursor: usize) -> Option<Wanted<'_>> {
    let mut tokens = tokenize(&text[..cursor]);
    let touching = tokens.pop_if(|token| {
        token.range().end == cursor && !matches!(token.kind, TokenKind::Symbol | TokenKind::BlockComment)
    });
    tokens.retain(|token| !token.is_comment());
    let item = last_item(&tokens);
    match touching.map(|token| (token.kind, token.text)) {
        Some((TokenKind::UnclosedText, path)) if matches!(item, [Token { text: "import", .. }]) => {
            Some(Wanted::Import(&path[1..]))
        }
        None | Some((TokenKind::Word, _)) => match item {
            [] => Some(Wanted::Keyword),
            [.., owner, Token { text: "::", .. }] => Some(Wanted::Member(owner.text)),
            _ => Walk::through(item).wanted(),
        },
        Some(_) => None,
    }
}

/// The tokens of the item that is still open at the end of `tokens`.
fn last_item<'t, 'a>(mut tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    while first_item_len(tokens) < tokens.len() {
        tokens = &tokens[first_item_len(tokens)..];
    }
    let depth: isize = tokens.iter().map(|token| isize::from(token.opens()) - isize::from(token.closes())).sum();
    match tokens {
        [.., Token { text: ";", .. }] => &[],
        [first, .., Token { text: "}", .. }] if depth <= 0 && first.text != "const" => &[],
        _ => tokens,
    }
}

/// What a pair of brackets holds.
#[derive(Clone, Copy, PartialEq)]
enum List {
    /// The item itself, outside any brackets.
    Item,
    Fields(Place),
    Variants,
    Types(Place),
    Attributes(Place),
    Values(Option<Key>),
}

struct Frame<'a> {
    list: List,
    /// The tokens since the last comma, with each pair of brackets as one `(`.
    element: Vec<&'a str>,
}

struct Walk<'a> {
    keyword: &'a str,
    outer: Vec<Frame<'a>>,
    inner: Frame<'a>,
    last_type: &'a str,
}

impl<'a> Walk<'a> {
    fn through(item: &[Token<'a>]) -> Self {
        let inner = Frame { list: List::Item, element: Vec::new() };
        let mut walk = Self { keyword: item[0].text, outer: Vec::new(), inner, last_type: "" };
        for token in item {
            if token.opens() {
                let list = walk.opened_by(token.text);
                walk.outer.push(std::mem::replace(&mut walk.inner, Frame { list, element: Vec::new() }));
            } else if token.closes() {
                walk.inner = walk.outer.pop().unwrap_or(walk.inner);
                walk.inner.element.push("(");
            } else if token.text == "," {
                walk.inner.element.clear();
            } else {
                let is_type = matches!(walk.wanted(), Some(Wanted::Type))
                    || matches!(walk.wanted(), Some(Wanted::Argument)) && walk.last_type == "array";
                walk.last_type = if is_type { token.text } else { walk.last_type };
                walk.inner.element.push(token.text);
            }
        }
        walk
    }

    fn opened_by(&self, bracket: &str) -> List {
        let Frame { list, element } = &self.inner;
        match (*list, bracket) {
            (List::Variants, "[") if self.keyword == "flags" => List::Attributes(Place::Flag),
            (List::Variants, "[") => List::Attributes(Place::Variant),
            _ if let Some(Wanted::Value { key, .. }) = self.wanted() => List::Values(key),
            (List::Item, "[") => List::Attributes(self.item_place()),
            (List::Item, "{") if matches!(self.keyword, "enum" | "flags") => List::Variants,
            (List::Item, "{") => List::Fields(self.field_place()),
            (List::Item, "(") if element.len() == 2 && self.keyword == "rpc" => List::Fields(Place::Argument),
            (List::Item, "(") if element.len() == 2 => List::Types(self.field_place()),
            (List::Variants, "{") => List::Fields(Place::VariantField),
            (List::Variants, _) => List::Types(Place::VariantField),
            (List::Fields(place) | List::Types(place), "[") => List::Attributes(place),
            (List::Attributes(_), _) => List::Attributes(Place::Element),
            _ => List::Types(Place::Element),
        }
    }

    fn wanted(&self) -> Option<Wanted<'a>> {
        let value = |key| Wanted::Value { key, ty: self.last_type };
        Some(match (self.inner.list, self.inner.element.as_slice()) {
            (List::Item, ["type", _, "="] | ["const", _, ":"] | [.., "->"]) => Wanted::Type,
            (List::Item, ["const", _, "=", ..] | ["const", _, ":", _, "=", ..]) => value(None),
            (List::Variants, [_, "=", ..]) => value(None),
            (List::Fields(Place::ObjectField), [.., ":"]) => Wanted::State,
            (List::Fields(_), [.., ":"]) => Wanted::Type,
            (List::Fields(_), [".."]) => Wanted::Base,
            (List::Types(_), []) => match self.outer.last().and_then(|outer| outer.element.last()) {
                Some(&"ref") => Wanted::Target,
                Some(&"array") => Wanted::Argument,
                _ => Wanted::Type,
            },
            (List::Types(_), [.., "+" | "-" | "*" | "/" | "%" | "<<"]) => value(None),
            (List::Attributes(place), []) => Wanted::Attribute(place),
            (List::Attributes(_), [key, "=", ..]) => value(Key::parse(key)),
            (List::Values(key), _) => value(key),
            _ => return None,
        })
    }

    /// Where the item's own attributes are. An alias can have those of any field.
    fn item_place(&self) -> Place {
        match self.keyword {
            "state" => Place::State,
            "object" => Place::Object,
            "rpc" => Place::Rpc,
            "type" => Place::StateField,
            _ => Place::Type,
        }
    }

    fn field_place(&self) -> Place {
        match self.keyword {
            "state" => Place::StateField,
            "object" => Place::ObjectField,
            "input" => Place::InputField,
            _ => Place::Field,
        }
    }
}
