//! One election in the log. It gathers each step's transactions, and closes [`Progress`] with them.

use std::collections::BTreeMap;

use lattice_bft::{ChainId, Verifier};
use lattice_core::ring::Poly;
use lattice_net::Signature;
use lattice_wire::{DecodeError, PartyId};

use super::step::{Awaited, Kind, Now, Tries};
use crate::election::Progress;
use crate::election::layout::SlotLayout;
use crate::election::record::{Closed, MixSummary};
use crate::election::token::Notice;
use crate::keys::ticket::{Ticket, Tickets};
use crate::net::codec::{Decoder, Encoder, Field, fields};
use crate::net::terms::{Terms, witnesses};
use crate::params::{CELL_WIDTH, RINGS};
use crate::wire::{Digest, hash};
use crate::{Error, Phase, Record};

pub(in crate::net) const RECEIPT: &str = "qelect v2 receipt";

/// What the log knows of a mixer's large message.
#[derive(Clone)]
pub(in crate::net) struct Announcement {
    pub(in crate::net) digest: Digest,
    pub(in crate::net) sample: Ticket,
}

fields!(Announcement: digest, sample);

impl Announcement {
    /// What a validator signs once it has parsed all of the message, and has it on disk.
    pub(in crate::net) fn receipt(&self, election: &Digest, mixer: PartyId) -> Digest {
        hash(RECEIPT)
            .field(election)
            .party(mixer)
            .field(self.digest)
            .field(self.sample.digest())
            .digest()
    }
}

/// The contents of a `Mix`: an announcement, and its availability certificate.
pub(in crate::net) type CertifiedMix = (Announcement, BTreeMap<PartyId, Signature>);
/// The contents of a `Claim`: the payload, and the library's message.
pub(in crate::net) type Claim = (Option<Digest>, Box<[u8]>);

#[derive(Clone)]
pub(in crate::net) struct Election {
    pub(in crate::net) progress: Progress,
    beacon: Digest,
    /// None while its next step waits for the slot before.
    pub(super) tries: Option<Tries>,
    /// How many of the queue may mix.
    pub(in crate::net) active: u32,
    /// Those of the open Mix.
    announced: BTreeMap<PartyId, Announcement>,
    /// By mixer, who signed its receipts.
    pub(in crate::net) sources: BTreeMap<PartyId, Vec<PartyId>>,
    /// The messages of any later step that is open.
    heard: BTreeMap<PartyId, Box<[u8]>>,
    pub(in crate::net) payload: Option<Digest>,
    /// It ends void, and nobody is blamed.
    pub(super) is_dropped: bool,
}

/// What the end of a try cost.
#[derive(Default)]
pub(super) struct Cost {
    pub(super) missed: Vec<PartyId>,
    /// In decryptions of a token.
    pub(super) budget: u32,
}

impl Election {
    /// The queue is the key holders in the layout's order, with those who are `last` behind.
    pub(super) fn new(
        mut progress: Progress,
        beacon: Digest,
        last: impl Fn(PartyId) -> bool,
    ) -> Self {
        let key = &progress.key;
        progress.layout.order.sort_by_key(|&party| (!key.is_holder(party), last(party)));
        Self {
            active: key.committee().threshold().into(),
            progress,
            beacon,
            tries: None,
            announced: BTreeMap::new(),
            sources: BTreeMap::new(),
            heard: BTreeMap::new(),
            payload: None,
            is_dropped: false,
        }
    }

    pub(in crate::net) fn slot(&self) -> u64 {
        self.progress.layout.slot
    }

    pub(in crate::net) fn kind(&self) -> Kind {
        match self.progress.step().phase {
            Phase::Mix => Kind::Mix,
            Phase::Decrypt => Kind::Decrypt,
            Phase::Claim => Kind::Claim,
            Phase::Open => Kind::Open,
            _ => Kind::Recover,
        }
    }

    pub(in crate::net) fn is_active(&self, party: PartyId) -> bool {
        self.progress.layout.order.iter().take(self.active as usize).any(|&active| active == party)
    }

    pub(super) fn awaited(&self) -> Awaited {
        let Progress { key, layout, .. } = &self.progress;
        let is_silent = |party: &PartyId| !self.heard.contains_key(party);
        match self.kind() {
            Kind::Mix => {
                let needed =
                    usize::from(key.committee().threshold()).saturating_sub(self.announced.len());
                let active = layout.order.iter().copied().take(self.active as usize);
                Awaited::any(needed, active.filter(|party| !self.announced.contains_key(party)))
            }
            Kind::Claim if !self.heard.is_empty() => Awaited::all(std::iter::empty()),
            Kind::Claim => {
                Awaited::any(1, key.committee().members().filter(|j| layout.stakes[j.index()] > 0))
            }
            Kind::Open => Awaited::all(self.progress.mixed().mixers().filter(is_silent)),
            _ => Awaited::all(self.progress.attempt().signers.into_iter().filter(is_silent)),
        }
    }

