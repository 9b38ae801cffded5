//! Verifiable secret sharing (VSS) of each party's piece of the decryption key, after it has committed
//! to its pieces of the two public keys (thesis, section 3.3, `DKGen` steps 2 to 9).

use lattice_core::random_seed;
use lattice_core::ring::{Coeff, Poly, Vector};
use lattice_core::sample::AesPrg;
use lattice_wire::{Abort, DecodeError, PartyId, Reader, Writer};
use zeroize::Zeroizing;

use super::{Complaints, Dkg, Participant};
use crate::key::share::Seeds;
use crate::params::KEY_WIDTH;
use crate::primitives::{
    Coins, Commitment, Crs, Digest, Fields, Integer, OPENING_LEN, SecretVec, Seed, gaussian, hash,
    join, read_digests, sampler, ternary,
};
use crate::proof::proofs_len;
use crate::proof::relations::differences;
use crate::round::{Envelope, Inbox, impl_round};
use crate::{Error, Fault, ProofKind, Step, StrayReason};

/// Waits for the hash of every party's public pieces, so that none can choose its own last.
pub struct Commitments {
    pub(super) inbox: Inbox,
    pub(super) dealer: Box<Dealer>,
}

pub(super) struct Dealer {
    pub(super) participant: Participant,
    /// `(k, e)`, our piece of the decryption key and its error.
    pub(super) decryption_piece: SecretVec<i64>,
    /// `s_i`, our piece of the signing key.
    pub(super) signing_piece: SecretVec<i64>,
    pub(super) public: PublicPieces,
    promised: Vec<Digest>,
}

/// `b_i` and `y_i`.
#[derive(Clone)]
pub(super) struct PublicPieces {
    pub(super) b: Poly<Coeff>,
    pub(super) y: Poly<Coeff>,
}

impl PublicPieces {
    pub(super) fn hash(&self, crs: &Crs, party: PartyId) -> Digest {
        hash("gks23 pieces").field(crs.digest).party(party).polys([&self.b, &self.y]).digest()
    }
}

impl Commitments {
    pub(super) fn new(
        dkg: &Dkg,
        me: PartyId,
        mut coins: Coins,
        tosses: &[[u8; 32]],
        history: Digest,
    ) -> (Self, Vec<u8>) {
        let parameters = dkg.parameters;
        let digest = hash("gks23 context").field(dkg.base).field(tosses.as_flattened()).digest();
        let (crs, rng) = (Crs::expand(parameters, digest), &mut coins.draw());

        let key_piece = crs.scheme.key_piece(rng);
        let signing_piece = gaussian(&sampler(KEY_WIDTH), crs.pair_len(), rng);
        let b = key_piece.public().clone().into_coeff();
        let public = PublicPieces { b, y: crs.public_half(&signing_piece) };

        let envelope = Envelope { step: Step::Commitment, ring: parameters.ring(), history };
        let mut inbox = Inbox::new(envelope, parameters.everyone(), 32);
        let message = inbox.send(me, |writer| _ = writer.bytes(&public.hash(&crs, me)));
        let dealer = Box::new(Dealer {
            participant: Participant { me, crs, coins },
            decryption_piece: join(&[key_piece.secret(), key_piece.error()]),
            signing_piece,
            public,
            promised: vec![[0; 32]; parameters.parties().into()],
        });
        (Self { inbox, dealer }, message)
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        self.dealer.promised[sender.index()] = *body.array()?;
        Ok(())
    }

    /// Gives the next state and its broadcast. Send each peer its
    /// [opening](Dealings::opening_for) as well.
    pub fn finish(self) -> Result<(Dealings, Vec<u8>), Error> {
        self.deal(|crs, secret, rng| {
            let threshold = crs.parameters.threshold().into();
            crs.points.deal(secret, threshold, rng).expect("the threshold was checked")
        })
    }

