//! Shows diagnostics as rustc does.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::diagnostics::Diagnostics;
use super::source::{Source, Sources};
use crate::diagnostic::Diagnostic;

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
    let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.to_string()));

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

    for marks in marks.chunk_by(|a, b| a.source.id == b.source.id) {
        let source = marks[0].source;
        group = match source.text.as_str() {
            "" => group.element(Origin::path(source.path.to_string_lossy()).line(1).char_column(1)),
            _ => group.element(snippet(source, marks)),
        };
    }
    group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
}

/// Only the lines from the first mark to the last, since the renderer measures every line that it is given.
fn snippet<'a>(source: &'a Source, marks: &[Mark]) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let covered = marks.iter().fold(marks[0].range.clone(), |covered, Mark { range, .. }| {
        covered.start.min(range.start)..covered.end.max(range.end)
    });
    let lines = source.lines_of(covered);
    let annotations = marks.iter().map(|Mark { range, kind, label, .. }| {
        kind.span(range.start - lines.start..range.end - lines.start).label(label.clone())
    });
    Snippet::source(&source.text[lines.clone()])
        .path(source.path.to_string_lossy())
        .line_start(source.position(lines.start).line)
        .annotations(annotations)
}
