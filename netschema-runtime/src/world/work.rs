//! Counts the steps of loops whose cost must follow what changed, so that tests can bound them without a clock.

#[cfg(test)]
thread_local! {
    static STEPS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Counts one step. Outside the crate's own tests it compiles to nothing.
#[inline(always)]
pub(crate) fn step() {
    #[cfg(test)]
    STEPS.set(STEPS.get() + 1);
}

/// The steps that `action` takes on this thread.
#[cfg(all(test, feature = "derive"))]
pub(crate) fn measure(action: impl FnOnce()) -> usize {
    let before = STEPS.get();
    action();
    STEPS.get() - before
}
