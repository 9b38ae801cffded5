//! What outlasts an election: the threshold key, the dealings that it is the sum of, and tickets.

pub(crate) mod dealing;
pub(crate) mod ticket;

use std::sync::Arc;

use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;
use lattice_core::ring::{Ntt, Poly};
use lattice_core::threshold::{self, Noise, Scheme};
use lattice_wire::{Blake3, DecodeError, Kind, Message, PartyId, Reader, Transcript, Writer};

use self::dealing::{CoinShare, Commitment};
use crate::params::{ETA, RINGS};
use crate::wire::{
    Coin, Digest, Expand, find, hash, read_by_party, read_coin, read_option, read_with_checksum,
    write_by_party, write_option, write_with_checksum,
};
use crate::{Committee, Error};

/// A committee's joint key, and what its dealers committed to. Clones share it.
#[derive(Clone, PartialEq, Eq)]
#[doc(alias = "threshold FHE")]
pub struct PublicKey(Arc<JointKey>);

#[derive(PartialEq, Eq)]
struct JointKey {
    committee: Committee,
    id: Digest,
    dealers: Vec<(PartyId, Commitment)>,
    wide: threshold::PublicKey,
    narrow: threshold::PublicKey,
}

/// The uniform element of a key follows from its identifier, so it hides no trapdoor.
pub(crate) fn scheme(key_id: &Digest) -> Scheme {
    let mut rng = hash("qelect v1 key base").field(key_id).expand();
    Scheme::new(Poly::uniform_vartime(&RINGS.wide, &mut rng), Noise::CentredBinomial(ETA), 1)
        .expect("the noise is in range")
}

impl PublicKey {
    pub(crate) fn new(
        committee: Committee,
        id: Digest,
        dealers: Vec<(PartyId, Commitment)>,
        sum: Poly<Ntt>,
    ) -> Self {
        let wide = threshold::PublicKey::new(scheme(&id), sum);
        let narrow = wide.restrict(&RINGS.narrow);
        Self(Arc::new(JointKey { committee, id, dealers, wide, narrow }))
    }

    /// The sizes that it was made for.
    pub fn committee(&self) -> &Committee {
        &self.0.committee
    }

    /// Names the key: a hash of the roster, the committee and the run that made it.
    pub fn id(&self) -> &[u8; 32] {
        &self.0.id
    }

    /// The parties that dealt, in rising order. Only they have shares, but any party can win.
    pub fn holders(&self) -> impl ExactSizeIterator<Item = PartyId> {
        self.0.dealers.iter().map(|(dealer, _)| *dealer)
    }

    pub(crate) fn is_holder(&self, party: PartyId) -> bool {
        self.commitment(party).is_some()
    }

    pub(crate) fn commitment(&self, dealer: PartyId) -> Option<&Commitment> {
        find(&self.0.dealers, dealer)
    }

    /// The key modulo `QP`.
    pub(crate) fn wide(&self) -> &threshold::PublicKey {
        &self.0.wide
    }

    /// The key modulo `Q`.
    pub(crate) fn narrow(&self) -> &threshold::PublicKey {
        &self.0.narrow
    }

    /// The beacon of the trial election.
    pub(crate) fn first_beacon(&self) -> Digest {
        let mut beacon = hash("qelect v1 first beacon");
        for (dealer, commitment) in &self.0.dealers {
            beacon.party(*dealer).field(commitment.key_piece);
        }
        beacon.digest()
    }
}

impl Message for PublicKey {
    const KIND: Kind = Kind::new("qelect public key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        let dealers = 4 + self.0.dealers.len() * (2 + Commitment::ENCODED_LEN);
        Committee::ENCODED_LEN + 32 + dealers + RINGS.wide.poly_len()
    }

    fn write_body(&self, writer: &mut Writer) {
        self.0.committee.write(writer);
        write_by_party(writer.bytes(&self.0.id), &self.0.dealers, Commitment::write);
        self.0.wide.b().write(writer);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (committee, id) = (Committee::read(reader)?, *reader.array()?);
        let dealers = read_by_party(reader, Commitment::read)?;
        let (least, most) = (committee.threshold().into(), committee.parties());
        Error::check_range("the number of key holders", dealers.len() as u64, least, most)
            .and_then(|()| committee.check_member(dealers[dealers.len() - 1].0))
            .map_err(Error::into_decode_error)?;
        Ok(Self::new(committee, id, dealers, Poly::read(&RINGS.wide, reader)?))
    }
}

lattice_core::redacted_debug!(PublicKey, |key| {
    committee: key.committee(),
    holders: key.holders().len(),
});

