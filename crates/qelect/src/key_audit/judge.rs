//! With every dealer's coin known: who dealt, signed or escrowed wrongly.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use lattice_core::ring::{Ntt, Poly};
use lattice_wire::PartyId;
use rayon::prelude::*;

use crate::election::Progress;
use crate::election::decryption::{Attempt, Target, only_part};
use crate::election::mixer::Escrow;
use crate::election::record::{Closed, Heard};
use crate::keys::dealing::{DealingSum, Setting, UNPOISONED, secret_of};
use crate::params::{FLOOD, RINGS, is_within};
use crate::wire::Coin;
use crate::{Error, Fault, PublicKey, Store, Verdict};

pub(crate) fn judge(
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
    let signers = attempts.flat_map(|(attempt, _)| attempt.signers.iter().copied());
    let secret = Mutex::new(Poly::zero(&RINGS.narrow));
    let dealt = DealingSum::new(&Setting::of(key), coins, signers, |piece| {
        let term = secret_of(piece);
        *secret.lock().expect(UNPOISONED) += &term;
    });
    let wrong =
        dealt.commitments.iter().filter(|(dealer, made)| key.commitment(*dealer) != Some(made));
    let wrong = Vec::from_iter(wrong.map(|&(dealer, _)| (dealer, Fault::WrongDealing)));
    // Under a wrong dealing, honest shares look wrong too.
    if wrong.is_empty() {
        let open = OpenKey { secret: secret.into_inner().expect(UNPOISONED), dealt };
        for election in disputes {
            blamed.extend(open.judge(election, store)?);
        }
    }
    blamed.extend(wrong);
    Ok(blamed.into_iter().collect())
}

/// The joint secret, and the secrets of the signers that are under suspicion.
struct OpenKey {
    secret: Poly<Ntt>,
    dealt: DealingSum,
}

impl OpenKey {
    fn judge(
        &self,
        election: &Progress,
        store: &mut dyn Store,
    ) -> Result<Vec<(PartyId, Fault)>, Error> {
        let mut blamed = Vec::new();
        for (attempt, logged) in &election.decrypted {
            let Closed::Heard(heard) = &election.log[*logged] else { continue };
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
        let no_flood = vec![0; attempt.decryption().window().ring().degree()];
        let is_wrong = |&(party, ref message): &(PartyId, Vec<u8>)| {
            let pair_keys = self.dealt.pair_keys(party, &attempt.signers);
            let key_share = &self.dealt.key_shares[&party];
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
