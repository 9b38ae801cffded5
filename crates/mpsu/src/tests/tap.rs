//! A party's channels and randomness, through which a test watches it, weakens it or makes it cheat.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Mutex;

use lattice_core::rand_core::{TryCryptoRng, TryRng, utils};
use lattice_core::random_seed;
use lattice_core::sample::AesPrg;
use lattice_net::tokio::sync::Notify;
use lattice_net::{Bytes, Channel};

use super::*;
use crate::endpoint::{Duplex, Generator, Pending};
use crate::online::{Matches, Shard};

/// The purpose whose generator is broken, and the one byte that it then gives.
pub(super) type Weakness = (&'static str, u8);

/// Each step of the shuffle then swaps a row with itself.
pub(super) const IDENTITY_PERMUTATION: Weakness = ("permutation", 0xff);
pub(super) const ZERO_MASKS: Weakness = ("shuffle mask", 0);
pub(super) const ZERO_PEQT_SHARES: Weakness = ("peqt share", 0);
pub(super) const ZERO_MSS_ROT_MASKS: Weakness = ("mss-rot masks", 0);
#[cfg(feature = "pk")]
pub(super) const NO_RERANDOMISATION: Weakness = ("rerandomise", 0);

/// What becomes of the message with a given number.
#[derive(Clone, Copy)]
pub(super) enum Mishap {
    Rewrite(fn(&mut Vec<u8>)),
    /// The same, with what the party knows of its shard.
    Forge(fn(&Shard, &mut [u8])),
    /// The party stops there, and its links stay up for ten seconds.
    Stall,
    /// The party vanishes there, without a word.
    Die,
}

#[derive(Default)]
pub(super) struct Tap {
    /// Whether the test takes the party through its steps, and keeps what each gives.
    pub(super) is_stepped: bool,
    pub(super) weakness: Option<Weakness>,
    pub(super) label_bits: Option<usize>,
    pub(super) mishap: Option<(usize, Mishap)>,
    pub(super) view: Mutex<View>,
    pub(super) death: Notify,
}

#[derive(Default)]
pub(super) struct View {
    pub(super) sent: Vec<Seen>,
    pub(super) received: Vec<Seen>,
    /// The last seed for each purpose.
    seeds: BTreeMap<&'static str, [u8; 32]>,
    // The rest is known only of a stepped party.
    pub(super) salt: [u8; 32],
    pub(super) shard: Option<Arc<Shard>>,
    pub(super) matches: Matches,
    /// The masked rows that the party brings to the shuffle.
    pub(super) entered: Bytes,
    /// The rows as the leader first sees them.
    pub(super) opened: Vec<u8>,
}

pub(super) struct Seen {
    pub(super) channel: String,
    /// Whether a stepped party had placed its items by then.
    pub(super) is_online: bool,
    pub(super) peer: usize,
    pub(super) bytes: Bytes,
}

impl View {
    pub(super) fn shard(&self) -> &Shard {
        self.shard.as_ref().unwrap()
    }

    /// The generator that the party last got for this purpose, from its start.
    pub(super) fn replay(&self, purpose: &str) -> AesPrg {
        AesPrg::new(&self.seeds[purpose])
    }

    /// How any party would hash this item.
    pub(super) fn hash(&self, item: &[u8]) -> HashedItem {
        hashed(&online::derive(&self.salt, "items", &[]), item)
    }

    /// In `pk`, the kept and the erased ciphertexts that the party offered to an earlier one.
    pub(super) fn offered(&self, peer: usize) -> [Vec<u8>; 2] {
        // Two messages each way belong to the membership test.
        let [offer, masked_bits] = [&self.sent, &self.received].map(|all| {
            &all.iter().filter(|seen| seen.is_online && seen.peer == peer).nth(2).unwrap().bytes
        });
        let (ots, (first, gaps)) =
            (&self.shard().material.sending[&peer].rows, offer.split_at(offer.len() / 2));
        let (mut kept, gaps) = (xor(first, &ots.zeros), xor(gaps, &ots.gaps));
        xor_chosen_into(&mut kept, &xor(&self.matches[&peer], masked_bits), &gaps);
        let erased = xor(&kept, &gaps);
        [kept, erased]
    }
}

impl Tap {
    pub(super) fn stepped() -> Self {
        Self { is_stepped: true, ..Self::default() }
    }

    pub(super) fn endpoint(self: &Arc<Self>, party: &Party, network: Network) -> Endpoint {
        let (for_draws, tap, real) = (self.clone(), self.clone(), party.randomness.clone());
        let randomness = Arc::new(move |purpose| for_draws.rng(purpose, real(purpose)));
        let mut endpoint = Endpoint::new(network, randomness);
        endpoint.adapter = Box::new(move |channel, name| match name {
            "status" => Arc::new(channel),
            _ => Arc::new(Tapped { channel, name: name.to_owned(), tap: tap.clone() }),
        });
        endpoint
    }

    fn rng(&self, purpose: &'static str, mut real: Generator) -> Generator {
        let seed = random_seed(&mut real);
        lock(&self.view).seeds.insert(purpose, *seed);
        match self.weakness {
            Some((broken, byte)) if broken == purpose => Box::new(Constant(byte)),
            _ => Box::new(AesPrg::new(&seed)),
        }
    }
}

struct Tapped {
    channel: Channel,
    name: String,
    tap: Arc<Tap>,
}

impl Tapped {
    /// Gives the message's number.
    fn note(&self, bytes: &Bytes, list: fn(&mut View) -> &mut Vec<Seen>) -> usize {
        let (mut view, peer) = (lock(&self.tap.view), self.channel.peer().index());
        let (is_online, list) = (view.shard.is_some(), list(&mut view));
        list.push(Seen { channel: self.name.clone(), is_online, peer, bytes: bytes.clone() });
        list.len() - 1
    }
}

impl Duplex for Tapped {
    fn write(&self, message: Bytes) -> Pending<'_, ()> {
        let (number, mut bytes) = (self.note(&message, |view| &mut view.sent), message.to_vec());
        Box::pin(async move {
            match self.tap.mishap {
                Some((at, Mishap::Rewrite(rewrite))) if at == number => rewrite(&mut bytes),
                Some((at, Mishap::Forge(forge))) if at == number => {
                    forge(lock(&self.tap.view).shard(), &mut bytes)
                }
                Some((at, mishap @ (Mishap::Stall | Mishap::Die))) if at <= number => {
                    if matches!(mishap, Mishap::Stall) {
                        tokio::time::sleep(Duration::from_secs(10)).await;
                    }
                    self.tap.death.notify_one();
                    std::future::pending().await
                }
                _ => {}
            }
            self.channel.send_bytes(bytes).await
        })
    }

    fn read(&self, limit: usize) -> Pending<'_, Bytes> {
        let note = |bytes: &Bytes| _ = self.note(bytes, |view| &mut view.received);
        Box::pin(async move { self.channel.receive_bytes(limit).await.inspect(note) })
    }
}

pub(super) struct Constant(pub(super) u8);

impl TryRng for Constant {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(self.0);
        Ok(())
    }
}

impl TryCryptoRng for Constant {}
