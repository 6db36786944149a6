//! C# as text: indentation, comments and literals.

use netschema_layout::FloatType;

use crate::backend::model::Docs;

#[derive(Default)]
pub(super) struct Source {
    text: String,
    depth: usize,
    /// Whether the last line is a comment or an attribute of what follows.
    is_attached: bool,
}

impl Source {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.text.extend(["    ".repeat(self.depth).as_str(), line, "\n"]);
        self.is_attached = line.starts_with("///") || line.starts_with('[');
    }

    /// An empty line, unless it would open a block or part a declaration from its comment.
    pub(super) fn gap(&mut self) {
        if !self.is_attached && !self.text.ends_with("{\n") && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub(super) fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.gap();
        self.line(head);
        self.enclosed("}", body);
    }

    pub(super) fn enclosed(&mut self, end: &str, body: impl FnOnce(&mut Self)) {
        self.line("{");
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line(end);
    }

    pub(super) fn docs(&mut self, docs: Docs<'_>) {
        let escape =
            |line: &String| single_line(line).trim().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        if docs.is_empty() {
            return;
        }
        self.gap();
        if let [line] = docs {
            return self.line(format!("/// <summary>{}</summary>", escape(line)));
        }
        self.line("/// <summary>");
        docs.iter().for_each(|line| self.line(format!("/// {}", escape(line)).trim_end()));
        self.line("/// </summary>");
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// Replaces whatever would end a comment's line in C#, or is not allowed in XML.
pub(super) fn single_line(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}' | '\u{FFFE}' | '\u{FFFF}'), " ")
}

pub(super) fn string(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(special @ ('"' | '\\')) => format!("\\{special}"),
        Ok(plain @ ' '..='~') => plain.to_string(),
        _ => format!("\\u{unit:04X}"),
    };
    format!("\"{}\"", text.encode_utf16().map(escape).collect::<String>())
}

pub(super) fn float_type(ty: FloatType) -> &'static str {
    if ty == FloatType::F32 { "float" } else { "double" }
}

pub(super) fn float(ty: FloatType, value: f64) -> String {
    match ty {
        _ if ty.round(value).is_infinite() => {
            format!("{}.{}Infinity", float_type(ty), if value > 0.0 { "Positive" } else { "Negative" })
        }
        FloatType::F32 => format!("{:?}f", value as f32),
        FloatType::F64 => format!("{value:?}"),
    }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
