//! The parser that pest generates from the grammar.

#[derive(pest_derive::Parser)]
#[grammar = "schema/grammar.pest"]
pub(super) struct Grammar;

/// The words that start an item.
pub const KEYWORDS: [&str; 12] =
    ["protocol", "import", "audience", "const", "type", "state", "struct", "enum", "flags", "object", "input", "rpc"];
