//! A symbol's declaration, its cost on the wire as `describe` gives it, and its doc comment.

use gen_lsp_types as lsp;
use netschema_compiler::check::{Arena, Checked, check};
use netschema_compiler::model::{Case, Name, Schema};
use netschema_compiler::schema::syntax::{Field, Item, ItemKind, Role, Variant};
use netschema_compiler::vocabulary::Key;
use netschema_layout::{Body, TypeDescriptor};

use crate::lsp::analysis::{Analysis, Place};
use crate::lsp::names::{Scope, Shape, Symbol, occurrence_at};
use crate::lsp::workspace::{Cursor, Workspace};
use crate::outline::{self, Row};

/// The lines of a declaration, and the rows of a table, that are shown.
const MOST_LINES: usize = 16;

pub(in crate::lsp) fn hover(workspace: &mut Workspace, params: lsp::HoverParams) -> Option<lsp::Hover> {
    let Cursor { analysis, place } = workspace.cursor(&params.text_document_position_params)?;
    let (place, symbol) = match occurrence_at(&analysis, place) {
        Some(occurrence) => (occurrence.place, occurrence.symbol),
        None => field_around(&analysis, place).map(|field| (field.extent(), field))?,
    };
    let arena = Arena::default();
    let wire = analysis.schema.as_ref().map(|schema| Wire { schema, checked: check(schema, &arena) });
    let cost = wire.and_then(|wire| wire.cost(&analysis, symbol)).unwrap_or_default();
    let parts = [declaration(&analysis, symbol), cost, symbol.docs()];
    let value = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n");
    let contents = lsp::Contents::MarkupContent(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value });
    Some(lsp::Hover { contents, range: Some(analysis.range(place)) })
}

/// The field whose built-in type or attributes are under the cursor.
fn field_around(analysis: &Analysis, cursor: Place) -> Option<Symbol<'_>> {
    let around = |symbol: &Symbol| symbol.extent().touches(cursor);
    let item = analysis.items().map(Symbol::Item).find(around);
    let innermost = std::iter::successors(item, |outer| outer.children().into_iter().find(around)).last();
    innermost.filter(|symbol| matches!(symbol, Symbol::Field(..)))
}

fn declaration(analysis: &Analysis, symbol: Symbol) -> String {
    let written = &analysis.text(symbol.extent().file)[symbol.extent().range()];
    let code = abridged(written.lines().map(str::to_owned), "    …");
    // A string or a comment in the code must not end the block.
    let longest_run = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}netschema\n{code}\n{fence}")
}

fn abridged(mut lines: impl Iterator<Item = String>, ellipsis: &str) -> String {
    let mut shown: Vec<_> = lines.by_ref().take(MOST_LINES).collect();
    shown.extend(lines.next().map(|_| ellipsis.to_owned()));
    shown.join("\n")
}

/// What the checker knows of each item that has no error.
struct Wire<'a> {
    schema: &'a Schema,
    checked: Checked<'a>,
}

impl<'a> Wire<'a> {
    fn cost(&self, analysis: &Analysis, symbol: Symbol) -> Option<String> {
        match symbol {
            Symbol::Item(item) => Some(format!("At most **{}**", bits(self.descriptor(&item.name)?.size.bits))),
            Symbol::Variant(..) => None,
            Symbol::Field(Item { kind: ItemKind::Record(Role::Object, _), .. }, _, field) => {
                let Shape::Item(state) = Scope::of(analysis).shape(&field.ty) else { return None };
                self.cost(analysis, Symbol::Item(state))
            }
            Symbol::Field(.., field) if field.ty.attributes.iter().any(|it| it.name.text == Key::Skip.name()) => {
                Some("Never sent".to_owned())
            }
            Symbol::Field(item, variant, field) => {
                let rows = self.rows(item, variant, field)?;
                let (whole, parts) = rows.split_first()?;
                Some(if parts.is_empty() { summary(whole) } else { format!("{}\n\n{}", summary(whole), table(parts)) })
            }
        }
    }

    fn descriptor(&self, name: &Name) -> Option<&'a TypeDescriptor<'a>> {
        let index = self.schema.items.iter().position(|item| Place::of(item.name.span) == Place::of(name.span))?;
        self.checked.descriptors[index]
    }

    /// A row for the field, and one for each of its parts.
    fn rows(&self, item: &Item, variant: Option<&Variant>, field: &Field) -> Option<Vec<Row>> {
        let (descriptor, name) = (self.descriptor(&item.name)?, field.name.converted(Case::Snake));
        let fields = match (descriptor.body, variant) {
            _ if matches!(item.kind, ItemKind::Record(Role::State, _)) => {
                let rows = outline::state(descriptor.name, descriptor).rows;
                return Some(rows.into_iter().filter(|row| row.field() == name).collect());
            }
            (Body::Enum { variants, .. }, Some(variant)) => {
                variants.iter().find(|it| it.name == variant.name.converted(Case::Pascal))?.fields
            }
            _ => descriptor.fields(),
        };
        let mut rows = Vec::new();
        outline::field_rows(name.clone(), fields.iter().find(|field| field.name == name)?, &mut rows);
        Some(rows)
    }
}

fn summary(row: &Row) -> String {
    let size = format!("{}**{}**", if row.varies { "At most " } else { "" }, bits(row.bits));
    let error = row
        .error
        .map(|error| if error == 0.0 { row.error_text() } else { format!("worst error **{}**", row.error_text()) });
    let audience = (!row.audience.is_empty()).then(|| format!("sent to `{}`", row.audience));
    let facts = Vec::from_iter([Some(size), error, audience].into_iter().flatten()).join(", ");
    format!("{facts}\n\nEncoding: `{}`", row.encoding)
}

fn table(parts: &[Row]) -> String {
    let line = |row: &Row| format!("| `{}` | {} | {} |", row.path, row.bits_text(), row.error_text());
    format!("| Part | Bits | Worst error |\n|---|--:|---|\n{}", abridged(parts.iter().map(line), "| … | | |"))
}

fn bits(count: u64) -> String {
    format!("{count} bit{}", if count == 1 { "" } else { "s" })
}
