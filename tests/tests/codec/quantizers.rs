//! Each quantizer keeps to its stated error, for any parameters.

use std::f64::consts::{PI, TAU};

use netschema_layout::{FaultKind, bits_for};
use netschema_runtime::__private::{Bounds, Checked, Float, FloatType, Int, IntType, Layout, Leaf, Number, Settings};
use proptest::prelude::*;

fn float_type() -> impl Strategy<Value = FloatType> {
    prop_oneof![Just(FloatType::F32), Just(FloatType::F64)]
}

/// Ends that are often round and often zero, as people write them.
fn ends() -> impl Strategy<Value = (f64, f64)> {
    let end = || prop_oneof![Just(0.0), (-2000..2000).prop_map(f64::from), -1e4..1e4, -1.0..1.0];
    (end(), end()).prop_map(|(a, b): (f64, f64)| (a.min(b), a.max(b))).prop_filter("empty", |(a, b)| b - a > 0.01)
}

fn step() -> impl Strategy<Value = f64> {
    prop_oneof![proptest::sample::select(&[0.001, 0.01, 0.1, 0.125, 0.3, 1.0, 5.0]), 0.001..50.0]
}

fn ranged(min: Number, max: Number) -> Settings {
    Settings { range: Box::leak(Box::new([Bounds { min, max }])), ..Settings::NONE }
}

fn with_bits(bits: u32, settings: Settings) -> Settings {
    Settings { bits: Some(Number::Int(bits.into())), ..settings }
}

/// Checks the error at `value`, and that quantizing again changes nothing.
fn assert_near(float: &Float, value: f64, step: f64) {
    let quantized = float.quantize(value);
    assert_eq!(quantized.fault, None);
    assert!(quantized.code <= float.last());
    let kept = float.dequantize(quantized.code);
    let rounding = 2.0 * float.ty.epsilon() * (value.abs() + step) + 1e-11;
    assert!((kept - value).abs() <= step / 2.0 + rounding, "{value} became {kept}");
    assert_eq!(float.dequantize(float.quantize(kept).code), kept);
}

fn assert_ranged(float: &Float, (min, max): (f64, f64), step: f64, fractions: &[f64]) {
    let [min, max] = [min, max].map(|end| float.ty.round(end));
    for exact in [min, max, 0.0f64.clamp(min, max)] {
        assert_eq!(float.dequantize(float.quantize(exact).code), exact);
    }
    assert_eq!(float.dequantize(float.default), 0.0f64.clamp(min, max));
    let mut values: Vec<_> =
        fractions.iter().flat_map(|part| [min + part * (max - min), min + part * step, max - part * step]).collect();
    values.sort_by(f64::total_cmp);
    let values: Vec<_> = values.iter().map(|value| float.ty.round(value.clamp(min, max))).collect();
    values
        .iter()
        .for_each(|&value| assert_near(float, value, step + 2.0 * float.ty.epsilon() * (min.abs() + max.abs())));
    assert!(values.is_sorted_by_key(|&value| float.quantize(value).code));
    let (mut clamping, step) = (*float, float.step());
    clamping.clamp = true;
    for (beyond, code) in [(min - step, 0), (f64::NEG_INFINITY, 0), (max + step, float.last())] {
        assert_eq!(float.quantize(beyond).fault, Some(FaultKind::OutOfRange));
        assert_eq!((clamping.quantize(beyond).code, clamping.quantize(beyond).fault), (code, None));
    }
    for (near, code) in [(min - step / 4.0, 0), (max + step / 4.0, float.last())] {
        assert_eq!((float.quantize(near).code, float.quantize(near).fault), (code, None));
    }
    assert_eq!(float.quantize(f64::NAN).fault, Some(FaultKind::NotANumber));
}

fn fractions() -> impl Strategy<Value = Vec<f64>> {
    proptest::collection::vec(0.0..1.0, 16)
}

/// Unit vectors, many of them on an axis, on a plane or with components of equal size.
fn unit(len: usize) -> impl Strategy<Value = [f64; 4]> {
    let component = prop_oneof![4 => -1.0..1.0, 1 => Just(0.0), 1 => Just(0.5), 1 => Just(-0.5), 1 => 0.49..0.51];
    proptest::array::uniform4(component).prop_filter_map("too short", move |mut vector| {
        vector[len..].fill(0.0);
        let length = distance(vector, [0.0; 4]);
        (length > 1e-3).then(|| vector.map(|component| component / length))
    })
}

