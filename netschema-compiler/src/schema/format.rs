//! Lays out a schema in one style. It works on tokens, so every comment stays beside the code that it was written by.
//!
//! A bracketed list is written on one line unless it is too wide, holds a comment that needs a line break, or was
//! written with a break after its opening bracket.
//!
//! A comment that follows code on its line belongs to that code if it ends the line or comes before the comma. Any other
//! comment belongs to the code that follows it.

use super::parse::{Token, TokenKind, tokenize};

const WIDTH: usize = 120;
const INDENT: &str = "    ";

/// `text`, which must be free of syntax errors, laid out.
pub(crate) fn format(text: &str) -> String {
    let (nodes, _) = nest(&mut tokenize(text).into_iter());
    let mut printer = Printer::default();
    printer.sequence(&nodes, Layout::File);
    if !printer.out.is_empty() {
        printer.out.push('\n');
    }
    printer.out
}

/// A token, or an opening bracket with all up to its partner. Commas are not nodes.
struct Node<'a> {
    token: Token<'a>,
    /// What the bracket holds, and the closing bracket.
    group: Option<(Vec<Node<'a>>, &'a str)>,
    followed_by_comma: bool,
    /// Whether it is a comment between an element and its comma, on the element's line.
    precedes_comma: bool,
    /// Whether it is a comment that belongs to code later on its line.
    leads: bool,
}

/// The nodes up to the next closing bracket, and that bracket.
fn nest<'a>(tokens: &mut impl Iterator<Item = Token<'a>>) -> (Vec<Node<'a>>, &'a str) {
    let mut nodes: Vec<Node> = Vec::new();
    let mut breaks_before_comma = 0;
    let mut close = "";
    while let Some(mut token) = tokens.next() {
        token.breaks_before = token.breaks_before.max(std::mem::take(&mut breaks_before_comma));
        if token.closes() {
            close = token.text;
            break;
        } else if token.text != "," {
            let group = token.opens().then(|| nest(tokens));
            nodes.push(Node { token, group, followed_by_comma: false, precedes_comma: false, leads: false });
        } else if let Some(previous) = nodes.iter().rposition(Node::is_code) {
            nodes[previous].followed_by_comma = true;
            let is_inline =
                |node: &&mut Node| node.token.kind == TokenKind::BlockComment && node.token.breaks_before == 0;
            nodes[previous + 1..].iter_mut().take_while(is_inline).for_each(|node| node.precedes_comma = true);
            breaks_before_comma = token.breaks_before;
        }
    }
    let mut code_follows = false;
    for node in nodes.iter_mut().rev() {
        node.leads = code_follows && !node.is_code() && !node.precedes_comma;
        code_follows = (node.is_code() || node.leads) && node.token.breaks_before == 0;
    }
    (nodes, close)
}

