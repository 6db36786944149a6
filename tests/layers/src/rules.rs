//! The rules that dependencies must keep. Each returns a message for every fault.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::{Crate, Dependency};

/// For each part of a module, the other parts that it depends on, and through which items. A part is a child with
/// everything under it, or the module's own file.
type Graph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, Vec<&'a Dependency>>>;

/// The name of the part that is a module's own file.
const OWN_FILE: &str = "self";

/// The top-level modules that have no layer, and the imports that do not go to a lower layer.
pub(crate) fn layer_faults(library: &Crate, layers: &[&[&str]]) -> Vec<String> {
    let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let unplaced = library.top_level_modules().into_iter().filter(|module| layer_of(module).is_none());
    let mut faults: Vec<_> = unplaced.map(|module| format!("`{module}` has no layer")).collect();
    for dependency in library.dependencies() {
        if let (Some(from), Some(to)) = (dependency.from.first(), dependency.to.first())
            && from != to
            && layer_of(from).zip(layer_of(to)).is_some_and(|(from, to)| from <= to)
        {
            faults.push(format!("`{to}` is not below `{from}`: {}", describe(&dependency)));
        }
    }
    faults
}

/// The circles between the parts of any one module. A circle of files always shows in the innermost module that holds
/// them all.
pub(crate) fn circles(library: &Crate) -> Vec<String> {
    let dependencies = library.dependencies();
    let mut graphs = BTreeMap::<&[String], Graph<'_>>::new();
    for dependency @ Dependency { from, to, .. } in &dependencies {
        let depth = from.iter().zip(to).take_while(|(from, to)| from == to).count();
        let [user, used] = [from, to].map(|path| path.get(depth).map_or(OWN_FILE, String::as_str));
        graphs.entry(&from[..depth]).or_default().entry(user).or_default().entry(used).or_default().push(dependency);
    }

    let mut faults = Vec::new();
    for (module, graph) in &graphs {
        let circle_through = |part| -> BTreeSet<_> {
            reachable(graph, part).into_iter().filter(|other| reachable(graph, other).contains(part)).collect()
        };
        let circles: BTreeSet<_> = graph.keys().map(|part| circle_through(*part)).collect();
        for circle in circles.iter().filter(|circle| !circle.is_empty()) {
            let mut text = format!("a circle in {} between {circle:?}", name(module));
            let ties = circle.iter().flat_map(|user| &graph[user]).filter(|(used, _)| circle.contains(*used));
            for dependency in ties.flat_map(|(_, dependencies)| dependencies) {
                text += &format!("\n    {}", describe(dependency));
            }
            faults.push(text);
        }
    }
    faults
}

/// The parts that `start` depends on, directly or not. It is among them only if it lies on a circle.
fn reachable<'a>(graph: &Graph<'a>, start: &'a str) -> BTreeSet<&'a str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(part) = pending.pop() {
        pending.extend(graph.get(part).into_iter().flat_map(BTreeMap::keys).filter(|next| reached.insert(**next)));
    }
    reached
}

fn describe(Dependency { from, to, item }: &Dependency) -> String {
    format!("{} uses {}::{item}", name(from), name(to))
}

fn name(module: &[String]) -> String {
    if module.is_empty() { "crate".to_owned() } else { module.join("::") }
}
