//! What rustc says about each misuse of the derives. After a change, `TRYBUILD=overwrite` rewrites the expected output.

#[test]
fn misuse_is_explained() {
    trybuild::TestCases::new().compile_fail("tests/misuse/cases/*.rs");
}
