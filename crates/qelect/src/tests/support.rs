use lattice_core::rand_core::SeedableRng;
use lattice_core::ring::{Coeff, Ntt, Poly};
use rand_chacha::ChaCha20Rng;

use crate::election::Progress;
use crate::election::decryption::Attempt;
use crate::election::mixer::Prepared;
use crate::election::token::Notice;
use crate::local::bus::{Bus, Sent};
use crate::local::{Group, Report};
use crate::{
    Committee, Election, Error, Fault, KeyAudit, MemoryStore, Outgoing, PartyId, Phase, SecretKey,
    Store, Verdict,
};

pub(super) fn rng(seed: u64) -> ChaCha20Rng {
    ChaCha20Rng::seed_from_u64(seed)
}

pub(super) fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

pub(super) fn committee(parties: u16, threshold: u16) -> Committee {
    Committee::new(parties).unwrap().with_threshold(threshold).unwrap()
}

pub(super) fn group(parties: u16, threshold: u16) -> Group {
    Group::generate(committee(parties, threshold), &mut rng(1)).unwrap()
}

pub(super) fn state_of(group: &Group) -> &crate::State {
    group.members[0].validator.state()
}

/// The key that no party holds.
pub(super) fn joint_secret(group: &Group) -> Poly<Ntt> {
    let shares =
        group.validators().map(|v| (v.party().index(), &v.key.holding.as_ref().unwrap().share));
    group.committee().key_points().interpolate(&Vec::from_iter(shares)).unwrap()
}

pub(super) fn set_message(sent: &mut Sent, sender: PartyId, message: Option<Vec<u8>>) {
    sent.iter_mut().find(|(party, _)| *party == sender).unwrap().1 = message.into();
}

pub(super) fn message_mut(sent: &mut Sent, sender: PartyId) -> &mut Vec<u8> {
    match sent.iter_mut().find(|(party, _)| *party == sender) {
        Some((_, Outgoing::Broadcast(message))) => message,
        _ => panic!("{sender} broadcasts nothing"),
    }
}

/// One step of an election before its messages are delivered, as a rushing adversary sees it.
pub(super) struct StepView<'a, 'b> {
    pub(super) phase: Phase,
    pub(super) election: &'a Progress,
    pub(super) sent: &'a mut Sent,
    bus: &'a Bus<'b, Election<'b>>,
}

impl<'a, 'b> StepView<'a, 'b> {
    pub(super) fn seat(&self, party: PartyId) -> &'a Election<'b> {
        &self.bus.seats.iter().find(|(seat, _)| seat.validator().party() == party).unwrap().0
    }

    pub(super) fn key(&self, party: PartyId) -> &'a SecretKey {
        &self.seat(party).validator().key
    }

    pub(super) fn send(&mut self, sender: PartyId, message: Option<Vec<u8>>) {
        set_message(self.sent, sender, message);
    }

    /// The parties in the order in which they mix and sign.
    pub(super) fn nth(&self, index: usize) -> PartyId {
        self.election.layout.order[index]
    }

    pub(super) fn coin(&self, mixer: PartyId) -> [u8; 32] {
        *self.key(mixer).mixing_coin(&self.election.key, self.election.layout.slot)
    }

    pub(super) fn prepared(&self, mixer: PartyId) -> Prepared {
        Prepared::new(&self.election.key, mixer, &self.coin(mixer))
    }

    pub(super) fn mix(&mut self, mixer: PartyId, prepared: &Prepared) {
        self.send(mixer, Some(prepared.message(&self.election.layout)));
    }

    pub(super) fn open(&mut self, mixer: PartyId, coin: [u8; 32]) {
        let notice = Notice { coin: Some(coin.into()), ticket: None };
        self.send(mixer, notice.seal(Notice::OPENING, &self.election.layout.id));
    }

    /// A copy of the messages of round 1.
    pub(super) fn round_one(&self) -> MemoryStore {
        let (step, mut copy) = (self.election.mixed().step, MemoryStore::new());
        for sender in self.bus.broadcasts.list(step) {
            copy.insert(step, sender, self.bus.broadcasts.get(step, sender).unwrap().to_vec());
        }
        copy
    }

    /// A signer's share of an attempt's first ciphertext, with chosen flooding.
    pub(super) fn share(&self, attempt: &Attempt, party: PartyId, flood: i128) -> Poly<Coeff> {
        let holding = self.key(party).holding.as_ref().unwrap();
        let store: &mut dyn Store = &mut self.round_one();
        let target = self.election.target_of(attempt, 0, store).unwrap();
        let committee = self.election.key.committee();
        let signer = attempt.signer(committee, party, &holding.share, &holding.pair_keys);
        attempt.share(&signer, 0, &target, &vec![flood; target.body.ring().degree()])
    }

    pub(super) fn sign_with_flood(&mut self, party: PartyId, flood: i128) {
        let attempt = self.election.attempt();
        self.send(party, Some(attempt.message(&[self.share(&attempt, party, flood)])));
    }
}

