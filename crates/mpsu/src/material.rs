//! What the offline phase makes for one shard at one party, and its stored form.

use std::collections::BTreeMap;

use lattice_wire::{DecodeError, Message, Reader};
use oblivious_transfer::{ReceiverVoles, SenderVoles};

use crate::multiply::{Offers, Picks};
use crate::plan::{Demand, Plan};
use crate::secret::Secret;
use crate::{Variant, equal};

/// A stored shard may exceed the plan's count by the headers of its parts.
pub(crate) const RECORD_SLACK: usize = 4096;

/// None of it depends on any set.
pub(crate) struct Material {
    pub(crate) sending: BTreeMap<usize, Sending>,
    pub(crate) choosing: BTreeMap<usize, Choosing>,
    pub(crate) shuffle: Shuffle,
}

/// Our end of the correlations in which a peer chooses.
pub(crate) struct Sending {
    /// For the membership tests of a later party.
    pub(crate) tests: Option<(SenderVoles, equal::Holder)>,
    pub(crate) bits: Offers,
    pub(crate) rows: Offers,
}

/// Our end of the correlations in which we choose.
pub(crate) struct Choosing {
    /// For our membership tests at an earlier party.
    pub(crate) tests: Option<(ReceiverVoles, equal::Asker)>,
    pub(crate) bits: Picks,
    pub(crate) rows: Picks,
}

/// Our part in the shuffle. A variant or party that has no use for a field leaves it empty.
#[derive(Default)]
pub(crate) struct Shuffle {
    pub(crate) order: Secret<u32>,
    /// What hides our shares of the rows as they enter.
    pub(crate) entry_masks: Secret,
    /// What we add to the rows after permuting them.
    pub(crate) correction: Secret,
    /// Our part of what hides the rows as they reach the leader.
    pub(crate) exit_mask: Secret,
}

impl Shuffle {
    /// The stored bytes of each field.
    pub(crate) fn lens(plan: &Plan, me: usize) -> [usize; 4] {
        let (permuted, all) = (plan.permuted_rows(me), plan.rows_from(0));
        let (entering, leaving) = match plan.variant() {
            Variant::Sk => (plan.rows_from(me + 1), if me == 0 { all } else { 0 }),
            Variant::SkPaper => (all, all),
            Variant::Pk => (0, 0),
        };
        let row_len = plan.row_len();
        [4 * permuted, entering * row_len, permuted * row_len, leaving * row_len]
    }
}

impl Material {
    pub(crate) fn to_bytes(&self, plan: &Plan, me: usize) -> Secret {
        let mut bytes = Secret::with_capacity(plan.material_len(me) + RECORD_SLACK);
        let mut put = |parts: &[&[u8]]| parts.iter().for_each(|part| bytes.extend_from_slice(part));
        let count = |part: &[u8]| (part.len() as u32).to_le_bytes();
        for Sending { tests, bits, rows } in self.sending.values() {
            if let Some((voles, equal::Holder { labels, shares, pads })) = tests {
                let voles = Secret::from(voles.to_bytes());
                put(&[&count(&voles), &voles, labels, shares, pads]);
            }
            put(&[&bits.zeros, &bits.gaps, &rows.zeros, &rows.gaps]);
        }
        for Choosing { tests, bits, rows } in self.choosing.values() {
            if let Some((voles, equal::Asker { masks, shares, places, pads })) = tests {
                let voles = Secret::from(voles.to_bytes());
                put(&[&count(&voles), &voles, masks, shares, places, pads]);
            }
            put(&[&bits.choices, &bits.chosen, &rows.choices, &rows.chosen]);
        }
        let Shuffle { order, entry_masks, correction, exit_mask } = &self.shuffle;
        let order: Secret<u32> = order.iter().map(|row| row.to_le()).collect();
        put(&[bytemuck::cast_slice(&order), entry_masks, correction, exit_mask]);
        bytes
    }

    pub(crate) fn from_bytes(bytes: &[u8], plan: &Plan, me: usize) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let (mut sending, mut choosing) = (BTreeMap::new(), BTreeMap::new());
        let peers = (0..plan.parties()).filter(|&peer| peer != me);
        for peer in peers.clone() {
            sending.insert(peer, Sending::read(&mut reader, plan, me, peer)?);
        }
        for peer in peers {
            choosing.insert(peer, Choosing::read(&mut reader, plan, peer, me)?);
        }
        let [order, entry_masks, correction, exit_mask] =
            read_parts(&mut reader, Shuffle::lens(plan, me))?;
        let order: Secret<u32> =
            order.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        fits(order.iter().all(|&row| (row as usize) < order.len()))?;
        reader.finish()?;
        let shuffle = Shuffle { order, entry_masks, correction, exit_mask };
        Ok(Self { sending, choosing, shuffle })
    }
}

impl Sending {
    fn read(
        from: &mut Reader<'_>,
        plan: &Plan,
        me: usize,
        peer: usize,
    ) -> Result<Self, DecodeError> {
        let Demand { tests: count, bit_ots, row_ots, .. } = plan.demand(me, peer);
        let mut tests = None;
        if count > 0 {
            let voles = SenderVoles::from_bytes(from.prefixed(from.remaining())?)?;
            fits(voles.len() == count && voles.scalar_bits() == plan.vole_bits(peer))?;
            let [labels, shares, pads] =
                read_parts(from, equal::Holder::lens(count, plan.label_bits))?;
            tests = Some((voles, equal::Holder { labels, shares, pads }));
        }
        let mut offers = |ots: usize, width: usize| {
            read_parts(from, [ots / 8 * width; 2]).map(|[zeros, gaps]| Offers {
                zeros,
                gaps,
                width,
            })
        };
        Ok(Self { tests, bits: offers(bit_ots, 1)?, rows: offers(row_ots, 8 * plan.row_ot_len())? })
    }
}

impl Choosing {
    fn read(
        from: &mut Reader<'_>,
        plan: &Plan,
        peer: usize,
        me: usize,
    ) -> Result<Self, DecodeError> {
        let Demand { tests: count, bit_ots, row_ots, .. } = plan.demand(peer, me);
        let mut tests = None;
        if count > 0 {
            let voles = ReceiverVoles::from_bytes(from.prefixed(from.remaining())?)?;
            fits(voles.len() == count && voles.scalar_bits() == plan.vole_bits(me))?;
            let [masks, shares, places, pads] =
                read_parts(from, equal::Asker::lens(count, plan.label_bits))?;
            tests = Some((voles, equal::Asker { masks, shares, places, pads }));
        }
        let mut picks = |ots: usize, width: usize| {
            let parts = read_parts(from, [ots / 8, ots / 8 * width]);
            parts.map(|[choices, chosen]| Picks { choices, chosen, width })
        };
        Ok(Self { tests, bits: picks(bit_ots, 1)?, rows: picks(row_ots, 8 * plan.row_ot_len())? })
    }
}

fn read_parts<const N: usize>(
    reader: &mut Reader<'_>,
    lens: [usize; N],
) -> Result<[Secret; N], DecodeError> {
    let mut all = reader.bytes(lens.iter().sum())?;
    Ok(lens.map(|len| Secret::concat(&[all.split_off(..len).unwrap_or_default()])))
}

fn fits(fits: bool) -> Result<(), DecodeError> {
    if fits { Ok(()) } else { Err(DecodeError::invalid("the material does not fit its settings")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    #[test]
    fn a_shard_fits_its_plan_exactly() {
        let file = include_bytes!("../tests/union/golden/batch-v1-party-2.material");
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
