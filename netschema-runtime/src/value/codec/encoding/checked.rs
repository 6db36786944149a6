//! Takes apart the layout of an encoding, which is known to be valid and of the expected kind.

use crate::value::layout::{Float, Int, Layout, Leaf};
use crate::value::rules::Checked;

/// Stands in a branch that only an invalid layout could reach.
#[cold]
pub(super) fn unchecked() -> ! {
    unreachable!("a layout is checked when the descriptor that holds it is built")
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn layout(checked: &Checked) -> &Layout {
    let Ok(layout) = checked else { unchecked() };
    layout
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn leaf(checked: &Checked) -> &Leaf {
    let Ok(Layout::Leaf(leaf)) = checked else { unchecked() };
    leaf
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn int(checked: &Checked) -> &Int {
    let Leaf::Int(int) = leaf(checked) else { unchecked() };
    int
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn float(checked: &Checked) -> &Float {
    let Leaf::Float(float) = leaf(checked) else { unchecked() };
    float
}

/// The `max` of a string or a collection.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn max(checked: &Checked) -> u32 {
    let Ok(Layout::Bytes { max, .. } | Layout::List { max, .. } | Layout::Map { max, .. }) = checked else {
        unchecked()
    };
    *max
}
