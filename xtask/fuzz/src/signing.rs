//! GKS23 between two parties, of whom the second's message of one step is damaged.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use gks23::blame::{Disclosures, Progress, Testimonies};
use gks23::keygen::{Dkg, Start, TossHashes};
use gks23::sign::{Counts, Notary, Request, Round1, Round2};
use gks23::{
    Budget, Error, MemoryLedger, MessageDigest, Parameters, PartyId, Round, RunId, Setup, Step,
    local,
};
use lattice_store::{Ledger, Slot};

use crate::damage::Damage;
use crate::samples::{cheater, party, rng};

const RUN: RunId = RunId::from_bytes([1; 32]);

pub(crate) static PARTIES: LazyLock<Vec<local::Shareholder<Copyable>>> = LazyLock::new(|| {
    let ledger = |_| Ok(Copyable::default());
    local::keygen(parameters(), Setup::CommonString, ledger, &mut rng(4), &mut ()).unwrap()
});

/// Each run starts from the same ledger, which a real signer must never do.
#[derive(Clone, Default)]
pub(crate) struct Copyable(HashMap<Slot, Vec<u8>>);

impl Ledger for Copyable {
    fn load(&mut self, slot: &Slot) -> Result<Option<Vec<u8>>, lattice_store::Error> {
        Ok(self.0.get(slot).cloned())
    }

    fn compare_and_swap(
        &mut self,
        slot: &Slot,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, lattice_store::Error> {
        let is_current = self.0.get(slot).map(Vec::as_slice) == old;
        if is_current {
            self.0.insert(*slot, new.to_vec());
        }
        Ok(is_current)
    }
}

fn parameters() -> Parameters {
    Parameters::new(2, 2, Budget::Year).unwrap()
}

pub(crate) fn keygen(damage: Damage<'_>) {
    use Step::*;
    let steps =
        [TossHash, Toss, Commitment, Dealing, Opening, Complaints, Answers, Piece, Confirmation];
    blames_no_other(Link { damage, step: steps[damage.choice(steps.len())] }.keygen());
}

pub(crate) fn sign(damage: Damage<'_>) {
    counts(damage);
    let steps = [Step::Round1, Step::Round2, Step::Testimony, Step::Defence, Step::Disclosure];
    let link = Link { damage, step: steps[damage.choice(steps.len())] };
    blames_no_other(if link.step == Step::Disclosure { link.disclose() } else { link.sign() });
}

/// Damaged counts are dropped.
fn counts(damage: Damage<'_>) {
    let [mut ours, theirs] = [0, 1].map(|index| {
        let local::Shareholder { share, ledger } = &PARTIES[index];
        Counts::new(share, &mut ledger.clone()).unwrap().expect("`year` has counts")
    });
    let message = theirs.message_for(party(1)).unwrap();
    let damaged = damage.apply(&message);
    assert_eq!(ours.absorb(cheater(), &damaged).is_ok(), damaged == message);
}

fn blames_no_other(outcome: Result<(), Error>) {
    if let Err(error) = outcome {
        assert!(!error.culprits().contains(&party(1)), "{error}");
    }
}

/// A cheater signs what it has damaged, so here every signature holds.
struct Credulous;

impl Notary for Credulous {
    fn sign(&self, _: &[u8; 32]) -> Vec<u8> {
        Vec::new()
    }

    fn verifies(&self, _: PartyId, _: &[u8; 32], _: &[u8]) -> bool {
        true
    }
}

struct Link<'a> {
    damage: Damage<'a>,
    step: Step,
}

