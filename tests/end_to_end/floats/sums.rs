//! Sums in an `accum` are exact, and take a term in each cycle.

use crate::support::Scratch;

#[track_caller]
fn passes(source: &str) {
    Scratch::new(source).kerf("test k.kerf --with builtin").succeeds();
}

#[test]
fn a_dot_product_of_1024_takes_under_1100_cycles() {
    passes(
        r#"kernel dot(a: f32[1024], b: f32[1024]) -> f32 {
            var sum: accum<f32> = 0;
            for i in 0..1024 { sum += a[i] * b[i]; }
            return sum as f32;
        }
        test "small terms survive between two huge ones" {
            var a: f32[1024] = 0.5;
            let b: f32[1024] = 3.0;
            a[0] = 1e30;
            a[1023] = -1e30;
            assert dot(a, b) == 1533.0;
            assert cycles() < 1100;
        }"#,
    );
}

#[test]
fn clearing_and_rounding_keep_pace_with_short_rows() {
    passes(
        r#"kernel row_sums(a: f64[64][4], out y: f64[64]) {
            for row in 0..64 {
                var sum: accum<f64> = 0;
                for column in 0..4 { sum -= a[row][column]; }
                y[row] = sum as f64;
            }
        }
        test "each row cancels down to its number" {
            var a: f64[64][4];
            for row in 0..64 { a[row] = [1e300, row as f64, -1e300, 0.25]; }
            var y: f64[64];
            row_sums(a, y);
            assert cycles() < 64 * 4 + 30;
            for row in 0..64 { assert y[row] == -(row as f64 + 0.25); }
        }"#,
    );
}
