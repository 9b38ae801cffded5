//! What the offline phase makes for one shard at one party, and its stored form.

use std::collections::BTreeMap;

use lattice_core::SecretVec;
use lattice_wire::{DecodeError, Message, Reader};
use oblivious_transfer::{ReceiverVoles, SenderVoles};

use crate::plan::{Demand, Plan};
use crate::primitives::peqt;
use crate::primitives::rot::{RotReceiver, RotSender};

/// A stored shard may exceed the plan's count by the headers of its parts.
pub(crate) const RECORD_SLACK: usize = 4096;

type Decoded<T> = Result<T, DecodeError>;

/// None of it depends on any set.
pub(crate) struct Material {
    pub(crate) sending: BTreeMap<usize, Sending>,
    pub(crate) choosing: BTreeMap<usize, Choosing>,
    pub(crate) shuffle: Shuffle,
}

/// Our end of the correlations in which a peer chooses.
pub(crate) struct Sending {
    /// For the membership tests of a later party.
    pub(crate) tests: Option<(SenderVoles, peqt::Sender)>,
    pub(crate) bits: RotSender,
    pub(crate) rows: RotSender,
}

/// Our end of the correlations in which we choose.
pub(crate) struct Choosing {
    /// For our membership tests at an earlier party.
    pub(crate) tests: Option<(ReceiverVoles, peqt::Receiver)>,
    pub(crate) bits: RotReceiver,
    pub(crate) rows: RotReceiver,
}

/// Our part in the shuffle. A variant or party that has no use for a field leaves it empty.
pub(crate) struct Shuffle {
    pub(crate) order: SecretVec<u32>,
    /// What hides our shares of the rows as they enter.
    pub(crate) entry_masks: SecretVec,
    /// What we add to the rows after permuting them.
    pub(crate) correction: SecretVec,
    /// Our part of what hides the rows as they reach the leader.
    pub(crate) exit_mask: SecretVec,
}

impl Material {
    pub(crate) fn to_bytes(&self, plan: &Plan, me: usize) -> SecretVec {
        let mut bytes = SecretVec::with_capacity(plan.material_len(me) + RECORD_SLACK);
        let mut put = |parts: &[&[u8]]| parts.iter().for_each(|part| bytes.extend_from_slice(part));
        let count = |part: &[u8]| (part.len() as u32).to_le_bytes();
        for Sending { tests, bits, rows } in self.sending.values() {
            if let Some((voles, peqt::Sender { labels, shares, pads })) = tests {
                let voles = SecretVec::from(voles.to_bytes());
                put(&[&count(&voles), &voles, labels, shares, pads]);
            }
            put(&[&bits.zeros, &bits.gaps, &rows.zeros, &rows.gaps]);
        }
        for Choosing { tests, bits, rows } in self.choosing.values() {
            if let Some((voles, peqt::Receiver { masks, shares, places, pads })) = tests {
                let voles = SecretVec::from(voles.to_bytes());
                put(&[&count(&voles), &voles, masks, shares, places, pads]);
            }
            put(&[&bits.choices, &bits.chosen, &rows.choices, &rows.chosen]);
        }
        let Shuffle { order, entry_masks, correction, exit_mask } = &self.shuffle;
        let order: SecretVec<u32> = order.iter().map(|row| row.to_le()).collect();
        put(&[bytemuck::cast_slice(&order), entry_masks, correction, exit_mask]);
        bytes
    }

    pub(crate) fn from_bytes(bytes: &[u8], plan: &Plan, me: usize) -> Decoded<Self> {
        let mut reader = Reader::new(bytes);
        let peers = || (0..plan.parties()).filter(|&peer| peer != me);
        let sending = |peer| Ok((peer, Sending::read(&mut reader, plan, [me, peer])?));
        let sending = peers().map(sending).collect::<Decoded<_>>()?;
        let choosing = |peer| Ok((peer, Choosing::read(&mut reader, plan, [me, peer])?));
        let choosing = peers().map(choosing).collect::<Decoded<_>>()?;
        let [order, entry_masks, correction, exit_mask] =
            read_parts(&mut reader, plan.shuffle_lens(me))?;
        let order: SecretVec<u32> =
            order.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        fits(order.iter().all(|&row| (row as usize) < order.len()))?;
        reader.finish()?;
        let shuffle = Shuffle { order, entry_masks, correction, exit_mask };
        Ok(Self { sending, choosing, shuffle })
    }
}

