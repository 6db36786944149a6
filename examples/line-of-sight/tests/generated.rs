//! A snapshot of the generated code, so that a review shows what a change of the schema or of netschema does to it.

#[test]
fn keep() {
    insta::assert_snapshot!(include_str!(concat!(env!("OUT_DIR"), "/keep.rs")));
}
