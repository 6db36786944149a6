//! A bounding volume hierarchy over a client's viewpoints.
//!
//! Testing every object against every viewpoint costs their product. The tree finds the few viewpoints near a point.

use super::region::per_axis;

/// Up to this many items are faster to test one by one, so no tree is built.
const MAX_WITHOUT_TREE: usize = 8;

/// Covers the rounding of the callers' own tests, so that the tree never skips an item that they would accept.
const ROUNDING: f32 = 1.001;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// An index into the caller's items.
    item: usize,
    centre: [f32; 3],
    /// The corners of a box around the item and both subtrees.
    low: [f32; 3],
    high: [f32; 3],
}

/// The root of a tree is the middle node of its slice, and the two halves of the slice are its subtrees.
#[derive(Debug, Default)]
pub(super) struct BoxTree(Vec<Node>);

impl BoxTree {
    /// `box_of` gives an item's centre and its half size along each axis. An item without a box is left out.
    pub(super) fn new<T>(items: &[T], box_of: impl Fn(&T) -> Option<([f32; 3], [f32; 3])>) -> Self {
        if items.len() <= MAX_WITHOUT_TREE {
            return Self::default();
        }
        let mut nodes = Vec::with_capacity(items.len());
        for (item, (centre, half)) in items.iter().enumerate().filter_map(|(index, item)| Some((index, box_of(item)?)))
        {
            let low = per_axis(|axis| (centre[axis] - half[axis] * ROUNDING).next_down());
            let high = per_axis(|axis| (centre[axis] + half[axis] * ROUNDING).next_up());
            nodes.push(Node { item, centre, low, high });
        }
        build(&mut nodes);
        Self(nodes)
    }

    /// Whether there is no tree, so that the caller must test every item.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Visits every item whose box is within some distance of `point`, and perhaps a few more, near ones first.
    ///
    /// The distance starts as `within`, and each visit returns the distance that is of interest from then on. A
    /// negative distance ends the search.
    pub(super) fn search(&self, point: [f32; 3], mut within: f32, mut visit: impl FnMut(usize) -> f32) {
        search(&self.0, point, &mut within, &mut visit);
    }
}

/// Splits the nodes at the median of their widest axis, and returns the root.
fn build(nodes: &mut [Node]) -> Option<Node> {
    let spread = |axis: usize| {
        let centres = || nodes.iter().map(|node| node.centre[axis]);
        Some(centres().reduce(f32::max)? - centres().reduce(f32::min)?)
    };
    let spreads = [spread(0)?, spread(1)?, spread(2)?];
    let axis = (0..3).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b]))?;
    let (left, root, right) =
        nodes.select_nth_unstable_by(nodes.len() / 2, |a, b| a.centre[axis].total_cmp(&b.centre[axis]));
    for child in [build(left), build(right)].into_iter().flatten() {
        root.low = per_axis(|axis| root.low[axis].min(child.low[axis]));
        root.high = per_axis(|axis| root.high[axis].max(child.high[axis]));
    }
    Some(*root)
}

fn search(nodes: &[Node], point: [f32; 3], within: &mut f32, visit: &mut impl FnMut(usize) -> f32) {
    if nodes.is_empty() || distance(nodes, point) > *within * ROUNDING || *within < 0.0 {
        return;
    }
    let middle = nodes.len() / 2;
    *within = visit(nodes[middle].item);
    let mut halves = [&nodes[..middle], &nodes[middle + 1..]];
    if distance(halves[1], point) < distance(halves[0], point) {
        halves.reverse();
    }
    halves.into_iter().for_each(|half| search(half, point, within, visit));
}

/// The distance from `point` to the box around a tree.
fn distance(nodes: &[Node], point: [f32; 3]) -> f32 {
    let Some(root) = nodes.get(nodes.len() / 2) else { return f32::INFINITY };
    let gaps = per_axis(|axis| (root.low[axis] - point[axis]).max(point[axis] - root.high[axis]).max(0.0));
    gaps.iter().map(|gap| gap * gap).sum::<f32>().sqrt()
}
