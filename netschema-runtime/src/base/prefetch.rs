//! Brings memory into the cache ahead of its use.
//!
//! In a large world much of a tick is spent waiting for memory. Each loaded value decides a branch, so the processor
//! cannot overlap the cache misses by itself. Prefetching changes nothing but speed.

const CACHE_LINE_BYTES: usize = 64;

/// The most bytes of one value that are prefetched. More would evict what has just been brought in.
const MAX_BYTES: usize = 2048;

#[inline(always)]
fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "without it, the stadium and royale benchmarks take about a fifth longer")]
    // SAFETY: every x86-64 has SSE, and the instruction accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Prefetches `value`, or only its start if it is large.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_up_to(value, MAX_BYTES);
}

/// Prefetches the first `bytes` of `value`.
#[inline(always)]
pub(crate) fn prefetch_up_to<T: ?Sized>(value: &T, bytes: usize) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let Some(last) = size_of_val(value).min(bytes).checked_sub(1) else { return };
    (0..last.div_ceil(CACHE_LINE_BYTES)).for_each(|line| prefetch_line(start.wrapping_add(line * CACHE_LINE_BYTES)));
    prefetch_line(start.wrapping_add(last));
}

/// Which part of a value to prefetch. The addresses of its contents are known only once the value itself is in the
/// cache.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Depth {
    Itself,
    Contents,
}

/// Yields `items`. Each item is prefetched two steps before it is yielded, and its contents one step before.
#[inline]
pub(crate) fn looking_ahead<T>(
    items: impl Iterator<Item = T>,
    prefetch: &impl Fn(&T, Depth),
) -> impl Iterator<Item = T> {
    let mut items = items.inspect(|item| prefetch(item, Depth::Itself)).fuse();
    let mut window = [items.next(), items.next()];
    std::iter::from_fn(move || {
        let next = std::mem::replace(&mut window[1], items.next());
        std::mem::replace(&mut window[0], next.inspect(|item| prefetch(item, Depth::Contents)))
    })
}
