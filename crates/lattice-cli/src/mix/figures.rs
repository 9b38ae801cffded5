//! Counts and chances as people read and type them.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;

/// A number and its noun, such as `1 ballot` or `3,238 ballots`.
pub(super) struct Counted(pub(super) u64, pub(super) &'static str);

impl Display for Counted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", HumanCount(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// An upper bound on a chance. It is only ever rounded up, and never reads as zero.
pub(super) struct AtMost(pub(super) f64);

impl Display for AtMost {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Keeps the last bit of a product from turning an exact 1% into 1.1%.
        let chance = self.0 * (1.0 - 1e-12);
        match chance {
            ..1e-9 => f.write_str("1 in a billion"),
            ..1e-3 => {
                let odds = chance.recip() as u64;
                let unit = 10_u64.pow(odds.ilog10() - 1);
                write!(f, "1 in {}", HumanCount(odds / unit * unit))
            }
            ..1e-2 => write!(f, "{}%", (chance * 1e4).ceil() / 100.0),
            _ => write!(f, "{}%", (chance * 1e3).ceil() / 10.0),
        }
    }
}

/// A chance as people type it.
pub(super) fn chance(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let chance = number.trim().parse::<f64>().ok().map(|number| number / whole);
    (chance.filter(|chance| (1e-300..1.0).contains(chance)))
        .ok_or("a chance is above 0 and below 1, such as 0.01, 1% or 1e-6")
}

#[cfg(test)]
mod tests {
    use super::AtMost;

    #[test]
    fn a_chance_is_rounded_up() {
        for (chance, shown) in [
            (1.0, "100%"),
            (0.99901, "100%"),
            (0.95201, "95.3%"),
            (0.07, "7%"),
            (0.01, "1%"),
            (0.00751, "0.76%"),
            (0.001, "1 in 1,000"),
            (1.0 / 25_999.0, "1 in 25,000"),
            (1e-6, "1 in 1,000,000"),
            (1e-10, "1 in a billion"),
            (0.0, "1 in a billion"),
        ] {
            assert_eq!(AtMost(chance).to_string(), shown);
        }
    }
}
