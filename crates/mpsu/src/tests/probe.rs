//! Records all that a party sees and holds, and can leave out one of its protections.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lattice_net::Bytes;
use lattice_net::tokio::sync::Notify;

use crate::Plan;
use crate::bits::bit;
use crate::online::Shard;
use crate::secret::Secret;
use crate::session::{Stage, lock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Weakness {
    IdentityPermutation,
    ZeroMasks,
    /// A holder's share of each membership test is zero.
    BareOutcomes,
    /// In `sk-paper`, the party adds no mask to the rows that match.
    NoDrowning,
    #[cfg(feature = "pk")]
    NoRerandomisation,
}

/// What becomes of the message with a given number.
#[derive(Clone, Copy)]
pub(crate) enum Mishap {
    Rewrite(fn(&mut Vec<u8>)),
    /// The same, with what the party knows of its shard.
    Forge(fn(&Shard, &mut [u8])),
    /// The party stops there, and its links stay up for ten seconds.
    Stall,
    /// The party vanishes there, without a word.
    Die,
}

#[derive(Default)]
pub(crate) struct Probe {
    pub(crate) weakness: Option<Weakness>,
    pub(crate) label_bits: Option<usize>,
    pub(crate) mishap: Option<(usize, Mishap)>,
    pub(crate) view: Mutex<View>,
    pub(crate) death: Notify,
}

#[derive(Default)]
pub(crate) struct View {
    pub(crate) sent: usize,
    pub(crate) received: Vec<Received>,
    /// The party's last shard, with its material, and its shares of the membership tests.
    pub(crate) shard: Option<Arc<Shard>>,
    pub(crate) matches: BTreeMap<usize, Secret>,
    pub(crate) order: Vec<u32>,
    /// For each holder and block, the masks that the party adds to the rows that match.
    pub(crate) drowning: BTreeMap<(usize, usize), Vec<u8>>,
    /// The masked rows that the party gathers before the shuffle.
    pub(crate) entered: Vec<u8>,
    /// For each peer, the kept and the erased ciphertext of each bin that it was offered.
    pub(crate) offered: BTreeMap<usize, Vec<u8>>,
    /// The rows as the leader first sees them.
    pub(crate) opened: Option<Vec<u8>>,
}

pub(crate) struct Received {
    pub(crate) lane: String,
    pub(crate) is_online: bool,
    pub(crate) from: usize,
    pub(crate) bytes: Bytes,
}

impl Probe {
    pub(crate) fn plan(&self, mut plan: Plan) -> Plan {
        plan.label_bits = self.label_bits.unwrap_or(plan.label_bits);
        plan
    }

    pub(crate) fn order(&self, order: Secret<u32>) -> Secret<u32> {
        let order = match self.weakness {
            Some(Weakness::IdentityPermutation) => (0..order.len() as u32).collect(),
            _ => order,
        };
        lock(&self.view).order = order.to_vec();
        order
    }

    pub(crate) fn mask(&self, mask: Secret) -> Secret {
        if self.weakness == Some(Weakness::ZeroMasks) { Secret::zeroed(mask.len()) } else { mask }
    }

    pub(crate) fn replying(&self, outcomes: Secret, mut reply: Vec<u8>) -> (Secret, Vec<u8>) {
        if self.weakness != Some(Weakness::BareOutcomes) {
            return (outcomes, reply);
        }
        let table_len = reply.len() / (8 * outcomes.len());
        for (at, byte) in reply.iter_mut().enumerate() {
            *byte ^= bit(&outcomes, at / table_len).wrapping_neg();
        }
        (Secret::zeroed(outcomes.len()), reply)
    }

    pub(crate) fn drowning(&self, test: (usize, usize), mut masks: Secret) -> Secret {
        if self.weakness == Some(Weakness::NoDrowning) {
            masks.fill(0);
        }
        lock(&self.view).drowning.insert(test, masks.to_vec());
        masks
    }

    #[cfg(feature = "pk")]
    pub(crate) fn rerandomises(&self) -> bool {
        self.weakness != Some(Weakness::NoRerandomisation)
    }

    pub(crate) async fn sending(&self, message: Bytes) -> Bytes {
        let number = {
            let mut view = lock(&self.view);
            view.sent += 1;
            view.sent - 1
        };
        match self.mishap {
            Some((at, Mishap::Rewrite(rewrite))) if at == number => {
                let mut bytes = message.to_vec();
                rewrite(&mut bytes);
                bytes.into()
            }
            Some((at, Mishap::Forge(forge))) if at == number => {
                let mut bytes = message.to_vec();
                forge(lock(&self.view).shard.as_ref().unwrap(), &mut bytes);
                bytes.into()
            }
            Some((at, mishap @ (Mishap::Stall | Mishap::Die))) if at <= number => {
                if matches!(mishap, Mishap::Stall) {
                    lattice_net::tokio::time::sleep(std::time::Duration::from_secs(10)).await;
                }
                self.death.notify_one();
                std::future::pending().await
            }
            _ => message,
        }
    }

    pub(crate) fn received(&self, lane: &str, stage: Stage, from: usize, bytes: &Bytes) {
        let (lane, is_online, bytes) =
            (lane.to_owned(), matches!(stage, Stage::Online), bytes.clone());
        lock(&self.view).received.push(Received { lane, is_online, from, bytes });
    }

    pub(crate) fn tested(&self, shard: &Arc<Shard>, matches: &BTreeMap<usize, Secret>) {
        let mut view = lock(&self.view);
        (view.shard, view.matches) = (Some(shard.clone()), matches.clone());
    }

    pub(crate) fn entered(&self, rows: &[u8]) {
        lock(&self.view).entered = rows.to_vec();
    }

    #[cfg(feature = "pk")]
    pub(crate) fn offered(&self, peer: usize, pairs: &[u8]) {
        lock(&self.view).offered.insert(peer, pairs.to_vec());
    }

    pub(crate) fn opened(&self, rows: &[u8]) {
        lock(&self.view).opened.get_or_insert_with(|| rows.to_vec());
    }
}
