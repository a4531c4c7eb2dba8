//! Floats as decimal text.

use super::Format;
use crate::Int;

/// Every finite float that is not zero lies between 10 to the power of minus and plus this.
const DECADES: i64 = 5_000;

impl Format {
    /// The shortest text that reads back as the same float, such as `1.0`, `-2.5e-7` or `inf`.
    pub fn show(self, a: &Int) -> String {
        match (self, a.to_u64()) {
            (Format::F32, Some(bits)) => format!("{:?}", f32::from_bits(bits as u32)),
            (Format::F64, Some(bits)) => format!("{:?}", f64::from_bits(bits)),
            _ => self.show_exactly(a),
        }
    }

    /// The float nearest to a decimal number, which may be infinite. Also reads `NaN` and `inf`.
    pub fn parse(self, text: &str) -> Option<Int> {
        let (negative, unsigned) = split_sign(text);
        let magnitude = match unsigned {
            "NaN" => return Some(self.nan()),
            "inf" => self.infinity(false),
            _ => {
                let (digits, power) = read_decimal(unsigned)?;
                self.nearest_to_decimal(&digits, power)
            }
        };
        Some(self.with_sign(negative, magnitude))
    }

    pub(super) fn show_exactly(self, a: &Int) -> String {
        let sign = if self.is_negative(a) { "-" } else { "" };
        match self.to_rational(&self.abs(a)) {
            None if self.is_nan(a) => "NaN".into(),
            None => format!("{sign}inf"),
            Some((numerator, _)) if numerator.is_zero() => format!("{sign}0.0"),
            Some(value) => {
                let (digits, power) = self.shortest_decimal(&self.abs(a), &value);
                format!("{sign}{}", write_decimal(&digits, power))
            }
        }
    }

    /// Tries the multiples on either side of the value, of ever finer powers of ten.
    fn shortest_decimal(self, a: &Int, (numerator, denominator): &(Int, Int)) -> (Int, i64) {
        let octave = i64::from(numerator.bit_length()) - i64::from(denominator.bit_length());
        let coarsest = ((octave + 1) as f64 * std::f64::consts::LOG10_2).floor() as i64;
        let reading_back = |power: i64| {
            let dividend = numerator * power_of_ten(-power);
            let divisor = denominator * power_of_ten(power);
            let below = &dividend / &divisor;
            if below.is_zero() {
                return None;
            }
            let mut neighbours = [below.clone(), below + 1];
            if (dividend % &divisor) * 2 >= divisor {
                neighbours.reverse();
            }
            let mut nearest_first = neighbours.into_iter();
            Some((nearest_first.find(|it| self.nearest_to_decimal(it, power) == *a)?, power))
        };
        (i64::MIN..=coarsest).rev().find_map(reading_back).expect("the exact digits read back")
    }

    /// The float nearest to `digits * 10^power`.
    fn nearest_to_decimal(self, digits: &Int, power: i64) -> Int {
        let power = power.clamp(-DECADES - i64::from(digits.bit_length()), DECADES);
        self.from_rational(&(digits * power_of_ten(power)), &power_of_ten(-power))
    }
}

/// 1 for a negative power, so that each side of a fraction can take its share.
fn power_of_ten(power: i64) -> Int {
    Int::from(10).pow(power.max(0) as u32)
}

pub fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// Reads text such as `12.5e-3` as digits and a power of ten.
pub fn read_decimal(text: &str) -> Option<(Int, i64)> {
    let read_digits = |digits: &str| {
        Int::parse(digits, 10).filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let (is_negative, exponent) = split_sign(exponent);
    let exponent = i64::from(read_digits(exponent)?.clamp_to(u32::MAX));
    let power = if is_negative { -exponent } else { exponent } - fraction.len() as i64;
    Some((read_digits(&format!("{whole}{fraction}"))?, power))
}

/// Writes `digits * 10^power`, with an exponent only if it is very large or small.
fn write_decimal(digits: &Int, power: i64) -> String {
    let digits = digits.to_string();
    let decade = power + digits.len() as i64 - 1;
    let digits = digits.trim_end_matches('0');
    match decade {
        -4..0 => format!("0.{}{digits}", "0".repeat((-decade - 1) as usize)),
        0..16 => {
            let point = decade as usize + 1;
            let padded = format!("{digits:0<0$}", point + 1);
            format!("{}.{}", &padded[..point], &padded[point..])
        }
        _ if digits.len() == 1 => format!("{digits}e{decade}"),
        _ => format!("{}.{}e{decade}", &digits[..1], &digits[1..]),
    }
}
