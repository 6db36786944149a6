//! Each schema in `invalid/` has its messages in the snapshot beside it.

use std::fs;

use netschema_compiler::Builder;

use crate::generate;

#[test]
fn each_invalid_schema_gets_its_messages() {
    let paths = fs::read_dir("tests/schema/invalid").unwrap().map(|entry| entry.unwrap().path());
    let schemas: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "netschema")).collect();
    assert!(!schemas.is_empty());
    for path in schemas {
        let messages = Builder::new().generate(&path).map_or_else(|error| format!("{error:?}"), |it| it.warnings);
        let messages = messages.replace("invalid\\", "invalid/").replace("parts\\", "parts/");
        insta::with_settings!({ snapshot_path => "invalid", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str(), messages.replace("tests/schema/invalid/", ""));
        });
    }
}

#[test]
fn columns_count_characters_whatever_the_line_endings() {
    let error = generate("\u{FEFF}// é\r\n/* ü */ state A { a: u9 }\r\n").unwrap_err();
    crate::assert_has(error, &["test.netschema:2:22"]);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    for line in ["state S# { a }\n", "state S# { a: Missing }\n", "state S# { a: u8 [bits = 9] }\n"] {
        let schema: String = (0..2000).map(|index| line.replace('#', &index.to_string())).collect();
        let error = generate(schema).unwrap_err().to_string();
        assert_eq!(error.matches("error[").count(), 100);
        assert!(error.ends_with("only 100 are shown"));
    }
}
