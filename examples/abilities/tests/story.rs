//! Whichever packets are lost, each player sees the same story.

use std::process::Command;

#[test]
fn each_player_sees_the_story_in_order() {
    for seed in 1..=8 {
        let output = Command::new(env!("CARGO_BIN_EXE_abilities")).arg(seed.to_string()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8(output.stdout).unwrap();
        let [ada, brom, cleo] = printed.trim_end().split("\n\n").collect::<Vec<_>>()[..] else { panic!("{printed}") };
        let tells = |story: &str, lines: &[&str]| {
            let places: Option<Vec<_>> = lines.iter().map(|line| story.find(line)).collect();
            assert!(places.is_some_and(|places| places.is_sorted()), "{lines:?} in\n{story}");
        };
        for story in [ada, brom] {
            tells(story, &["Brom appears with 100", "Brom burns for 35, down to 65", "Brom screams", "Brom smoulders"]);
        }
        tells(ada, &["the spell did 35 damage, and 40 mana is left"]);
        tells(ada, &["cannot call `Cast`: the server's validator refused it"]);
        tells(cleo, &["someone out of sight screams", "Brom appears with 65", "Brom smoulders"]);
        assert!(!cleo.contains("burns") && !cleo.contains("smoke"), "{cleo}");
    }
}
