//! The shapes of views and of objects.

/// A box or a sphere around a position: how far a client sees, or how large an object is.
///
/// A negative size or a NaN counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    // The shape is everything within `radius` of a box. The Minkowski sum of two such shapes is another, so one test
    // serves every pair of boxes and spheres.
    pub(crate) half_size: [f32; 3],
    pub(crate) radius: f32,
}

impl Region {
    /// No size at all, which is what objects have by default.
    pub const POINT: Self = Self { half_size: [0.0; 3], radius: 0.0 };

    /// A sphere, or in two dimensions a circle.
    pub fn sphere(radius: f32) -> Self {
        Self { radius: radius.max(0.0), ..Self::POINT }
    }

    /// A box along the axes that reaches `half_size` each way, or in two dimensions a rectangle.
    pub fn cuboid(half_size: [f32; 3]) -> Self {
        Self { half_size: half_size.map(|half| half.max(0.0)), ..Self::POINT }
    }

    /// The region in which the centre of `other` must be for `other` to touch this region.
    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        let half_size = per_axis(|axis| self.half_size[axis] + other.half_size[axis]);
        Self { half_size, radius: self.radius + other.radius }
    }

    /// The square of the distance from this region's box to a point at `offset` from its centre.
    #[inline(always)]
    pub(super) fn gap_squared(&self, offset: [f32; 3]) -> f32 {
        let gap = |axis: usize| {
            let gap = offset[axis].abs() - self.half_size[axis];
            // Compiles to one instruction, which `f32::max` does not.
            let gap = if gap > 0.0 { gap } else { 0.0 };
            gap * gap
        };
        gap(0) + gap(1) + gap(2)
    }

    #[inline]
    pub(super) fn contains(&self, offset: [f32; 3]) -> bool {
        self.gap_squared(offset) <= self.radius * self.radius
    }

    /// How far it reaches along each axis.
    pub(super) fn reach(&self) -> [f32; 3] {
        self.half_size.map(|half| half + self.radius)
    }
}

/// An array with a value for each axis. Unlike `array::from_fn`, this is always inlined, which is worth a tenth of a
/// large world's tick.
#[inline(always)]
pub(super) fn per_axis(value: impl Fn(usize) -> f32) -> [f32; 3] {
    [value(0), value(1), value(2)]
}
