//! A schema's doc comments as Rust's, which are Markdown with tests in it.

use proc_macro2::TokenStream;
use quote::quote;

/// The doc comment of something public. If the schema has none it is `otherwise`, because a game may forbid missing docs,
/// and an attribute could then not allow them.
pub(super) fn docs(lines: &[String], otherwise: &str) -> TokenStream {
    let lines =
        if lines.iter().all(|line| line.trim().is_empty()) { vec![otherwise.to_owned()] } else { defuse(lines) };
    let lines = lines.into_iter().map(|line| if line.is_empty() { line } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// The same text, with every code block marked as not Rust, and with no HTML.
fn defuse(lines: &[String]) -> Vec<String> {
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let margin = lines.iter().filter(|line| !line.is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    // No line of a block can close a fence that is longer than any run of backticks.
    let longest_run = lines.iter().flat_map(|line| line.split(|letter| letter != '`')).map(str::len).max();
    let fence = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);

    let mut lines = lines.iter().map(|line| line.get(margin..).unwrap_or_default()).peekable();
    let mut out = Vec::new();
    while let Some(line) = lines.next() {
        let block: Vec<_> = if let Some(marker) = ["```", "~~~"].into_iter().find(|marker| is_fence(line, marker)) {
            lines.by_ref().take_while(|line| !is_fence(line, marker)).collect()
        } else if indent(line) >= 4 {
            let rest = std::iter::from_fn(|| lines.next_if(|line| indent(line) >= 4));
            std::iter::once(line).chain(rest).map(|line| &line[4..]).collect()
        } else {
            out.push(format!("{}{}", &line[..indent(line)], prose(line)));
            continue;
        };
        out.push(format!("{fence}text"));
        out.extend(block.into_iter().map(str::to_owned));
        out.push(fence.clone());
    }
    out
}

fn is_fence(line: &str, marker: &str) -> bool {
    line.trim_start().strip_prefix(marker).is_some_and(|rest| !rest.trim_start_matches(&marker[..1]).contains('`'))
}

/// Without the characters that rustc refuses in a comment.
fn printable(line: &str) -> String {
    let is_refused =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.replace('\t', "    ").replace(is_refused, " ").trim_end().to_owned()
}

/// A line that cannot start a code block, even after a quote's or a list's marker.
fn prose(line: &str) -> String {
    let line = Vec::from_iter(line.split_whitespace()).join(" ").replace("```", r"\`\`\`").replace("~~~", r"\~\~\~");
    let is_paired = line.matches('`').count().is_multiple_of(2);
    let escape = |(index, part): (usize, &str)| {
        if is_paired && index % 2 == 1 { part.to_owned() } else { part.replace('<', "&lt;") }
    };
    Vec::from_iter(line.split('`').enumerate().map(escape)).join("`")
}

#[cfg(test)]
mod tests {
    fn defused(text: &str) -> String {
        super::defuse(&Vec::from_iter(text.lines().map(String::from))).join("\n")
    }

    #[test]
    fn code_blocks_become_text() {
        assert_eq!(defused(" Use:\n\n     a();\n \tb();\n end"), "Use:\n\n```text\na();\nb();\n```\nend");
        assert_eq!(defused("```rust\na();\n```\nend"), "````text\na();\n````\nend");
        assert_eq!(defused("~~~\nnever closed"), "```text\nnever closed\n```");
    }

    #[test]
    fn a_list_or_a_quote_starts_no_block() {
        assert_eq!(defused(">      a();\n- ```"), "> a();\n- \\`\\`\\`");
    }

    #[test]
    fn brackets_are_not_html_outside_code() {
        assert_eq!(defused("a <b> `list<u8>`\u{202e}"), "a &lt;b> `list<u8>`");
    }
}
