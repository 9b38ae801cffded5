//! What a run sends and holds.

use oblivious_transfer::passive::{OFFER_LEN, REVERSAL_COTS, answer_len, reversal_len};

use super::{Demand, Plan};
use crate::Variant;
use crate::params::WINDOW;
use crate::primitives::peqt;

impl Plan {
    /// The bytes that the offline phase sends on all links together.
    pub fn offline_bytes(&self) -> u64 {
        let direction = |(sender, chooser): (usize, usize)| {
            let Demand { tests, switches, .. } = self.demand(sender, chooser);
            let (mode, (cots, voles)) = (self.mode(sender, chooser), self.draw(sender, chooser));
            let (setup, first_cots) = match sender < chooser {
                true => (OFFER_LEN + answer_len(mode), REVERSAL_COTS as u64),
                false => (reversal_len(mode), 0),
            };
            let per_shard = peqt::corrections_len(tests, self.label_bits)
                + switches.div_ceil(8)
                + switches * self.row_len();
            let extension = mode.traffic(first_cots + self.total(cots), self.total(voles));
            setup as u64 + extension + self.total(per_shard)
        };
        self.directions().map(direction).sum()
    }

    /// The bytes that the online phase sends on all links together, without the handshake and
    /// without the union's way to everyone.
    pub fn online_bytes(&self) -> u64 {
        let (parties, row_len, row_ot_len) = (self.parties(), self.row_len(), self.row_ot_len());
        let direction = |(sender, chooser): (usize, usize)| {
            let Demand { tests, bit_ots, row_ots, .. } = self.demand(sender, chooser);
            let store = if tests > 0 { self.cells(sender) * self.label_bits } else { 0 };
            let member = store.div_ceil(8)
                + tests * self.vole_bits(chooser) / 8
                + peqt::query_len(tests, self.label_bits)
                + peqt::reply_len(tests, self.label_bits);
            let rows_per_ot = match self.variant() {
                Variant::SkPaper => 1,
                Variant::Sk => 2,
                Variant::Pk => 3,
            };
            member + 2 * bit_ots / 8 + row_ots / 8 + row_ots * rows_per_ot * row_ot_len
        };
        let mixing = match self.variant() {
            Variant::SkPaper => (3 * parties - 3) * self.rows_from(0) * row_len,
            Variant::Sk | Variant::Pk => {
                (1..parties).map(|party| self.rows_from(party) * row_ot_len).sum()
            }
        };
        self.total(self.directions().map(direction).sum::<usize>() + mixing)
    }

    /// About how many bytes a party's prepared batch takes on disk.
    ///
    /// # Panics
    /// If there is no party at that position.
    pub fn stored_bytes(&self, position: usize) -> u64 {
        self.total(self.material_len(position))
    }

    pub(crate) fn material_len(&self, me: usize) -> usize {
        let direction = |(sender, chooser): (usize, usize)| {
            let Demand { tests, bit_ots, row_ots, .. } = self.demand(sender, chooser);
            let (bits, rows) = (2 * bit_ots / 8, row_ots * self.row_ot_len());
            let sum = |lens: &[usize]| lens.iter().sum::<usize>();
            if sender == me {
                16 * tests + sum(&peqt::Sender::lens(tests, self.label_bits)) + bits + 2 * rows
            } else if chooser == me {
                let peqt = sum(&peqt::Receiver::lens(tests, self.label_bits));
                32 * tests + peqt + bits + rows + row_ots / 8
            } else {
                0
            }
        };
        let shuffle = self.shuffle_lens(me);
        self.directions().map(direction).sum::<usize>() + shuffle.iter().sum::<usize>()
    }

    /// The stored bytes of a party's permutation, entry masks, correction and exit mask.
    pub(crate) fn shuffle_lens(&self, me: usize) -> [usize; 4] {
        let (permuted, all, row_len) = (self.permuted_rows(me), self.rows_from(0), self.row_len());
        let (entering, leaving) = match self.variant() {
            Variant::Sk => (self.rows_from(me + 1), if me == 0 { all } else { 0 }),
            Variant::SkPaper => (all, all),
            Variant::Pk => (0, 0),
        };
        [4 * permuted, entering * row_len, permuted * row_len, leaving * row_len]
    }

    /// About how much memory a shard in flight takes at one party.
    pub(crate) fn shard_memory(&self, me: usize, with_offline: bool) -> usize {
        let own = self.directions().filter(|&(sender, chooser)| sender == me || chooser == me);
        let offline = |(sender, chooser): (usize, usize)| {
            let in_transit = self.demand(sender, chooser).switches * self.row_len();
            let cots = self.draw(sender, chooser).0;
            // A silent batch holds its share of a round's table, and any other 16 bytes a COT.
            let is_silent = self.mode(sender, chooser) == oblivious_transfer::Mode::Silent;
            in_transit.min(WINDOW) + if is_silent { cots } else { 16 * cots }
        };
        let offline = if with_offline { own.map(offline).sum() } else { 0 };
        offline + self.material_len(me) * 3 / 2 + 2 * self.rows_from(0) * self.row_ot_len()
    }

    fn directions(&self) -> impl Iterator<Item = (usize, usize)> {
        let parties = self.parties();
        let all = (0..parties).flat_map(move |sender| (0..parties).map(move |to| (sender, to)));
        all.filter(|(sender, chooser)| sender != chooser)
    }

    fn total(&self, per_shard: usize) -> u64 {
        self.shards as u64 * per_shard as u64
    }
}
