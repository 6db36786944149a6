//! Pairs the members of two lists by their names and former names.

use std::collections::HashMap;
use std::iter;

use super::findings::Findings;

/// A name, and the names that it has replaced.
pub(super) type Names<'m> = (&'m str, &'m [&'m str]);

/// Which member of one list is which of another.
#[derive(Clone, Debug, Default)]
pub struct Pairing {
    targets: Vec<Option<usize>>,
    sources: Vec<Option<usize>>,
}

impl Pairing {
    /// Two members are a pair if they share a name, present or former. A member that would be in two pairs is a conflict,
    /// since nothing says which is meant. `prefix` is the start of such a member's path.
    pub(super) fn new<'m>(
        from: impl Iterator<Item = Names<'m>>,
        to: impl Iterator<Item = Names<'m>>,
        prefix: &str,
        findings: &mut Findings,
    ) -> Self {
        Self::of_slices(&Vec::from_iter(from), &Vec::from_iter(to), prefix, findings)
    }

    fn of_slices<'m>(from: &[Names<'m>], to: &[Names<'m>], prefix: &str, findings: &mut Findings) -> Self {
        // Two instances of one generic type have the same former names, and a build must still open its own saves.
        if from == to {
            let same = Vec::from_iter((0..from.len()).map(Some));
            return Self { targets: same.clone(), sources: same };
        }
        let all = |(name, was): Names<'m>| iter::once(name).chain(was.iter().copied());
        // The first and the last member that have each name.
        let mut holders = HashMap::<&str, [usize; 2]>::new();
        for (target, &names) in to.iter().enumerate() {
            all(names).for_each(|name| holders.entry(name).or_insert([target; 2])[1] = target);
        }
        let mut pairing = Self { targets: vec![None; from.len()], sources: vec![None; to.len()] };
        for (source, &names) in from.iter().enumerate() {
            let mut candidates = all(names).filter_map(|name| holders.get(name)).flatten().copied();
            let Some(target) = candidates.next() else { continue };
            if candidates.any(|other| other != target) || pairing.sources[target].is_some() {
                findings
                    .conflict(format!("{prefix}{}", names.0), "with `was`, its name could mean two different things");
            } else {
                (pairing.targets[source], pairing.sources[target]) = (Some(target), Some(source));
            }
        }
        pairing
    }

    /// The index in the second list of a member of the first.
    pub fn target(&self, source: usize) -> Option<usize> {
        *self.targets.get(source)?
    }

    /// The index in the first list of a member of the second.
    pub fn source(&self, target: usize) -> Option<usize> {
        *self.sources.get(target)?
    }
}
