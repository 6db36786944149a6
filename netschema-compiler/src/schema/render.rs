//! Shows diagnostics as rustc does.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::diagnostics::Diagnostics;
use super::source::{Position, Source, Sources};
use crate::diagnostic::Diagnostic;

/// The most source that is shown at once. The renderer measures all that it is given, for every diagnostic.
const EXCERPT_BYTES: usize = 16 << 10;

/// Every diagnostic, with a blank line between two.
pub(crate) fn render(diagnostics: &Diagnostics, sources: &Sources, renderer: &Renderer) -> String {
    let (shown, omitted) = diagnostics.shown();
    let mut blocks: Vec<_> = shown.iter().map(|diagnostic| renderer.render(&[group(diagnostic, sources)])).collect();
    if omitted > 0 {
        let note = Level::NOTE.primary_title(format!("there are more; only {} are shown", shown.len()));
        blocks.push(renderer.render(&[Group::with_title(note)]));
    }
    blocks.join("\n\n")
}

/// A place to underline.
struct Mark<'a> {
    source: &'a Source,
    range: Range<usize>,
    kind: AnnotationKind,
    label: Option<String>,
}

fn group<'a>(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Group<'a> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.to_string()));

    let suggestion = diagnostic.suggestion.as_ref().map(|text| format!("did you mean `{text}`?"));
    let others =
        diagnostic.labels.iter().map(|label| (label.span, AnnotationKind::Context, Some(label.message.clone())));
    let mut marks: Vec<_> = std::iter::once((diagnostic.span, AnnotationKind::Primary, suggestion))
        .chain(others)
        .filter_map(|(span, kind, label)| {
            sources.locate(span).map(|(source, range)| Mark { source, range, kind, label })
        })
        .collect();
    let primary_file = marks.first().map(|mark| mark.source.id);
    marks.sort_by_key(|mark| (Some(mark.source.id) != primary_file, mark.source.id));

    let are_near =
        |a: &Mark, b: &Mark| a.source.id == b.source.id && a.range.start.abs_diff(b.range.start) < EXCERPT_BYTES / 2;
    group
        .elements(marks.chunk_by(are_near).map(excerpt))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
}

/// The lines from the first of `marks` to the last, or only their place if there is nothing or too much to show.
fn excerpt<'a>(marks: &[Mark<'a>]) -> Element<'a> {
    let Mark { source, range: first, .. } = &marks[0];
    let covered = marks
        .iter()
        .fold(first.clone(), |covered, Mark { range, .. }| covered.start.min(range.start)..covered.end.max(range.end));
    let (path, lines) = (source.path.to_string_lossy(), source.lines_of(covered));
    if lines.is_empty() || lines.len() > EXCERPT_BYTES {
        let Position { line, column } = source.position(first.start);
        return Origin::path(path).line(line).char_column(column).into();
    }
    let annotations = marks.iter().map(|Mark { range, kind, label, .. }| {
        kind.span(range.start - lines.start..range.end - lines.start).label(label.clone())
    });
    let snippet = Snippet::source(&source.text[lines.clone()]).path(path);
    snippet.line_start(source.position(lines.start).line).annotations(annotations).into()
}
