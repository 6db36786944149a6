//! Diagnostics as JSON, for tools.

use netschema_compiler::diagnostic::Diagnostic;
use netschema_compiler::model::Span;
use netschema_compiler::schema::Report;
use serde_json::{Value, json};

/// One object for each diagnostic, each on a line of its own.
pub(crate) fn lines(report: &Report) -> String {
    let line = |diagnostic: &Diagnostic| {
        let labels = diagnostic.labels.iter().map(|label| located(report, label.span, &label.message));
        let mut object = located(report, diagnostic.span, &diagnostic.message);
        object["severity"] = json!(if diagnostic.is_error() { "error" } else { "warning" });
        object["code"] = json!(diagnostic.code.to_string());
        object["help"] = json!(diagnostic.help);
        object["suggestion"] = json!(diagnostic.suggestion);
        object["labels"] = labels.collect();
        format!("{object}\n")
    };
    report.diagnostics.shown().0.into_iter().map(line).collect()
}

fn located(report: &Report, span: Span, message: &str) -> Value {
    let Some((source, range)) = report.sources.locate(span) else { return json!({ "message": message }) };
    let (start, end) = (source.position(range.start), source.position(range.end));
    json!({
        "message": message,
        "file": source.path.to_string_lossy(),
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
    })
}
