//! The election audit, or retroactive detection: with the coins public, anybody replays round 1.

use lattice_core::declassify_bytes;
use lattice_wire::PartyId;
use rayon::prelude::*;

use super::mixer::{Blinding, Prepared};
use super::{End, Progress};
use crate::params::{CELL_WIDTH, CELLS, FLOOD, NOISE_BOUND, add_cells, is_within};
use crate::wire::hash;
use crate::{Fault, Leader, Verdict};

impl Progress {
    /// The mixer's secrets, if its message follows from this coin.
    pub(crate) fn replay_mixer(&self, mixer: PartyId, coin: &[u8; 32]) -> Option<Blinding> {
        let prepared = Prepared::new(&self.key, mixer, coin);
        let digest = declassify_bytes(prepared.digest(&self.layout));
        (self.mixed().message_digest(mixer) == Some(&digest)).then_some(prepared.blinding)
    }

    /// Ends the election, once every mixer's coin has been opened or recovered.
    pub(super) fn audit(&mut self) {
        let replay = |(&mixer, coin)| (mixer, self.replay_mixer(mixer, coin));
        let (mut blindings, mut blamed, mut failed_escrows) = (Vec::new(), Vec::new(), Vec::new());
        for (mixer, replayed) in self.coins.par_iter().map(replay).collect::<Vec<_>>() {
            match replayed {
                Some(blinding) => blindings.push(blinding),
                // The fault may be that of a signer of the escrow.
                None if self.unopened.binary_search(&mixer).is_ok() => failed_escrows.push(mixer),
                None => blamed.push((mixer, Fault::WrongCoin)),
            }
        }
        let verdict = if blindings.len() < self.coins.len() {
            Verdict::Void { blamed, needs_key_audit: !failed_escrows.is_empty() }
        } else if let Some(party) = self.winner(&blindings) {
            let claimed = self.claims.iter().any(|claim| claim.claimant == party);
            Verdict::Final(Leader { party, claimed })
        } else {
            Verdict::Void { blamed, needs_key_audit: true }
        };

        let mut beacon = hash("qelect v1 beacon");
        self.coins.iter().for_each(|(&mixer, coin)| _ = beacon.party(mixer).field(coin));
        self.end = Some(End { verdict, beacon: beacon.digest(), failed_escrows });
    }

    /// The owner of the cell that the rotors bring to the front, if the token is that cell.
    fn winner(&self, blindings: &[Blinding]) -> Option<PartyId> {
        let token = self.token.as_ref()?;
        let turn = blindings.iter().map(|b| usize::from(*b.turn)).sum::<usize>() % (2 * CELLS);
        let winner = self.layout.owners[turn % CELLS];
        let ticket = self.layout.ticket(winner)?;
        let cell = blindings.iter().map(|b| b.cell(ticket)).fold([0; CELL_WIDTH], add_cells);
        let expected = token.tagged(winner, cell);
        // A cell that has passed `X^N` has changed its sign.
        let noise = if turn < CELLS { expected - &token.value } else { expected + &token.value };
        let bound = i128::from(token.signers) * FLOOD + NOISE_BOUND;
        bool::from(is_within(&noise, bound)).then_some(winner)
    }
}
