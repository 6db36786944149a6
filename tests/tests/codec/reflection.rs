//! Reading a state without its Rust type.

use netschema_runtime::reflect::Value;

use crate::Watched;
use crate::shapes::{Shapes, everything};

#[test]
fn a_client_reads_any_field_by_name() {
    let mut watched = Watched::<Shapes>::new(everything());
    let states = watched.sim.client(watched.client).inspect(watched.id).unwrap();
    let [("Everything", value)] = states.as_slice() else { panic!("{states:?}") };
    assert_eq!(value, &Value::of(&everything()).unwrap());
    assert_eq!(value.field("wide"), Some(&Value::Int(i64::MIN.into())));
    assert_eq!(value.field("far").and_then(|far| far.element(1)), Some(&Value::Float(-0.5)));
    assert_eq!(value.field("effect").and_then(|effect| effect.field("1")), Some(&Value::Text("élite".into())));
    assert_eq!(value.field("missing"), None);
}

#[test]
fn each_field_prints_as_its_rust_type_does() {
    let typed = everything();
    let Value::Struct(record) = Value::of(&typed).unwrap() else { panic!("not a struct") };
    let printed = format!("{typed:?}");
    // Those two hold structs, whose fields print in the order of their names.
    for (name, value) in record.fields.iter().filter(|(name, _)| !["bags", "effects"].contains(name)) {
        assert!(printed.contains(&format!("{name}: {value}")), "{name}: {value}");
    }
    assert_eq!(
        Value::Struct(record).field("effects").unwrap().to_string(),
        r#"[None, Some(Looting([Slot { count: 2, item: "axe" }])), Some(Burning { damage: 50 })]"#,
    );
}
