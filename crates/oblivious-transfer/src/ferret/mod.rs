//! Ferret (ePrint 2020/924): silent COT and VOLE from LPN with regular noise.
//!
//! A round spends one secret correlation for each dimension of a sparse public code, and one GGM
//! tree for each unit of noise. An output is a leaf plus the secrets that its row of the code
//! selects. A round's last outputs become the next round's secrets and serve nothing else.

pub(crate) mod cot;
mod ggm;
mod lpn;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod vole;

/// An LPN parameter set. It has `trees << depth` samples.
struct Lpn {
    dimension: usize,
    trees: usize,
    depth: usize,
}

/// How the groups of four trees of each round are shared between callers and the next round.
struct Schedule {
    served_in_first: usize,
    served: usize,
    reserved: usize,
}

impl Schedule {
    fn served_in(&self, round: u64) -> usize {
        if round == 0 { self.served_in_first } else { self.served }
    }

    /// The groups made in all by the time that `served` have gone to callers. A round's reserve
    /// is made only when the next round is needed.
    fn made(&self, served: u64) -> u64 {
        let later_rounds =
            served.saturating_sub(self.served_in_first as u64).div_ceil(self.served as u64);
        served + later_rounds * self.reserved as u64
    }
}
