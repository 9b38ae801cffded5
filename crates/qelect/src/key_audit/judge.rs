//! With every dealer's coin known: who dealt, signed or escrowed wrongly.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use lattice_core::ring::{Ntt, Poly};
use lattice_wire::PartyId;
use rayon::prelude::*;

use crate::decryption::{Attempt, Target, only_part};
use crate::election::Progress;
use crate::election::record::{Closed, Heard};
use crate::hash::Coin;
use crate::keygen::dealing::{Dealing, Setting, pair_key, secret_of};
use crate::mixer::Escrow;
use crate::params::{FLOOD, RINGS, is_within};
use crate::{Error, Fault, PublicKey, Store, Verdict};

pub(super) fn judge(
    key: &PublicKey,
    coins: &BTreeMap<PartyId, Coin>,
    disputes: &[Progress],
    store: &mut dyn Store,
) -> Result<Vec<(PartyId, Fault)>, Error> {
    let mut blamed = BTreeSet::new();
    for end in disputes.iter().filter_map(|election| election.end.as_ref()) {
        if let Verdict::Void { blamed: earlier, .. } = &end.verdict {
            blamed.extend(earlier);
        }
    }
    let attempts = disputes.iter().flat_map(|election| &election.decrypted);
    let signers = attempts.flat_map(|(attempt, _)| attempt.signers.iter().copied()).collect();
    match OpenKey::replay(key, coins, &signers) {
        // Under a wrong dealing, honest shares look wrong too.
        Err(dealers) => blamed.extend(dealers.into_iter().map(|d| (d, Fault::WrongDealing))),
        Ok(open) => {
            for election in disputes {
                blamed.extend(open.judge(election, store)?);
            }
        }
    }
    Ok(blamed.into_iter().collect())
}

/// The joint secret, and the secrets of the signers that are under suspicion.
struct OpenKey {
    secret: Poly<Ntt>,
    signers: BTreeMap<PartyId, OpenSigner>,
}

struct OpenSigner {
    key_share: Poly<Ntt>,
    /// By the party that it was dealt to.
    pair_halves: Vec<Coin>,
}

impl OpenKey {
    /// The error lists the dealers whose commitments do not follow from their coins.
    fn replay(
        key: &PublicKey,
        coins: &BTreeMap<PartyId, Coin>,
        signers: &BTreeSet<PartyId>,
    ) -> Result<Self, Vec<PartyId>> {
        let scheme = key.wide().scheme().clone();
        let setting = Setting { committee: *key.committee(), key_id: *key.id(), scheme };
        let zero = || Poly::zero(&RINGS.narrow);
        let blank = |&party| (party, OpenSigner { key_share: zero(), pair_halves: Vec::new() });
        let open =
            Mutex::new(Self { secret: zero(), signers: signers.iter().map(blank).collect() });
        let wrong = coins.par_iter().filter_map(|(&dealer, coin)| {
            let dealing = Dealing::new(&setting, dealer, coin);
            if key.commitment(dealer) != Some(&dealing.commitment) {
                return Some(dealer);
            }
            open.lock().expect("no other thread has panicked").add(dealer, &dealing);
            None
        });
        match wrong.collect::<Vec<_>>() {
            wrong if wrong.is_empty() => Ok(open.into_inner().expect("no thread has panicked")),
            wrong => Err(wrong),
        }
    }

    fn add(&mut self, dealer: PartyId, dealing: &Dealing) {
        self.secret += &secret_of(&dealing.key_piece);
        for (party, signer) in &mut self.signers {
            signer.key_share += &dealing.dealt[party.index()].key_share;
        }
        if let Some(signer) = self.signers.get_mut(&dealer) {
            signer.pair_halves = dealing.dealt.iter().map(|d| d.pair_half.clone()).collect();
        }
    }

    fn judge(
        &self,
        election: &Progress,
        store: &mut dyn Store,
    ) -> Result<Vec<(PartyId, Fault)>, Error> {
        let mut blamed = Vec::new();
        for (attempt, place) in &election.decrypted {
            let Closed::Heard(heard) = &election.log[*place] else { continue };
            let targets = (0..attempt.targets()).map(|k| election.target_of(attempt, k, store));
            let targets = targets.collect::<Result<Vec<_>, _>>()?;
            let signers = self.wrong_signers(election, attempt, heard, &targets);
            blamed.extend(signers.into_iter().map(|signer| (signer, Fault::WrongShare)));
        }
        for &mixer in election.end.iter().flat_map(|end| &end.failed_escrows) {
            let Target { body, mask } = election.escrow_target(store, mixer)?;
            let product = RINGS.escrow.window().cut(&(mask * &self.secret).into_coeff());
            let coin = Escrow::decode(&(body - &only_part(product)));
            if election.replay_mixer(mixer, &coin).is_none() {
                blamed.push((mixer, Fault::WrongEscrow));
            }
        }
        Ok(blamed)
    }

    /// Those whose shares are further from the unflooded ones than flooding explains.
    fn wrong_signers(
        &self,
        election: &Progress,
        attempt: &Attempt,
        heard: &Heard,
        targets: &[Target],
    ) -> Vec<PartyId> {
        let half =
            |from: PartyId, to: PartyId| (from, &self.signers[&from].pair_halves[to.index()]);
        let no_flood = vec![0; attempt.decryption().window().ring().degree()];
        let is_wrong = |&(party, ref message): &(PartyId, Vec<u8>)| {
            let paired = |&peer| (peer, pair_key(half(party, peer), half(peer, party)));
            let pair_keys = Vec::from_iter(attempt.signers.iter().map(paired));
            let key_share = &self.signers[&party].key_share;
            let signer = attempt.signer(election.key.committee(), party, key_share, &pair_keys);
            let sent = attempt.parse(message).expect("the log keeps only shares that parse");
            sent.into_iter().zip(targets).enumerate().any(|(index, (sent, target))| {
                let flood = sent - &attempt.share(&signer, index, target, &no_flood);
                !bool::from(is_within(&flood, FLOOD))
            })
        };
        heard.par_iter().filter(|entry| is_wrong(entry)).map(|(party, _)| *party).collect()
    }
}