/// Holds a slot's election, and lets `meddle` change each step's messages.
pub(super) fn elect_slot(
    group: &mut Group,
    slot: u64,
    stakes: &[u64],
    mut meddle: impl FnMut(&mut StepView<'_, '_>),
) -> Result<Report, Error> {
    group.elect_watched(slot, stakes, |bus, sent| {
        let election = bus.seats[0].0.validator().state.election(slot).unwrap();
        meddle(&mut StepView { phase: bus.step().phase, election, sent, bus });
    })
}

/// The same for the next slot.
pub(super) fn elect(
    group: &mut Group,
    stakes: &[u64],
    meddle: impl FnMut(&mut StepView<'_, '_>),
) -> Report {
    let slot = group.validators().map(|v| v.state().next_slot()).max().unwrap();
    elect_slot(group, slot, stakes, meddle).unwrap()
}

pub(super) fn void(blamed: &[(PartyId, Fault)], needs_key_audit: bool) -> Verdict {
    Verdict::Void { blamed: blamed.to_vec(), needs_key_audit }
}

pub(super) fn is_retired(group: &Group) -> bool {
    let mut views = Vec::from_iter(group.validators().map(|v| v.state().is_retired()));
    views.dedup();
    assert_eq!(views.len(), 1, "the parties disagree");
    views[0]
}

/// The key audit among all parties but `absent`, who must agree on whom to blame.
pub(super) fn key_audit(
    group: &mut Group,
    absent: &[PartyId],
    watch: impl FnMut(&Bus<'_, KeyAudit>, &mut Sent),
) -> Result<Vec<(PartyId, Fault)>, Error> {
    let committee = *group.committee();
    let present = group.members.iter_mut().filter(|m| !absent.contains(&m.validator.party()));
    let seats = present.map(|member| Ok((member.validator.key_audit()?, &mut member.host)));
    let seats = seats.collect::<Result<_, Error>>()?;
    group.broadcasts.forget(crate::Step::KEY_AUDIT);
    let mut verdicts = Bus { seats, broadcasts: &mut group.broadcasts }.run(&committee, watch)?;
    verdicts.dedup();
    assert_eq!(verdicts.len(), 1, "the parties disagree");
    Ok(verdicts.remove(0))
}

/// Pearson's statistic for values that should be uniform on `[0, bound)`, over 16 bins.
///
/// With 15 degrees of freedom it passes 50 once in 80,000 times.
pub(super) fn chi_square(values: impl IntoIterator<Item = u128>, bound: u128) -> f64 {
    let mut counts = [0.0; 16];
    values.into_iter().for_each(|value| counts[(value * 16 / bound) as usize] += 1.0);
    let expected = counts.iter().sum::<f64>() / 16.0;
    assert!(expected >= 5.0, "too few values");
    counts.iter().map(|count| (count - expected).powi(2) / expected).sum()
}