fn distance(a: [f64; 4], b: [f64; 4]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn floats(len: usize, settings: &Settings) -> Leaf {
    const COMPONENT: Checked = Layout::float(FloatType::F64, &Settings::NONE);
    match Layout::array(&COMPONENT, len as u64, Some(FloatType::F64), settings) {
        Ok(Layout::Leaf(leaf)) => leaf,
        other => panic!("{other:?}"),
    }
}

fn assert_in_bounds(leaf: &Leaf, codes: [u32; 4]) {
    assert!(leaf.code_ranges().zip(codes).all(|(range, code)| u64::from(code) <= range.max));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_range_with_a_step(ty in float_type(), (min, max) in ends(), step in step(), fractions in fractions()) {
        let settings = Settings { step: Some(Number::Float(step)), ..ranged(Number::Float(min), Number::Float(max)) };
        assert_ranged(&Float::new(ty, &settings).unwrap(), (min, max), step, &fractions);
    }

    #[test]
    fn a_range_with_bits(ty in float_type(), (min, max) in ends(), bits in 2..=32u32, fractions in fractions()) {
        let float = Float::new(ty, &with_bits(bits, ranged(Number::Float(min), Number::Float(max)))).unwrap();
        prop_assert_eq!(bits_for(float.last()), bits);
        // Keeping zero exact costs at most one of the steps.
        prop_assert!(float.step() <= (max - min) / ((1u64 << bits) - 2) as f64 * 1.001);
        assert_ranged(&float, (min, max), float.step(), &fractions);
    }

    #[test]
    fn a_step_alone(ty in float_type(), step in step(), near in -1e9..1e9, any in proptest::num::f32::NORMAL) {
        let float = Float::new(ty, &Settings { step: Some(Number::Float(step)), ..Settings::NONE }).unwrap();
        let mut values = [near, near / 1e3, near / 1e6, any.into(), f32::MAX.into(), f32::MIN.into(), 0.0].map(|value| ty.round(value));
        values.sort_by(f64::total_cmp);
        values.iter().for_each(|&value| assert_near(&float, value, step));
        prop_assert!(values.is_sorted_by_key(|&value| float.quantize(value).code));
        prop_assert!(float.dequantize(0).is_finite() && float.dequantize(float.last()).is_finite());
        prop_assert!(ty == FloatType::F64 || float.last() <= u32::MAX.into(), "an `f32` is one lane");
    }

    #[test]
    fn an_exact_float_keeps_its_bits_and_its_order(a: f32, b: f32) {
        let float = Float::new(FloatType::F32, &Settings::NONE).unwrap();
        let code = |value: f32| float.quantize(value.into()).code;
        for value in [a, -0.0, f32::INFINITY, f32::NEG_INFINITY] {
            prop_assert_eq!((float.dequantize(code(value)) as f32).to_bits(), value.to_bits());
            prop_assert_eq!(code(value).cmp(&code(b)), value.total_cmp(&b));
        }
    }

    #[test]
    fn an_angle(ty in float_type(), bits in 1..=32u32, radians in -100.0..100.0) {
        let float = Float::new(ty, &with_bits(bits, Settings { angle: true, ..Settings::NONE })).unwrap();
        let kept = float.dequantize(float.quantize(radians).code);
        let error = (kept - radians + PI).rem_euclid(TAU) - PI;
        prop_assert!(error.abs() <= PI / (1u64 << bits) as f64 + TAU * ty.epsilon() + 1e-13);
        prop_assert!(float.quantize(radians * 1e30).code <= float.last());
    }

    #[test]
    fn an_integer(a: i64, b: i64, value: i64) {
        let (min, max) = (i128::from(a.min(b)), i128::from(a.max(b)));
        let int = Int::new(IntType::I64, &ranged(Number::Int(min), Number::Int(max))).unwrap();
        let (value, quantized) = (i128::from(value), int.quantize(value.into()));
        prop_assert_eq!(int.dequantize(quantized.code), value.clamp(min, max));
        prop_assert_eq!(quantized.fault.is_none(), (min..=max).contains(&value));
    }

    #[test]
    fn a_direction((len, vector) in (2..=4usize).prop_flat_map(|len| (Just(len), unit(len))), bits in 2..=32u32) {
        let leaf = floats(len, &with_bits(bits, Settings { unit: true, ..Settings::NONE }));
        let Leaf::Direction(direction) = leaf else { panic!("{leaf:?}") };
        let through = |vector| direction.dequantize(direction.quantize(vector).code);
        assert_in_bounds(&leaf, direction.quantize(vector).code);
        prop_assert!(distance(through(vector), vector) <= leaf.max_error());
        prop_assert!((distance(through(vector), [0.0; 4]) - 1.0).abs() < 1e-12);
        prop_assert!(distance(through(through(vector)), through(vector)) < 1e-12);
        for (axis, sign) in (0..len).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
            let axis = std::array::from_fn(|index| if index == axis { sign } else { 0.0 });
            prop_assert_eq!(through(axis), axis);
        }
    }

    #[test]
    fn a_rotation(xyzw in unit(4), bits in 3..=32u32) {
        let leaf = floats(4, &with_bits(bits, Settings { quat: true, ..Settings::NONE }));
        let Leaf::Rotation(rotation) = leaf else { panic!("{leaf:?}") };
        let through = |xyzw| rotation.dequantize(rotation.quantize(xyzw).code);
        let apart = |a, b: [f64; 4]| distance(a, b).min(distance(a, b.map(|component| -component)));
        assert_in_bounds(&leaf, rotation.quantize(xyzw).code);
        prop_assert!(apart(through(xyzw), xyzw) <= leaf.max_error());
        prop_assert!(apart(through(through(xyzw)), through(xyzw)) < 1e-12);
        prop_assert_eq!(through([0.0, 0.0, 0.0, 1.0]), [0.0, 0.0, 0.0, 1.0]);
    }
}