    /// Checks a transaction of the open step.
    pub(super) fn verify(
        &self,
        author: PartyId,
        contents: &[u8],
        (terms, chain, verifier): (&Terms, ChainId, &Verifier),
    ) -> bool {
        match self.kind() {
            Kind::Mix => CertifiedMix::decode(contents).is_ok_and(|(announcement, receipts)| {
                let signed = announcement.receipt(&self.progress.layout.id, author);
                receipts.len() == witnesses(&terms.committee)
                    && receipts.contains_key(&author)
                    && receipts.iter().all(|(&signer, receipt)| {
                        terms.members.roster().member(signer).is_some_and(|signer| {
                            verifier.verifies(&signer.public, RECEIPT, chain, &signed, receipt)
                        })
                    })
            }),
            Kind::Claim => Claim::decode(contents).is_ok_and(|(_, message)| {
                matches!(self.progress.read_claim(author, &message), Ok((Some(_), _)))
            }),
            Kind::Open => Digest::decode(contents).is_ok(),
            _ => self.progress.attempt().parse(contents).is_ok(),
        }
    }

    pub(super) fn hear(&mut self, author: PartyId, contents: &[u8]) -> Option<()> {
        let message = match self.kind() {
            Kind::Mix => {
                let (announcement, receipts) = CertifiedMix::decode(contents).ok()?;
                self.sources.insert(author, receipts.into_keys().collect());
                self.announced.insert(author, announcement);
                return Some(());
            }
            Kind::Claim => {
                let (payload, message) = Claim::decode(contents).ok()?;
                self.payload = payload;
                message
            }
            Kind::Open => {
                let notice =
                    Notice { coin: Some(Digest::decode(contents).ok()?.into()), ticket: None };
                notice.seal(Notice::OPENING, &self.progress.layout.id)?.into()
            }
            _ => contents.into(),
        };
        self.heard.insert(author, message);
        Some(())
    }

    /// Closes the open try, if it is complete or has timed out.
    pub(super) fn close(&mut self, now: Now, is_counted: bool) -> Cost {
        let Some(has_expired) = self.tries.as_ref().map(|tries| tries.has_expired(now)) else {
            return Cost::default();
        };
        let (kind, Awaited { parties, needed }) = (self.kind(), self.awaited());
        if needed > 0 && !has_expired {
            return Cost::default();
        }
        // Not to claim is no failing, and to list the silent would name the leader.
        let missed = if needed == 0 || kind == Kind::Claim { Vec::new() } else { parties };
        let mut budget = 0;
        if kind != Kind::Mix {
            if matches!(kind, Kind::Decrypt | Kind::Recover) {
                let attempt = self.progress.attempt();
                let width = attempt.decryption().window().ring().degree();
                budget = (attempt.targets() * width / CELL_WIDTH) as u32;
            }
            let heard = std::mem::take(&mut self.heard).into_iter();
            let heard = heard.map(|(party, message)| (party, message.into())).collect();
            self.progress.close(Closed::Heard(heard)).expect("a step after Mix is open");
        } else if needed == 0 {
            self.close_mix();
        } else {
            self.active =
                (self.active + needed as u32).min(self.progress.key.holders().len() as u32);
        }
        let is_over = self.kind() != kind || self.progress.end.is_some();
        self.tries.take_if(|_| is_over);
        self.tries.iter_mut().for_each(|tries| tries.retry(now, is_counted));
        Cost { missed, budget }
    }

    /// The first `t` in the queue count, and are the first to sign.
    fn close_mix(&mut self) {
        let (announced, progress) = (std::mem::take(&mut self.announced), &mut self.progress);
        let counted = progress.layout.order.iter().filter_map(|j| announced.get_key_value(j));
        let counted =
            BTreeMap::from_iter(counted.take(progress.key.committee().threshold().into()));
        let mut samples = Poly::zero(&RINGS.ticket);
        counted.values().for_each(|announcement| samples += &announcement.sample.to_poly());
        self.sources.retain(|mixer, _| counted.contains_key(mixer));
        let summary = MixSummary {
            mixers: counted
                .iter()
                .map(|(&&mixer, announcement)| (mixer, announcement.digest))
                .collect(),
            ready: announced.keys().copied().collect(),
            sample_sum: Ticket::new(&samples),
            ciphertext: None,
        };
        progress.close(Closed::Mixed(summary.into())).expect("a threshold of holders has mixed");
    }
}

/// The library's part is stored as its record, and replayed.
impl Field for Election {
    fn put(&self, to: &mut Encoder) {
        (self.progress.record(), self.beacon).put(to);
        self.progress.layout.tickets.put(to);
        self.progress.layout.order.put(to);
        self.tries.put(to);
        self.active.put(to);
        self.announced.put(to);
        self.sources.put(to);
        self.heard.put(to);
        (self.payload, self.is_dropped).put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let (record, beacon): (Record, Digest) = from.take()?;
        let (tickets, order): (Tickets, Vec<PartyId>) = from.take()?;
        let mut members = order.clone();
        members.sort_unstable();
        let key = (from.key.clone())
            .filter(|key| key.committee().members().eq(members) && tickets.len() == order.len())
            .ok_or(DecodeError::invalid("an election does not fit its key"))?;
        let progress = SlotLayout::new(&key, record.slot, &beacon, &record.stakes, tickets)
            .and_then(|layout| Progress::new(key, SlotLayout { order, ..layout }).replay(&record));
        Ok(Self {
            progress: progress.map_err(Error::into_decode_error)?,
            beacon,
            tries: from.take()?,
            active: from.take()?,
            announced: from.take()?,
            sources: from.take()?,
            heard: from.take()?,
            payload: from.take()?,
            is_dropped: from.take()?,
        })
    }
}
