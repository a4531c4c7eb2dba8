//! Decimal text and exact sums. The operations are tested with the hardware library.

use super::*;
use crate::interpret::{self, Options, Random, Value};

#[test]
fn text_is_as_short_and_as_near_as_the_hosts() {
    let mut random = Random::new(1);
    for format in [Format::F32, Format::F64] {
        for _ in 0..300 {
            let power_of_two = random.bits(format.exponent) << format.mantissa;
            let modest = format.from_rational(&random.bits(20), &Int::from(1_000));
            for a in [random.bits(format.width()), random.bits(4), power_of_two, modest] {
                assert_eq!(format.show_exactly(&a), format.show(&a));
            }
        }
    }
}

#[test]
fn text_reads_back() {
    let mut random = Random::new(2);
    for (exponent, mantissa) in [(2, 1), (4, 3), (5, 10), (2, 112), (15, 1), (15, 112)] {
        let format = Format { exponent, mantissa };
        for _ in 0..20 {
            let a = format.convert(&random.testing(&format.ty().range()), format);
            assert_eq!(format.parse(&format.show(&a)), Some(a), "{format}");
        }
    }
}

#[test]
fn text_is_read_as_the_host_reads_it() {
    let numbers = "0.1 -0 1e400 1e-400 2.4703282292062328e-324 9007199254740993 +.5 5. 1E+3 -inf";
    let extremes = "1e99999999999999999999 1e-99999999999999999999 0e99999999999";
    let malformed = ". - e5 1e 1_0 --1 1e+-1 1.-5 0x10 1.2.3 ";
    for text in [numbers, extremes, malformed].iter().flat_map(|list| list.split(' ')) {
        let expected = text.parse().ok().map(|value: f64| Int::from(value.to_bits()));
        assert_eq!(Format::F64.parse(text), expected, "{text}");
    }
}

#[test]
fn rationals_are_in_lowest_terms() {
    let rational = |value: f32| Format::F32.to_rational(&value.to_bits().into());
    assert_eq!(rational(-0.75), Some((Int::from(-3), Int::from(4))));
    assert_eq!(rational(48.0), Some((Int::from(48), Int::ONE)));
    assert_eq!(rational(-0.0), Some((Int::ZERO, Int::ONE)));
    assert_eq!(rational(f32::INFINITY), None);
}

#[test]
fn an_accum_rounds_as_the_exact_sum_does() {
    let mut random = Random::new(3);
    for format in [Format { exponent: 2, mantissa: 1 }, Format::F16, Format::F32, Format::F64] {
        let unit = Int::pow2(format.least_scale().unsigned_abs());
        let terms: Vec<Int> = (0..50).map(|_| random.within(&format.ty().range())).collect();
        let cancelling = terms.iter().map(|term| format.neg(term));
        let (mut accum, mut sum) = (Int::ZERO, Int::ZERO);
        for term in terms.iter().cloned().chain(cancelling) {
            let Some((numerator, denominator)) = format.to_rational(&term) else { continue };
            sum = sum + numerator * &unit / denominator;
            accum = format.accum_add(&accum, &term);
            assert_eq!(format.accum_round(&accum), format.from_rational(&sum, &unit), "{format}");
        }
    }
}

#[test]
fn an_accum_remembers_infinities() {
    let format = Format::F32;
    let sum = |terms: &[f32]| {
        let add = |accum, term: &f32| format.accum_add(&accum, &term.to_bits().into());
        format.show(&format.accum_round(&terms.iter().fold(Int::ZERO, add)))
    };
    assert_eq!(sum(&[f32::MAX, f32::MAX, 1.0, f32::MIN, f32::MIN]), "1.0");
    assert_eq!(sum(&[f32::MAX, f32::MAX]), "inf");
    assert_eq!(sum(&[f32::NEG_INFINITY, f32::MAX]), "-inf");
    assert_eq!(sum(&[f32::INFINITY, 1.0, f32::NEG_INFINITY]), "NaN");
    assert_eq!(sum(&[f32::NAN, 1.0]), "NaN");
    assert_eq!(sum(&[-0.0]), "0.0");
}

#[test]
fn a_native_operation_stands_in_for_the_body() {
    let text = "fn add(in a: u32, in b: u32) -> u32 @native(float_add(8, 23)) { return 0; }
        kernel twice(in a: u32) -> u32 { call sum: u32 = add(a, a) @site(0); return sum; }";
    let program = crate::text::parse(text).unwrap();
    assert!(program.to_string().contains("@native(float_add(8, 23))"));
    for (kernel, definition) in &program.kernels {
        let inputs = vec![Value::scalar(1.5_f32.to_bits()); definition.params.len()];
        let outputs = interpret::run(&program, kernel, &inputs, Options::STRICT).unwrap();
        assert_eq!(outputs.result, Some(3.0_f32.to_bits().into()));
    }
}
