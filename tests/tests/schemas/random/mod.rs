//! A schema gets a located error, or generates code that compiles and whose states cross a lossy link.
//!
//! `NETSCHEMA_SEEDS=1000..3000` tries other schemas than the usual ones.

mod author;

use std::fmt::Write;
use std::ops::Range;

use netschema_compiler::Builder;

use crate::ROOT;
use crate::project::Project;

/// How many of the accepted schemas are also run. Each takes about a second to build, where checking it takes a tenth.
const RUN: usize = 24;

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("NETSCHEMA_SEEDS") else { return 0..120 };
    let (start, end) = seeds.split_once("..").expect("NETSCHEMA_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn a_random_schema_is_refused_with_a_place_or_compiles_and_replicates() {
    let project = Project::new("random", 2024, "netschema-runtime");
    let mut library = "#![deny(warnings, clippy::all, clippy::pedantic)]\n".to_owned();
    let (mut accepted, mut trials) = (0, Vec::new());
    for seed in seeds() {
        let name = format!("seed_{seed}.netschema");
        let schema = author::schema(seed);
        project.write(&name, &schema);
        match Builder::new().generate(project.path(&name)) {
            Ok(generated) => {
                accepted += 1;
                project.write(&format!("src/seed_{seed}.rs"), &generated.code);
                if schema.contains("\nstate ") && trials.len() < RUN {
                    trials.push(format!(
                        "#[test] fn seed_{seed}() {{ trial::run::<random::seed_{seed}::Game>({seed}); }}"
                    ));
                }
                // Using the tables makes rustc evaluate every constant behind them.
                let tables = format!("<seed_{seed}::Game as netschema_runtime::Protocol>::TABLES");
                writeln!(library, "pub mod seed_{seed};\nconst _: () = assert!({tables}.name.len() == 4);").unwrap();
            }
            Err(error) => {
                let error = error.to_string();
                let errors: Vec<_> = error.split("error[NS").skip(1).collect();
                assert!(!errors.is_empty() && errors.iter().all(|it| it.contains(&format!("{name}:"))), "{error}");
            }
        }
    }
    let tried = seeds().count();
    assert!((tried / 5..=tried * 4 / 5).contains(&accepted), "{accepted} of {tried} is too one-sided to test both");
    project.write("src/lib.rs", &library);
    project.cargo("clippy");

    project.configure(r#"dev-dependencies.fastrand = { version = "2", default-features = false }"#);
    let trial = format!("{ROOT}/tests/tests/schemas/trial.rs");
    project.write("tests/lossy.rs", &format!("#[path = {trial:?}] mod trial;\n{}", trials.join("\n")));
    let printed = project.cargo("test --test lossy");
    assert!(!trials.is_empty() && printed.contains(&format!("{} passed", trials.len())), "{printed}");
}