    pub(super) fn deal(
        self,
        shares_of: impl FnOnce(&Crs, &Poly<Coeff>, &mut AesPrg) -> Vec<Poly<Coeff>>,
    ) -> Result<(Dealings, Vec<u8>), Error> {
        let Dealer { mut participant, decryption_piece, signing_piece, public, promised } =
            *self.dealer;
        let rng = &mut participant.coins.draw();
        let (me, crs) = (participant.me, &participant.crs);
        let mut inbox =
            self.inbox.next(Step::Dealing, participant.everyone(), Dealing::len(crs))?;

        let parties = crs.parameters.parties();
        let sent: Vec<Seed> = (0..parties).map(|_| random_seed(rng)).collect();
        let seeds = || participant.everyone().zip(&sent);
        // Entry 0 is for the secret itself, and entry `j` for the share of party `j`.
        let mut openings = vec![ternary(OPENING_LEN, rng)];
        openings.extend(seeds().map(|(receiver, seed)| crs.expand_opening(me, receiver, seed)));
        let secret = crs.lift(&decryption_piece[..crs.rings.bgv.degree()]);
        let shares = shares_of(crs, &secret, rng);
        let values = [secret].into_iter().chain(shares).zip(&openings);
        let dealing = Dealing {
            public,
            commitments: values.map(|(value, p)| crs.commit(&value, p)).collect(),
            opening_hashes: seeds().map(|(j, seed)| crs.opening_hash(me, j, seed)).collect(),
        };
        let mut sums = DealingSums::new(crs);
        sums.add(me, &dealing);

        let history = inbox.envelope.history;
        let message = inbox.send(me, |writer| {
            dealing.write(writer);
            let prover = participant.prover(me, &history);
            let witness = SecretVec::concat(&[&decryption_piece, &openings[0]]);
            prover.key(&dealing.public.b, &dealing.commitments[0]).prove(&[&witness], rng, writer);
            let witnesses = differences(openings, crs.parameters.threshold(), |mut p, next| {
                i64::accumulate(&mut p, next, true);
                p
            });
            let witnesses: Vec<&[i64]> = witnesses.iter().map(|p| &p[..]).collect();
            prover.degree(dealing.commitments).prove(&witnesses, rng, writer);
        });

        let mut has_opened = vec![false; sent.len()];
        let mut received = vec![Seed::default(); sent.len()];
        has_opened[me.index()] = true;
        received[me.index()].copy_from_slice(&*sent[me.index()]);
        let seeds = Seeds { sent, received };
        let receiver = Box::new(Receiver { participant, signing_piece, seeds, sums });
        Ok((Dealings { inbox, receiver, promised, has_opened }, message))
    }
}

impl_round!(Commitments);

/// A dealer's broadcast, without its proofs.
struct Dealing {
    public: PublicPieces,
    /// To the secret, and then to each party's share.
    commitments: Vec<Commitment>,
    opening_hashes: Vec<Digest>,
}

impl Dealing {
    /// The bytes of a dealing with its proofs.
    fn len(crs: &Crs) -> usize {
        let (rings, parties) = (crs.rings, usize::from(crs.parameters.parties()));
        (2 * parties + 3) * rings.bgv.poly_len()
            + rings.signature.poly_len()
            + 32 * parties
            + proofs_len(&[ProofKind::Key, ProofKind::Degree], crs.parameters)
    }

    fn write(&self, writer: &mut Writer) {
        self.public.b.write(writer);
        self.public.y.write(writer);
        self.commitments.iter().for_each(|commitment| commitment.write(writer));
        writer.bytes(self.opening_hashes.as_flattened());
    }

    fn read(crs: &Crs, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (rings, parties) = (crs.rings, crs.parameters.parties());
        let (b, y) = (Poly::read(&rings.bgv, reader)?, Poly::read(&rings.signature, reader)?);
        let commitments = (0..=parties).map(|_| Vector::read(&rings.bgv, 2, reader));
        Ok(Self {
            public: PublicPieces { b, y },
            commitments: commitments.collect::<Result<_, _>>()?,
            opening_hashes: read_digests(reader, parties)?,
        })
    }
}

/// All that is kept of the dealings, which together may take most of a gigabyte.
pub(super) struct DealingSums {
    /// The sum of the `b_i`.
    pub(super) b: Poly<Coeff>,
    /// Each `y_i`.
    pub(super) y: Vec<Poly<Coeff>>,
    /// For each receiver, the sum of the commitments to its shares.
    pub(super) commitments: Vec<Commitment>,
    /// By dealer, and then by receiver.
    pub(super) opening_hashes: Vec<Vec<Digest>>,
    /// Likewise, the hash of each commitment's first half, against which an opening is checked.
    first_halves: Vec<Vec<Digest>>,
}

fn first_half_hash(first_half: &Poly<Coeff>) -> Digest {
    hash("gks23 first half").polys([first_half]).digest()
}

impl DealingSums {
    fn new(crs: &Crs) -> Self {
        let (rings, parties) = (crs.rings, crs.parameters.parties().into());
        Self {
            b: Poly::zero(&rings.bgv),
            y: vec![Poly::zero(&rings.signature); parties],
            commitments: vec![Vector::from_fn(2, |_| Poly::zero(&rings.bgv)); parties],
            opening_hashes: vec![Vec::new(); parties],
            first_halves: vec![Vec::new(); parties],
        }
    }

