//! Takes random schemas through random edits. `diff --compatible`, the handshake and `load` must each give the verdict
//! of the table in `docs/patching.md`, and every value must arrive as that table says, over a link that loses packets.
//!
//! `NETSCHEMA_SEEDS=100..200` tries other schemas than the usual ones.

#![expect(unreachable_pub, reason = "the modules are shared with other crates")]

mod model;
#[path = "../../../../tests/tests/schemas/project.rs"]
mod project;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::process::Command;

use model::Patch;
use netschema_compiler::Builder;
use project::Project;

/// The root of this repository.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// How many of the pairs are also built and run, which takes seconds for each.
const RUN: usize = 12;

fn seeds() -> (Range<u64>, usize) {
    let Ok(seeds) = std::env::var("NETSCHEMA_SEEDS") else { return (0..200, RUN) };
    let (start, end) = seeds.split_once("..").expect("NETSCHEMA_SEEDS is START..END");
    (start.parse().unwrap()..end.parse().unwrap(), usize::MAX)
}

#[test]
fn the_program_the_handshake_and_load_follow_the_table() {
    let (project, (seeds, run)) = (Project::new("builds", 2024, "netschema-runtime"), seeds());
    let (mut library, mut verdicts) = (String::new(), Vec::new());
    for seed in seeds {
        let Patch { old, new } = Patch::new(seed);
        let paths = [("old", &old), ("new", &new)].map(|(age, build)| {
            project.write(&format!("{age}_{seed}.netschema"), &build.schema());
            project.path(&format!("{age}_{seed}.netschema"))
        });
        let output = Command::new(env!("CARGO_BIN_EXE_netschema")).args(["diff", "--compatible"]).args(&paths).output();
        let (output, expected) = (output.unwrap(), [new.serves(&old), old.serves(&new), new.loads(&old)]);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let verdict = ["old client cannot", "new client cannot", "old save cannot"].map(|it| !said.contains(it));
        let status = i32::from(!(expected[0] && expected[1]));
        assert_eq!((verdict, output.status.code()), (expected, Some(status)), "seed {seed}: {said}");

        if verdicts.len() < run {
            for (age, path) in ["old", "new"].into_iter().zip(paths) {
                project.write(&format!("src/{age}_{seed}.rs"), &Builder::new().generate(path).unwrap().code);
            }
            writeln!(library, "duel!({seed}, seed_{seed}, old_{seed}, new_{seed}: {});", new.shown_name()).unwrap();
            verdicts.push(expected);
        }
    }
    assert!(BTreeSet::from_iter(&verdicts).len() >= 3, "the edits are too one-sided: {verdicts:?}");

    let (here, trial) =
        (format!("{ROOT}/netschema-compiler/cli/tests/builds"), format!("{ROOT}/tests/tests/schemas/trial.rs"));
    let modules = [("model", format!("{here}/model.rs")), ("duel", format!("{here}/duel.rs")), ("trial", trial)];
    let modules = modules.map(|(name, path)| format!("#[macro_use] #[path = {path:?}] mod {name};\n")).concat();
    project.configure(r#"dependencies.fastrand = { version = "2", default-features = false, features = ["alloc"] }"#);
    project.write("src/lib.rs", &(modules + &library));
    let printed = project.cargo("test --lib");
    assert!(printed.contains(&format!("{} passed", verdicts.len())), "{printed}");
}
