//! What is public about an election before it starts: who owns each cell, and who mixes.

use lattice_core::rand_core::Rng;
use lattice_core::sample;
use lattice_wire::PartyId;

use crate::keys::ticket::{Ticket, Tickets};
use crate::params::{CELL_WIDTH, CELLS, Cell, Q0};
use crate::wire::{Digest, Expand, hash};
use crate::{Error, PublicKey};

#[derive(Clone)]
pub(crate) struct SlotLayout {
    /// Binds the key, slot, beacon, stakes and tickets.
    pub(crate) id: Digest,
    pub(crate) slot: u64,
    /// A party without a ticket has none.
    pub(crate) stakes: Vec<u64>,
    pub(crate) tickets: Tickets,
    /// By cell, in rising order.
    pub(crate) owners: Vec<PartyId>,
    /// The order in which parties mix and sign.
    pub(crate) order: Vec<PartyId>,
}

impl SlotLayout {
    pub(crate) fn new(
        key: &PublicKey,
        slot: u64,
        beacon: &Digest,
        stakes: &[u64],
        tickets: Tickets,
    ) -> Result<Self, Error> {
        let committee = key.committee();
        if stakes.len() != tickets.len() {
            return Err(Error::StakeCount { found: stakes.len(), parties: committee.parties() });
        }
        let backed = stakes.iter().zip(&tickets);
        let stakes = Vec::from_iter(backed.map(|(&w, ticket)| ticket.as_ref().map_or(0, |_| w)));
        let total: u128 = stakes.iter().map(|&w| u128::from(w)).sum();
        if total == 0 {
            return Err(Error::NoStake);
        }

        // No ticket goes into the draw, or a leader could grind its new one.
        let lane = committee.lane(slot).into();
        let draw =
            hash("qelect v1 draw").field(key.id()).number(lane).number(slot).field(beacon).digest();
        let mut id = hash("qelect v1 election");
        id.field(draw);
        for (&stake, entry) in stakes.iter().zip(&tickets) {
            id.number(stake).field(entry.as_ref().map_or(&[][..], |entry| entry.ticket.digest()));
        }

        let mut order = Vec::from_iter(committee.members());
        order.sort_by_cached_key(|&j| hash("qelect v1 order").field(draw).party(j).digest());
        let owners = owners(&stakes, offset(&draw, total));
        Ok(Self { id: id.digest(), slot, stakes, tickets, owners, order })
    }

    pub(crate) fn ticket(&self, party: PartyId) -> Option<&Ticket> {
        Some(&self.tickets.get(party.index())?.as_ref()?.ticket)
    }

    /// The cells of a table, with `value` called once for each party that owns any.
    pub(crate) fn fill<'a>(
        &'a self,
        mut value: impl FnMut(PartyId, &Ticket) -> Cell + 'a,
    ) -> impl Iterator<Item = Cell> + 'a {
        self.owners.chunk_by(PartialEq::eq).flat_map(move |run| {
            let ticket = self.ticket(run[0]).expect("only a party with a ticket has a stake");
            std::iter::repeat_n(value(run[0], ticket), run.len())
        })
    }

    /// What is added to each party's cells. They depend on the sum of the mixers' samples, or a
    /// coalition could search for coins that make two of its tickets match together.
    pub(crate) fn tags(&self, sample_sum: &Ticket) -> Vec<Cell> {
        let mut rng = hash("qelect v1 tags").field(self.id).field(sample_sum.digest()).expand();
        let mut tags = vec![[0; CELL_WIDTH]; self.stakes.len()];
        sample::uniform_vartime(&mut rng, Q0, tags.as_flattened_mut());
        tags
    }
}

/// Exactly uniform in `[0, total)`.
pub(crate) fn offset(draw: &Digest, total: u128) -> u128 {
    let mut rng = hash("qelect v1 offset").field(draw).expand();
    let mask = total.next_power_of_two() - 1;
    loop {
        let mut bytes = [0; 16];
        rng.fill_bytes(&mut bytes);
        let candidate = u128::from_le_bytes(bytes) & mask;
        if candidate < total {
            return candidate;
        }
    }
}

/// Cell `c` goes to the party that holds unit `(c·total + offset) / CELLS` of the stake. Over a
/// uniform cell and offset that unit is uniform, so chances follow the stakes exactly.
pub(crate) fn owners(stakes: &[u64], offset: u128) -> Vec<PartyId> {
    let ends = Vec::from_iter(stakes.iter().scan(0, |sum, &stake| {
        *sum += u128::from(stake);
        Some(*sum)
    }));
    let (total, cells) = (ends[ends.len() - 1], CELLS as u128);
    let owner = |cell| {
        let unit = (cell * total + offset) / cells;
        PartyId::from_index(ends.partition_point(|&end| end <= unit)).expect("at most 2048 parties")
    };
    (0..cells).map(owner).collect()
}