impl Sending {
    fn read(from: &mut Reader<'_>, plan: &Plan, [me, peer]: [usize; 2]) -> Decoded<Self> {
        let Demand { tests: count, bit_ots, row_ots, .. } = plan.demand(me, peer);
        let mut tests = None;
        if count > 0 {
            let voles = SenderVoles::from_bytes(from.prefixed(from.remaining())?)?;
            fits(voles.len() == count && voles.scalar_bits() == plan.vole_bits(peer))?;
            let [labels, shares, pads] =
                read_parts(from, peqt::Sender::lens(count, plan.label_bits))?;
            tests = Some((voles, peqt::Sender { labels, shares, pads }));
        }
        let mut offers = |ots: usize, width: usize| {
            let parts = read_parts(from, [ots / 8 * width; 2]);
            parts.map(|[zeros, gaps]| RotSender { zeros, gaps, width })
        };
        Ok(Self { tests, bits: offers(bit_ots, 1)?, rows: offers(row_ots, 8 * plan.row_ot_len())? })
    }
}

impl Choosing {
    fn read(from: &mut Reader<'_>, plan: &Plan, [me, peer]: [usize; 2]) -> Decoded<Self> {
        let Demand { tests: count, bit_ots, row_ots, .. } = plan.demand(peer, me);
        let mut tests = None;
        if count > 0 {
            let voles = ReceiverVoles::from_bytes(from.prefixed(from.remaining())?)?;
            fits(voles.len() == count && voles.scalar_bits() == plan.vole_bits(me))?;
            let [masks, shares, places, pads] =
                read_parts(from, peqt::Receiver::lens(count, plan.label_bits))?;
            tests = Some((voles, peqt::Receiver { masks, shares, places, pads }));
        }
        let mut picks = |ots: usize, width: usize| {
            let parts = read_parts(from, [ots / 8, ots / 8 * width]);
            parts.map(|[choices, chosen]| RotReceiver { choices, chosen, width })
        };
        Ok(Self { tests, bits: picks(bit_ots, 1)?, rows: picks(row_ots, 8 * plan.row_ot_len())? })
    }
}

fn read_parts<const N: usize>(
    reader: &mut Reader<'_>,
    lens: [usize; N],
) -> Decoded<[SecretVec; N]> {
    let mut all = reader.bytes(lens.iter().sum())?;
    Ok(lens.map(|len| SecretVec::concat(&[all.split_off(..len).unwrap_or_default()])))
}

fn fits(fits: bool) -> Decoded<()> {
    if fits { Ok(()) } else { Err(DecodeError::invalid("the material does not fit its settings")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    #[test]
    fn a_shard_fits_its_plan_exactly() {
        let file = include_bytes!("../../tests/union/golden/batch-v1-party-2.material");
        let plan = Plan::new(&Settings::new("test", 8), &[1, 1]).unwrap();
        // The one shard follows its length, and only a checksum follows the shard.
        let end = file.len() - 32;
        let is_start = |&at: &usize| file[at - 4..at] == ((end - at) as u32).to_le_bytes();
        let shard = &file[(4..end).find(is_start).unwrap()..end];
        let read = |bytes: &[u8]| Material::from_bytes(bytes, &plan, 1);

        let mut material = read(shard).unwrap();
        assert!(read(&[shard, &[0]].concat()).is_err());
        material.shuffle.order[0] = material.shuffle.order.len() as u32;
        assert!(read(&material.to_bytes(&plan, 1)).is_err());
    }
}
