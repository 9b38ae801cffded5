//! Each party on a thread of its own with a small stack, as a caller would drive it.

use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use gks23::blame::{Progress, Testimonies};
use gks23::keygen::{Dkg, Start};
use gks23::local::{self, Shareholder};
use gks23::sign::{Request, Round1};
use gks23::{
    Budget, Error, KeyShare, MemoryLedger, Message, Parameters, PartyId, Round, RunId, Setup,
};
use rand_core::Rng;

use crate::{digest, rng};

/// One slot for each party's latest message.
struct Mailboxes {
    slots: Vec<Mutex<Option<Vec<u8>>>>,
    barrier: Barrier,
    /// One party works at a time, so that the process stays small.
    turn: Mutex<()>,
}

impl Mailboxes {
    fn new(parties: u16) -> Arc<Self> {
        let slots = (0..parties).map(|_| Mutex::default()).collect();
        Arc::new(Self { slots, barrier: Barrier::new(parties.into()), turn: Mutex::default() })
    }

    /// Posts our message, and hands `take` a copy of every other.
    fn swap(&self, me: PartyId, message: Option<Vec<u8>>, mut take: impl FnMut(PartyId, Vec<u8>)) {
        *self.slots[me.index()].lock().unwrap() = message;
        self.barrier.wait();
        for sender in PartyId::all(self.slots.len() as u16).filter(|&sender| sender != me) {
            let _turn = self.turn.lock().unwrap();
            let message = self.slots[sender.index()].lock().unwrap().clone();
            message.into_iter().for_each(|message| take(sender, message));
        }
        self.barrier.wait();
    }

    fn round<R: Round>(
        &self,
        me: PartyId,
        (mut state, message): (R, impl Into<Option<Vec<u8>>>),
    ) -> R {
        self.swap(me, message.into(), |sender, message| {
            assert!(message.len() <= state.max_len());
            state.absorb(sender, &message).unwrap();
        });
        state
    }

    fn keygen(&self, dkg: Dkg, me: PartyId) -> Result<Shareholder<MemoryLedger>, Error> {
        let state = match dkg.start(me, &mut rng(me.number() as u8))? {
            (Start::CommonString(state), message) => self.round(me, (state, message)),
            (Start::CoinToss(state), message) => {
                let state = self.round(me, self.round(me, (state, message)).finish()?);
                self.round(me, state.finish()?)
            }
            _ => unreachable!("there are two set-ups"),
        };
        let mut state = self.round(me, state.finish()?);
        for holder in PartyId::all(dkg.parameters().parties()) {
            self.swap(me, Some(state.opening_for(holder)?.to_vec()), |dealer, opening| {
                if holder == me {
                    state.absorb_opening(dealer, &opening).unwrap();
                }
            });
        }
        let state = self.round(me, state.finish()?);
        let state = self.round(me, state.finish()?);
        let unconfirmed = self.round(me, state.finish()?).finish()?;
        let (stored, mut ledger) = (unconfirmed.share_bytes(), MemoryLedger::new());
        self.round(me, unconfirmed.confirm(&mut ledger)?).finish(&mut ledger)?;
        assert!(stored.len() <= KeyShare::max_len(dkg.parameters()).min(KeyShare::MAX_LEN));
        Ok(Shareholder { share: KeyShare::from_bytes(&stored).unwrap(), ledger })
    }
}

/// Runs `work` as each party, and gives each result with the most memory that the party held.
fn as_each<T: Send + 'static>(
    parameters: Parameters,
    work: fn(&Mailboxes, Dkg, PartyId) -> Result<T, Error>,
) -> Vec<(T, u64)> {
    let (n, mailboxes) = (parameters.parties(), Mailboxes::new(parameters.parties()));
    let names: Vec<_> = (0..n).map(u16::to_le_bytes).collect();
    let dkg = Dkg::new(parameters, Setup::CoinToss, &names, RunId::from_bytes([1; 32])).unwrap();
    let (sender, results) = std::sync::mpsc::channel();
    for me in PartyId::all(n) {
        let (mailboxes, sender) = (mailboxes.clone(), sender.clone());
        let party = move || {
            let mut result = None;
            let work = std::panic::AssertUnwindSafe(|| work(&mailboxes, dkg, me).unwrap());
            let used = allocation_counter::measure(|| result = std::panic::catch_unwind(work).ok());
            _ = sender.send(result.map(|result| (result, used.bytes_max)));
        };
        thread::Builder::new().stack_size(256 << 10).spawn(party).unwrap();
    }
    // The others would wait for a failed party for ever, so the first failure ends the test.
    results.iter().take(n.into()).map(|result| result.expect("a party failed")).collect()
}

#[test]
fn keygen_signing_and_blame_fit_a_small_stack() {
    let signatures = as_each(Parameters::new(2, 2, Budget::Max).unwrap(), |mailboxes, dkg, me| {
        let Shareholder { share, mut ledger } = mailboxes.keygen(dkg, me)?;
        let request =
            Request::new(share.group(), RunId::from_bytes([2; 32]), PartyId::all(2), digest())?;
        let notary = local::notaries(dkg.parameters(), &mut rng(1)).swap_remove(me.index());
        let state =
            mailboxes.round(me, Round1::new(&share, &request, notary, &mut ledger, &mut rng(2))?);

        // Both second messages are lost, and blame recovers them.
        let state = mailboxes.round(me, Testimonies::new(state.finish(&mut ledger)?.0)?);
        let Progress::Continue(next) = state.finish()? else { panic!("nobody has a signature") };
        let Progress::Signed { signature, .. } = mailboxes.round(me, next).finish()? else {
            panic!("nobody has cheated")
        };
        share.public_key().verify_digest(&digest(), &signature)?;
        Ok(signature.to_bytes())
    });
    assert_eq!(signatures[0].0, signatures[1].0);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn thirty_two_parties_make_a_key_in_512_mib_each_and_random_halves_sign() {
    let results = as_each(Parameters::new(16, 32, Budget::Max).unwrap(), Mailboxes::keygen);
    let (mut parties, memory): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let most = memory.into_iter().max().unwrap();
    println!("one party held at most {} MiB", most >> 20);
    assert!(most < 512 << 20);

    let (key, rng) = (parties[0].share.public_key().clone(), &mut rng(3));
    for _ in 0..3 {
        parties.sort_by_key(|party| party.share.party());
        parties.sort_by_cached_key(|_| rng.next_u64());
        let signature = local::sign(&mut parties[..16], digest(), rng, &mut ()).unwrap();
        key.verify_digest(&digest(), &signature).unwrap();
    }
}
