//! `netschema describe`: a protocol as tables, or as JSON.

use netschema_layout::ProtocolTables;
use serde_json::{Map, Value, json};

use crate::outline::{Entry, Row, outline};

pub(crate) fn text(tables: &ProtocolTables) -> String {
    let mut text = match tables.name {
        "" => String::new(),
        name => format!("protocol {name}, "),
    };
    text += &format!("fingerprint {}\n", tables.fingerprint());
    for entry in outline(tables) {
        text += &format!("\n{}\n{}", heading(&entry), table(&entry));
    }
    text
}

pub(crate) fn json(tables: &ProtocolTables) -> Value {
    let field = |row: &Row| {
        json!({
            "path": row.path,
            "bits": row.bits,
            "bits_vary": row.varies,
            "worst_error": row.error,
            "audience": (!row.audience.is_empty()).then_some(&row.audience),
            "encoding": row.encoding,
            "variants": row.variants,
        })
    };
    let item = |entry: &Entry| {
        let attributes = entry.attributes.iter().map(|it| (it.name.to_owned(), it.value.clone()));
        json!({
            "kind": entry.keyword,
            "name": entry.name,
            "attributes": Map::from_iter(attributes),
            "bits": entry.bits,
            "fields": Value::from_iter(entry.rows.iter().map(field)),
        })
    };
    json!({
        "protocol": (!tables.name.is_empty()).then_some(tables.name),
        "fingerprint": tables.fingerprint().to_string(),
        "items": Value::from_iter(outline(tables).iter().map(item)),
    })
}

fn heading(entry: &Entry) -> String {
    let mut heading = format!("{} {}", entry.keyword, entry.name);
    if !entry.attributes.is_empty() {
        heading += &format!(" [{}]", Vec::from_iter(entry.attributes.iter().map(ToString::to_string)).join(", "));
    }
    match entry.bits {
        Some(1) => heading + ": 1 bit",
        Some(bits @ 2..) => format!("{heading}: at most {bits} bits"),
        Some(0) | None => heading,
    }
}

/// The entry's rows under a header, without the columns that are empty.
fn table(entry: &Entry) -> String {
    const HEADER: [&str; 5] = ["field", "bits", "worst error", "audience", "encoding"];
    const BITS: usize = 1;
    if entry.rows.is_empty() {
        return String::new();
    }
    let cells =
        |row: &Row| [row.path.clone(), row.bits_text(), row.error_text(), row.audience.clone(), row.encoding.clone()];
    let rows: Vec<_> = std::iter::once(HEADER.map(str::to_owned)).chain(entry.rows.iter().map(cells)).collect();
    let columns = (0..HEADER.len()).filter(|&column| rows[1..].iter().any(|row| !row[column].is_empty()));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<_> = columns.map(|column| (column, width(column))).collect();

    let line = |row: &[String; 5]| {
        let cell = |&(column, width): &(usize, usize)| {
            let padding = " ".repeat(width - row[column].chars().count());
            if column == BITS { format!("  {padding}{}", row[column]) } else { format!("  {}{padding}", row[column]) }
        };
        format!("{}\n", columns.iter().map(cell).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