    fn add(&mut self, dealer: PartyId, dealing: &Dealing) {
        let (dealer, to_shares) = (dealer.index(), &dealing.commitments[1..]);
        self.b += &dealing.public.b;
        self.y[dealer].clone_from(&dealing.public.y);
        self.commitments.iter_mut().zip(to_shares).for_each(|(sum, term)| *sum += term);
        self.opening_hashes[dealer].clone_from(&dealing.opening_hashes);
        self.first_halves[dealer] = to_shares.iter().map(|c| first_half_hash(&c[0])).collect();
    }
}

/// A party that has dealt.
pub(super) struct Receiver {
    pub(super) participant: Participant,
    pub(super) signing_piece: SecretVec<i64>,
    pub(super) seeds: Seeds,
    pub(super) sums: DealingSums,
}

impl Receiver {
    /// Whether the seed has the published hash, and opens the dealer's commitment for `receiver`.
    pub(super) fn opens(&self, dealer: PartyId, receiver: PartyId, seed: &Seed) -> bool {
        let (crs, from, to) = (&self.participant.crs, dealer.index(), receiver.index());
        let first_half = crs.first_row(&crs.expand_opening(dealer, receiver, seed));
        crs.opening_hash(dealer, receiver, seed) == self.sums.opening_hashes[from][to]
            && first_half_hash(&first_half) == self.sums.first_halves[from][to]
    }
}

/// Waits for every party's dealing, and for its private opening, in either order.
#[doc(alias = "VSS", alias = "Shamir")]
pub struct Dealings {
    pub(super) inbox: Inbox,
    pub(super) receiver: Box<Receiver>,
    promised: Vec<Digest>,
    pub(super) has_opened: Vec<bool>,
}

impl Dealings {
    /// No opening is longer.
    pub const MAX_OPENING_LEN: usize = 128;

    /// The message for `peer` alone. Whoever else learns it learns the peer's part of our secret.
    pub fn opening_for(&self, peer: PartyId) -> Result<Zeroizing<Vec<u8>>, Error> {
        let Receiver { participant, seeds, .. } = &*self.receiver;
        participant.crs.parameters.check_party(peer)?;
        let mut writer = self.opening_envelope(peer).writer(participant.me, 32);
        writer.bytes(&*seeds.sent[peer.index()]);
        Ok(Zeroizing::new(writer.finish()))
    }

    /// Takes the private message of one dealer. Only its first counts, and a wrong one leads to a
    /// complaint in the next step.
    pub fn absorb_opening(&mut self, dealer: PartyId, message: &[u8]) -> Result<(), Error> {
        let envelope = self.opening_envelope(self.receiver.participant.me);
        let mut body = envelope.open(dealer, message)?;
        let Some(has_opened) = self.has_opened.get_mut(dealer.index()) else {
            return Err(envelope.stray(dealer, StrayReason::NotASender));
        };
        if !std::mem::replace(has_opened, true) && body.remaining() == 32 {
            let seed = body.bytes(32).expect("that many are left");
            self.receiver.seeds.received[dealer.index()].copy_from_slice(seed);
        }
        Ok(())
    }

    fn opening_envelope(&self, receiver: PartyId) -> Envelope {
        let dealing = self.inbox.envelope;
        let history = hash("gks23 addressee").field(dealing.history).party(receiver).digest();
        Envelope { step: Step::Opening, history, ..dealing }
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let Receiver { participant, sums, .. } = &mut *self.receiver;
        let dealing = Dealing::read(&participant.crs, body)?;
        if dealing.public.hash(&participant.crs, sender) != self.promised[sender.index()] {
            return Err(Fault::BrokenCommitment);
        }
        // A fault ends the run, so the sums need not wait for the proofs, which use up the dealing.
        sums.add(sender, &dealing);
        let prover = participant.prover(sender, &self.inbox.envelope.history);
        prover.key(&dealing.public.b, &dealing.commitments[0]).verify(body)?;
        prover.degree(dealing.commitments).verify(body)
    }

    /// Gives the next state and its broadcast.
    ///
    /// An opening that has not come is [missing](Abort::Missing), and never a complaint: a slow
    /// link between honest parties would otherwise make their secrets public.
    pub fn finish(self) -> Result<(Complaints, Vec<u8>), Error> {
        let everyone = self.receiver.participant.everyone();
        let inbox = self.inbox.next(Step::Complaints, everyone.clone(), size_of::<u32>())?;
        let parties: Vec<PartyId> = everyone.filter(|j| !self.has_opened[j.index()]).collect();
        if !parties.is_empty() {
            return Err(Abort::Missing { step: Step::Opening.to_string(), parties }.into());
        }
        Ok(Complaints::new(inbox, self.receiver))
    }
}

impl_round!(Dealings);
