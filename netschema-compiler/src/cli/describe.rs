//! `netschema describe`: a protocol as tables.

use netschema_layout::ProtocolTables;

use super::outline::{Entry, outline};

pub(super) fn describe(tables: &ProtocolTables) -> String {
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

fn heading(entry: &Entry) -> String {
    let mut heading = format!("{} {}", entry.keyword, entry.name);
    if !entry.attributes.is_empty() {
        heading += &format!(" [{}]", entry.attributes.join(", "));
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
    let rows = entry.rows.iter().map(|row| [&row.path, &row.bits, &row.error, &row.audience, &row.encoding]);
    let rows: Vec<_> = std::iter::once(HEADER).chain(rows.map(|row| row.map(String::as_str))).collect();
    let columns = (0..HEADER.len()).filter(|&column| rows[1..].iter().any(|row| !row[column].is_empty()));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<_> = columns.map(|column| (column, width(column))).collect();

    let line = |row: &[&str; 5]| {
        let cell = |&(column, width): &(usize, usize)| {
            let padding = " ".repeat(width - row[column].chars().count());
            if column == BITS { format!("  {padding}{}", row[column]) } else { format!("  {}{padding}", row[column]) }
        };
        format!("{}\n", columns.iter().map(cell).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