/// All of one party's secrets. **It never changes**, so it is stored once.
///
/// Its seed gives every ticket, mixing coin and flooding that the party will need, so no secret is
/// lost in a crash. It is wiped on drop.
pub struct SecretKey {
    party: PartyId,
    seed: Coin,
    pub(crate) holding: Option<Holding>,
}

/// What a key holder keeps from key generation.
pub(crate) struct Holding {
    pub(crate) key_id: Digest,
    pub(crate) share: Poly<Ntt>,
    /// The coin of its own dealing, which a key audit opens.
    pub(crate) coin: Coin,
    pub(crate) pair_keys: Vec<(PartyId, Coin)>,
    /// Its shares of the dealers' coins, with which a key audit does without a silent dealer.
    pub(crate) coin_shares: Vec<(PartyId, CoinShare)>,
}

impl Holding {
    fn encoded_len(&self) -> usize {
        let coin_shares = self.coin_shares.iter().map(|(_, share)| 2 + share.encoded_len());
        let lists = 8 + self.pair_keys.len() * (2 + 32) + coin_shares.sum::<usize>();
        64 + RINGS.narrow.poly_len() + lists
    }

    fn write(&self, writer: &mut Writer) {
        self.share.write(writer.bytes(&self.key_id).bytes(&*self.coin));
        write_by_party(writer, &self.pair_keys, |key, writer| _ = writer.bytes(&**key));
        write_by_party(writer, &self.coin_shares, CoinShare::write);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self {
            key_id: *reader.array()?,
            coin: read_coin(reader)?,
            share: Poly::read(&RINGS.narrow, reader)?,
            pair_keys: read_by_party(reader, read_coin)?,
            coin_shares: read_by_party(reader, CoinShare::read)?,
        })
    }
}

impl SecretKey {
    /// For a party that missed key generation. It can register tickets, mix and win, but not sign.
    pub fn without_share(party: PartyId, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self { party, seed: random_seed(rng), holding: None }
    }

    /// Whose it is.
    pub fn party(&self) -> PartyId {
        self.party
    }

    /// Whether it has a share of this key.
    pub fn has_share_of(&self, key: &PublicKey) -> bool {
        self.holding_of(key).is_some()
    }

    pub(crate) fn holding_of(&self, key: &PublicKey) -> Option<&Holding> {
        self.holding.as_ref().filter(|holding| holding.key_id == *key.id())
    }

    /// A hash of the seed, for one use.
    pub(crate) fn derive(&self, label: &'static str) -> Transcript<Blake3> {
        let mut derived = hash(label);
        derived.field(self.seed.as_slice());
        derived
    }

    /// The coin of the ticket that is registered in the key generation or election `origin`.
    pub(crate) fn ticket_coin(&self, lane: u16, origin: &Digest) -> Coin {
        self.derive("qelect v1 ticket coin").number(lane.into()).field(origin).coin()
    }

    pub(crate) fn mixing_coin(&self, key: &PublicKey, slot: u64) -> Coin {
        self.derive("qelect v1 mixing coin").field(key.id()).number(slot).coin()
    }

    /// The coin of its dealing in a log. A key audit opens it, and nothing else follows from it.
    #[cfg(feature = "net")]
    pub(crate) fn dealing_coin(&self, key_id: &Digest) -> Coin {
        self.derive("qelect v2 dealing coin").field(key_id).coin()
    }

    /// A copy without any share.
    #[cfg(feature = "net")]
    pub(crate) fn seed_only(&self) -> Self {
        Self { party: self.party, seed: self.seed.clone(), holding: None }
    }

    /// The source of the flooding of the share with this context, and of no other.
    pub(crate) fn flood_source(&self, context: &Digest) -> impl CryptoRng + use<> {
        self.derive("qelect v1 flooding").field(context).expand()
    }
}

impl Message for SecretKey {
    const KIND: Kind = Kind::new("qelect secret key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        2 + 32 + 1 + self.holding.as_ref().map_or(0, Holding::encoded_len) + 32
    }

    // Without the checksum, a damaged share would void an election and get its holder blamed.
    fn write_body(&self, writer: &mut Writer) {
        write_with_checksum(Self::KIND, self.body_len(), writer, |writer| {
            self.party.write(writer);
            write_option(writer.bytes(&*self.seed), self.holding.as_ref(), Holding::write);
        });
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        read_with_checksum(Self::KIND, reader, |reader| {
            Ok(Self {
                party: PartyId::read(reader, Committee::MAX_PARTIES)?,
                seed: read_coin(reader)?,
                holding: read_option(reader, Holding::read)?,
            })
        })
    }
}

lattice_core::redacted_debug!(SecretKey, |key| { party: key.party });