impl Link<'_> {
    fn carry(&self, step: Step, message: &[u8]) -> Vec<u8> {
        if step == self.step { self.damage.apply(message) } else { message.to_vec() }
    }

    fn exchange<R: Round, M: Into<Option<Vec<u8>>>>(
        &self,
        [ours, theirs]: [Result<(R, M), Error>; 2],
    ) -> Result<[R; 2], Error> {
        let (mut ours, sent) = ours?;
        // The cheater's own code does not know what was sent in its name, and may give up.
        let (mut theirs, reply) = theirs.map_err(|_| Error::Spoiled)?;
        if let Some(reply) = reply.into() {
            ours.absorb(cheater(), &self.carry(ours.step(), &reply))?;
        }
        if let Some(sent) = sent.into() {
            drop(theirs.absorb(party(1), &sent));
        }
        Ok([ours, theirs])
    }

    fn keygen(&self) -> Result<(), Error> {
        let dkg = Dkg::new(parameters(), Setup::CoinToss, &["a", "b"], RUN).unwrap();
        let start = |me: PartyId| -> Result<(TossHashes, Vec<u8>), Error> {
            match dkg.start(me, &mut rng(me.number() as u8))? {
                (Start::CoinToss(state), message) => Ok((state, message)),
                _ => unreachable!("the dkg tosses coins"),
            }
        };
        let states = self.exchange([party(1), cheater()].map(start))?;
        let states = self.exchange(states.map(|state| state.finish()))?;
        let states = self.exchange(states.map(|state| state.finish()))?;
        let [mut ours, mut theirs] = self.exchange(states.map(|state| state.finish()))?;
        let mut opening = self.carry(Step::Opening, &theirs.opening_for(party(1))?);
        if self.step == Step::Answers {
            // Only a complaint has an answer.
            *opening.last_mut().expect("it ends with a seed") ^= 1;
        }
        ours.absorb_opening(cheater(), &opening)?;
        drop(theirs.absorb_opening(party(1), &ours.opening_for(cheater())?));
        let states = self.exchange([ours, theirs].map(|state| state.finish()))?;
        let states = self.exchange(states.map(|state| state.finish()))?;
        let states = self.exchange(states.map(|state| state.finish()))?;
        self.exchange(states.map(|state| state.finish()?.confirm(&mut MemoryLedger::new())))
            .map(drop)
    }

    fn sign(&self) -> Result<(), Error> {
        let request = Request::new(
            PARTIES[0].share.group(),
            RUN,
            [party(1), cheater()],
            MessageDigest::of(b""),
        )?;
        let mut ledgers = PARTIES.iter().map(|party| party.ledger.clone()).collect::<Vec<_>>();
        let [ours, theirs] = self.exchange([0, 1].map(|index| {
            let (notary, rng) = (Arc::new(Credulous), &mut rng(index as u8));
            Ok(Round1::new(&PARTIES[index].share, &request, notary, &mut ledgers[index], rng)
                .unwrap())
        }))?;
        let started = [ours.finish(&mut ledgers[0]), theirs.finish(&mut ledgers[1])];
        if self.step > Step::Round2 {
            let [ours, _] = started;
            return self.blame(ours?);
        }
        let [ours, _] = self.exchange(started)?;
        ours.combine().map(drop)
    }

    fn disclose(&self) -> Result<(), Error> {
        let disputed =
            |index: usize| Disclosures::disputed(&PARTIES[index].share, [party(1), cheater()]);
        let [ours, _] = self.exchange([0, 1].map(disputed))?;
        Err(ours.finish())
    }

    /// The cheater spoils the run by repeating our response, and goes on to repeat all that we say.
    fn blame(&self, (mut state, response): (Round2, Vec<u8>)) -> Result<(), Error> {
        state.absorb(cheater(), &response)?;
        if self.step == Step::Testimony {
            drop(state.absorb_accusation(&self.damage.apply(&state.accusation())));
        }
        let (mut state, testimony) = Testimonies::new(state)?;
        state.absorb(cheater(), &self.carry(Step::Testimony, &testimony))?;
        let Progress::Continue((mut state, defence)) = state.finish()? else {
            panic!("a spoiled run gave a signature");
        };
        state.absorb(cheater(), &self.carry(Step::Defence, &defence))?;
        state.finish().map(drop)
    }
}
