//! Counts and chances as people read and type them.

use std::fmt::{self, Display, Formatter};

use indicatif::{DecimalBytes, HumanCount};

/// A number and its noun, such as `1 ballot` or `3,238 ballots`.
pub(super) struct Counted(pub(super) u64, pub(super) &'static str);

impl Display for Counted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", HumanCount(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

impl Counted {
    /// With its verb, such as `1 ballot was` or, without a noun, `2 were`.
    pub(super) fn were(&self) -> String {
        let verb = if self.0 == 1 { "was" } else { "were" };
        match self.1 {
            "" => format!("{} {verb}", HumanCount(self.0)),
            _ => format!("{self} {verb}"),
        }
    }
}

/// A part of a whole, which reads as none or all only if it is.
pub(super) struct Share(pub(super) u64, pub(super) u64);

impl Display for Share {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let tenths = match *self {
            Self(0, _) => 0.0,
            Self(part, whole) if part >= whole => 1e3,
            Self(part, whole) => (1e3 * part as f64 / whole as f64).round().clamp(1.0, 999.0),
        };
        write!(f, "{:.1}%", tenths / 10.0)
    }
}

/// The least chance that is printed: one in a billion.
pub(super) const LEAST_CHANCE: f64 = 1e-9;

/// An upper bound on a chance. It is always a percentage, so that any two compare at a glance, is
/// only ever rounded up, and never reads as zero.
pub(crate) struct AtMost(pub(crate) f64);

impl Display for AtMost {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Keeps the last bit of a product from turning an exact 1% into 1.1%.
        let percent = 100.0 * self.0.max(LEAST_CHANCE) * (1.0 - 1e-12);
        // One decimal, or as many as give two digits.
        let scale = 10_f64.powi((1 - percent.log10().floor() as i32).max(1));
        write!(f, "{}%", (percent * scale).ceil() / scale)
    }
}

/// The chance that an election allows. It is whole millionths, and so is printed exactly.
pub(super) struct Risk(pub(super) f64);

impl Display for Risk {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1e6).round() / 1e4)
    }
}

/// Bytes that are needed, rounded up.
pub(super) struct Needed(pub(super) u64);

impl Display for Needed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // `DecimalBytes` rounds to the nearest hundredth of its unit.
        let unit = 1000_u64.pow(self.0.max(1).ilog(1000));
        let bytes = self.0.checked_next_multiple_of(unit.div_ceil(100));
        DecimalBytes(bytes.unwrap_or(u64::MAX)).fmt(f)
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
    use super::*;

    #[test]
    fn a_chance_is_rounded_up() {
        for (chance, shown) in [
            (1.0, "100%"),
            (0.99901, "100%"),
            (0.95201, "95.3%"),
            (0.07, "7%"),
            (0.01, "1%"),
            (0.00751, "0.76%"),
            (0.001, "0.1%"),
            (1.0 / 3276.0, "0.031%"),
            (1e-6, "0.0001%"),
            (1e-10, "0.0000001%"),
            (0.0, "0.0000001%"),
        ] {
            assert_eq!(AtMost(chance).to_string(), shown);
        }
        for chance in (0..20_000).map(|step| 0.999_f64.powi(step)) {
            let shown = AtMost(chance).to_string();
            let read = shown.strip_suffix('%').unwrap().parse::<f64>().unwrap() / 100.0;
            let is_close_above = (chance * (1.0 - 1e-11)..chance * 1.101).contains(&read);
            assert!(is_close_above && shown.len() <= 11, "{shown} for {chance}");
        }
    }

    #[test]
    fn the_risk_is_exact_and_bytes_are_rounded_up() {
        assert_eq!([0.001234, 1e-6].map(|risk| Risk(risk).to_string()), ["0.1234%", "0.0001%"]);
        let shown = [0, 999, 1001, 1_230_000, 1_230_001, 999_999].map(|it| Needed(it).to_string());
        assert_eq!(shown, ["0 B", "999 B", "1.01 kB", "1.23 MB", "1.24 MB", "1.00 MB"]);
    }

    #[test]
    fn a_share_is_none_or_all_only_if_it_is() {
        let shares = [(0, 0), (1, 44_000), (2, 3), (43_999, 44_000), (4, 4)];
        let shown = shares.map(|(part, whole)| Share(part, whole).to_string());
        assert_eq!(shown, ["0.0%", "0.1%", "66.7%", "99.9%", "100.0%"]);
    }
}