impl Node<'_> {
    fn is_code(&self) -> bool {
        !self.token.is_comment()
    }

    /// Whether a list that holds this node cannot be written on one line.
    fn needs_lines(&self) -> bool {
        match &self.group {
            Some((nodes, _)) => {
                let ends_line =
                    |[node, next]: &[Self; 2]| !node.is_code() && !node.precedes_comma && next.token.breaks_before > 0;
                nodes.first().is_some_and(|first| first.token.breaks_before > 0)
                    || nodes.array_windows().any(ends_line)
                    || nodes.iter().any(Self::needs_lines)
            }
            None if self.is_code() => false,
            None => {
                let Token { kind, text, breaks_before, .. } = self.token;
                kind == TokenKind::LineComment || breaks_before > 0 || text.contains('\n')
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// An item on each line.
    File,
    /// An element on each line, with a comma after each.
    Lines,
    Flat,
}

#[derive(Default)]
struct Printer {
    out: String,
    depth: usize,
    column: usize,
}

impl Printer {
    fn sequence(&mut self, nodes: &[Node], layout: Layout) {
        let last_code = nodes.iter().rposition(Node::is_code);
        // The code of the current element so far: its last token, and whether that is a sign.
        let mut element: Option<(&Token, bool)> = None;
        let mut line_has_code = layout != Layout::File;
        let mut owes_comma = false;
        for (index, node) in nodes.iter().enumerate() {
            let token = &node.token;
            let previous = index.checked_sub(1).map(|index| &nodes[index]);
            let after_comment = previous.is_some_and(|previous| !previous.is_code());
            let starts_line = match layout {
                Layout::Flat => false,
                _ if node.leads && element.is_none() && line_has_code => true,
                _ if !node.is_code() || (after_comment && !line_has_code) => token.breaks_before > 0,
                _ => element.is_none() || previous.is_some_and(|node| node.token.kind == TokenKind::LineComment),
            };
            let wants_space = match element {
                Some((before, is_sign)) if node.is_code() && !after_comment => !is_sign && spaced(before, token),
                _ => previous.is_some() || layout == Layout::Lines,
            };
            if starts_line && !self.out.is_empty() {
                if token.breaks_before > 1 && element.is_none() && previous.is_some() {
                    self.out.push('\n');
                }
                self.new_line(self.depth + usize::from(element.is_some()));
                line_has_code = false;
            } else if wants_space {
                self.write(" ");
            }
            self.node(node, layout);
            let is_last = Some(index) == last_code;
            owes_comma |= if is_last { layout == Layout::Lines } else { node.followed_by_comma };
            if owes_comma && !nodes.get(index + 1).is_some_and(|next| next.precedes_comma) {
                self.write(",");
                owes_comma = false;
            }
            if !node.is_code() {
                continue;
            }

            line_has_code = true;
            let precedes_semicolon =
                || nodes[index + 1..].iter().find(|next| next.is_code()).is_some_and(|next| next.token.text == ";");
            let ends_item = layout == Layout::File && (token.text == ";" || token.text == "{" && !precedes_semicolon());
            let follows_operand = element.is_some_and(|(before, _)| before.kind != TokenKind::Symbol || before.opens());
            let goes_on = !(ends_item || is_last || node.followed_by_comma);
            element = goes_on.then_some((token, token.text == "-" && !follows_operand));
        }
    }

    fn node(&mut self, node: &Node, outer: Layout) {
        let Some((nodes, close)) = &node.group else { return self.write(node.token.text.trim_end()) };
        if outer == Layout::Flat || !node.needs_lines() {
            let (length, column) = (self.out.len(), self.column);
            let padding = if node.token.text == "{" && !nodes.is_empty() { " " } else { "" };
            self.write(node.token.text);
            self.write(padding);
            self.sequence(nodes, Layout::Flat);
            self.write(padding);
            self.write(close);
            // One column is left for a comma or a semicolon.
            if outer == Layout::Flat || self.column < WIDTH || !nodes.iter().any(Node::is_code) {
                return;
            }
            self.out.truncate(length);
            self.column = column;
        }
        self.write(node.token.text);
        self.depth += 1;
        self.sequence(nodes, Layout::Lines);
        self.depth -= 1;
        self.new_line(self.depth);
        self.write(close);
    }

    fn new_line(&mut self, depth: usize) {
        self.write("\n");
        self.write(&INDENT.repeat(depth));
    }

    fn write(&mut self, text: &str) {
        self.out.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last_line)) => last_line.chars().count(),
            None => self.column + text.chars().count(),
        };
    }
}

/// Whether a space goes between two tokens of one element. A bracketed list is given by its opening bracket.
fn spaced(before: &Token, after: &Token) -> bool {
    let binds = |token: &Token| matches!(token.text, "..=" | ".." | "::");
    let is_call = after.text == "(" && before.kind == TokenKind::Word;
    !(binds(before) || binds(after) || is_call || matches!(after.text, ":" | ";" | "<"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lays_out_a_messy_file() {
        let messy = "\n\n// head\nprotocol  P ;const A=-1- -2;\n\n\n/// Doc.\nstate S[level=foreground]{ // opening\n\n\
            a:list< u8 >[max=4,] , // trailing\n\n\n  /* own line */\nb : /* inside */ i8 [range = - 1 ..= 1]\n// last\n}\n\
            enum E{A,B(u8),}state T{\n}rpc R ( a:u8 )->bool[to=server];";
        insta::assert_snapshot!(format(messy), @r"
        // head
        protocol P;
        const A = -1 - -2;

        /// Doc.
        state S [level = foreground] { // opening

            a: list<u8> [max = 4], // trailing

            /* own line */
            b: /* inside */ i8 [range = -1..=1],
            // last
        }
        enum E { A, B(u8) }
        state T {}
        rpc R(a: u8) -> bool [to = server];
        ");
    }

    #[test]
    fn tells_a_shift_from_closing_brackets() {
        assert_eq!(
            format("const A=8>>1&3|u8::MAX;struct S{.. B,a:list<array<(u8,bool),(A>>1)>>[max=A>>1]}"),
            "const A = 8 >> 1 & 3 | u8::MAX;\nstruct S { ..B, a: list<array<(u8, bool), (A >> 1)>> [max = A >> 1] }\n"
        );
    }

    #[test]
    fn breaks_a_list_that_is_too_wide() {
        let name = "a".repeat(60);
        assert_eq!(
            format(&format!("enum E {{ {name}, {name} }}")),
            format!("enum E {{\n    {name},\n    {name},\n}}\n")
        );
    }

    #[test]
    fn keeps_a_comment_with_its_own_field() {
        for (written, formatted) in [
            ("enum E { A /* a */, /* b */ B }", "enum E { A /* a */, /* b */ B }\n"),
            ("enum E { A, /* a */\nB }", "enum E {\n    A, /* a */\n    B,\n}\n"),
            (
                "enum E { /** a */ A, /** b */ B,\n// c\nC }",
                "enum E {\n    /** a */ A,\n    /** b */ B,\n    // c\n    C,\n}\n",
            ),
            ("const A = 1; /* b */ const B = 2;", "const A = 1;\n/* b */ const B = 2;\n"),
        ] {
            assert_eq!(format(written), formatted);
        }
    }
}
