//! Each party commits to its pieces of the two public keys, shows them, and shares its piece of the
//! decryption key verifiably.

use lattice_core::random_seed;
use lattice_core::ring::{Coeff, Poly, Vector};
use lattice_core::sample::AesPrg;
use lattice_wire::{Abort, DecodeError, PartyId, Reader, Writer};
use zeroize::Zeroizing;

use super::{Complaints, Member, Plan};
use crate::context::{Commitment, Context, OPENING_LEN};
use crate::group::read_digests;
use crate::hash::{Digest, Fields, Seed, hash};
use crate::meter::{self, Sums};
use crate::params::KEY_WIDTH;
use crate::proof::relations::differences;
use crate::proof::{Integer, proofs_len};
use crate::round::{Envelope, Inbox, impl_round};
use crate::secret::{Coins, Secret, gaussian, join, sampler, ternary};
use crate::share::Seeds;
use crate::{Error, Fault, Statement, Step};

/// Waits for the hash of every party's public pieces, so that none can choose its own last.
pub struct Commitments {
    pub(super) inbox: Inbox,
    pub(super) dealer: Box<Dealer>,
}

pub(super) struct Dealer {
    pub(super) member: Member,
    /// `(k, e)`, our piece of the decryption key and its error.
    pub(super) decryption_piece: Secret,
    /// `s_i`, our piece of the signing key.
    pub(super) signing_piece: Secret,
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
    pub(super) fn hash(&self, context: &Context, party: PartyId) -> Digest {
        hash("gks23 pieces").field(context.digest).party(party).polys([&self.b, &self.y]).digest()
    }
}

impl Commitments {
    pub(super) fn new(
        plan: &Plan,
        me: PartyId,
        mut coins: Coins,
        tosses: &[[u8; 32]],
        history: Digest,
    ) -> (Self, Vec<u8>) {
        let parameters = plan.parameters;
        let digest = hash("gks23 context").field(plan.base).field(tosses.as_flattened()).digest();
        let (context, rng) = (Context::expand(parameters, digest), &mut coins.draw());

        let key_piece = context.scheme.key_piece(rng);
        meter::count(1, 1);
        let signing_piece = gaussian(&sampler(KEY_WIDTH), context.pair_len(), rng);
        let b = key_piece.public().clone().into_coeff();
        let public = PublicPieces { b, y: context.public_half(&signing_piece) };

        let envelope = Envelope { step: Step::Commitment, ring: parameters.ring(), history };
        let mut inbox = Inbox::new(envelope, parameters.everyone(), 32);
        let message = inbox.send(me, |writer| _ = writer.bytes(&public.hash(&context, me)));
        let dealer = Box::new(Dealer {
            member: Member { me, context, coins },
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
        self.deal(|context, secret, rng| {
            let threshold = context.parameters.threshold().into();
            context.points.deal(secret, threshold, rng).expect("the threshold was checked")
        })
    }

    pub(super) fn deal(
        self,
        shares_of: impl FnOnce(&Context, &Poly<Coeff>, &mut AesPrg) -> Vec<Poly<Coeff>>,
    ) -> Result<(Dealings, Vec<u8>), Error> {
        let Dealer { mut member, decryption_piece, signing_piece, public, promised } = *self.dealer;
        let rng = &mut member.coins.draw();
        let (me, context) = (member.me, &member.context);
        let mut inbox = self.inbox.next(Step::Dealing, member.everyone(), Dealing::len(context))?;

        let parties = context.parameters.parties();
        let sent: Vec<Seed> = (0..parties).map(|_| random_seed(rng)).collect();
        let seeds = || member.everyone().zip(&sent);
        // Entry 0 is for the secret itself, and entry `j` for the share of party `j`.
        let mut openings = vec![ternary(OPENING_LEN, rng)];
        openings.extend(seeds().map(|(holder, seed)| context.expand_opening(me, holder, seed)));
        let secret = context.lift(&decryption_piece[..context.rings.bgv.degree()]);
        let shares = shares_of(context, &secret, rng);
        let values = [secret].into_iter().chain(shares).zip(&openings);
        let dealing = Dealing {
            public,
            commitments: values.map(|(value, p)| context.commit(&value, p)).collect(),
            opening_hashes: seeds().map(|(j, seed)| context.opening_hash(me, j, seed)).collect(),
        };
        let mut tally = Tally::new(context);
        tally.add(me, &dealing);

        let history = inbox.envelope.history;
        let message = inbox.send(me, |writer| {
            dealing.write(writer);
            let prover = member.prover(me, &history);
            let witness = join(&[&decryption_piece, &openings[0]]);
            prover.key(&dealing.public.b, &dealing.commitments[0]).prove(&[&witness], rng, writer);
            let witnesses = differences(openings, context.parameters.threshold(), |mut p, next| {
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
        let holder = Box::new(Holder { member, signing_piece, seeds, tally });
        Ok((Dealings { inbox, holder, promised, has_opened }, message))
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
    fn len(context: &Context) -> usize {
        let (rings, parties) = (context.rings, usize::from(context.parameters.parties()));
        (2 * parties + 3) * rings.bgv.poly_len()
            + rings.signature.poly_len()
            + 32 * parties
            + proofs_len(&[Statement::Key, Statement::Degree], context.parameters)
    }

    fn write(&self, writer: &mut Writer) {
        self.public.b.write(writer);
        self.public.y.write(writer);
        self.commitments.iter().for_each(|commitment| commitment.write(writer));
        writer.bytes(self.opening_hashes.as_flattened());
    }

    fn read(context: &Context, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (rings, parties) = (context.rings, context.parameters.parties());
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
pub(super) struct Tally {
    /// The sum of the `b_i`.
    pub(super) b: Poly<Coeff>,
    /// Each `y_i`.
    pub(super) y: Vec<Poly<Coeff>>,
    /// For each holder, the sum of the commitments to its shares.
    pub(super) commitments: Vec<Commitment>,
    /// By dealer, and then by holder.
    pub(super) opening_hashes: Vec<Vec<Digest>>,
    /// Likewise, the hash of each commitment's first half, against which an opening is checked.
    first_halves: Vec<Vec<Digest>>,
}

fn first_half_hash(first_half: &Poly<Coeff>) -> Digest {
    hash("gks23 first half").polys([first_half]).digest()
}

impl Tally {
    fn new(context: &Context) -> Self {
        let (rings, parties) = (context.rings, context.parameters.parties().into());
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
        self.b.increase(&dealing.public.b);
        self.y[dealer].clone_from(&dealing.public.y);
        self.commitments.iter_mut().zip(to_shares).for_each(|(sum, term)| sum.increase(term));
        self.opening_hashes[dealer].clone_from(&dealing.opening_hashes);
        self.first_halves[dealer] = to_shares.iter().map(|c| first_half_hash(&c[0])).collect();
    }
}

/// A party that has dealt.
pub(super) struct Holder {
    pub(super) member: Member,
    pub(super) signing_piece: Secret,
    pub(super) seeds: Seeds,
    pub(super) tally: Tally,
}

impl Holder {
    /// Whether the seed has the published hash, and opens the dealer's commitment for `holder`.
    pub(super) fn opens(&self, dealer: PartyId, holder: PartyId, seed: &Seed) -> bool {
        let (context, from, to) = (&self.member.context, dealer.index(), holder.index());
        let first_half = context.first_row(&context.expand_opening(dealer, holder, seed));
        context.opening_hash(dealer, holder, seed) == self.tally.opening_hashes[from][to]
            && first_half_hash(&first_half) == self.tally.first_halves[from][to]
    }
}

/// Waits for every party's dealing, and for its private opening, in either order.
pub struct Dealings {
    pub(super) inbox: Inbox,
    pub(super) holder: Box<Holder>,
    promised: Vec<Digest>,
    pub(super) has_opened: Vec<bool>,
}

impl Dealings {
    /// No opening is longer.
    pub const MAX_OPENING_LEN: usize = 128;

    /// The message for `peer` alone. Whoever else learns it learns the peer's part of our secret.
    pub fn opening_for(&self, peer: PartyId) -> Result<Zeroizing<Vec<u8>>, Error> {
        let Holder { member, seeds, .. } = &*self.holder;
        member.context.parameters.check_party(peer)?;
        let mut writer = self.opening_envelope(peer).writer(member.me, 32);
        writer.bytes(&*seeds.sent[peer.index()]);
        Ok(Zeroizing::new(writer.finish()))
    }

    /// Takes the private message of one dealer. Only its first counts, and a wrong one leads to a
    /// complaint in the next step.
    pub fn absorb_opening(&mut self, dealer: PartyId, message: &[u8]) -> Result<(), Error> {
        let envelope = self.opening_envelope(self.holder.member.me);
        let mut body = envelope.open(dealer, message)?;
        let Some(has_opened) = self.has_opened.get_mut(dealer.index()) else {
            return Err(envelope.stray(dealer, "that party has no share in this key"));
        };
        if !std::mem::replace(has_opened, true) && body.remaining() == 32 {
            let seed = body.bytes(32).expect("that many are left");
            self.holder.seeds.received[dealer.index()].copy_from_slice(seed);
        }
        Ok(())
    }

    fn opening_envelope(&self, holder: PartyId) -> Envelope {
        let dealing = self.inbox.envelope;
        let history = hash("gks23 addressee").field(dealing.history).party(holder).digest();
        Envelope { step: Step::Opening, history, ..dealing }
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let Holder { member, tally, .. } = &mut *self.holder;
        let dealing = Dealing::read(&member.context, body)?;
        if dealing.public.hash(&member.context, sender) != self.promised[sender.index()] {
            return Err(Fault::BrokenCommitment);
        }
        // A fault ends the run, so the tally need not wait for the proofs, which use up the dealing.
        tally.add(sender, &dealing);
        let prover = member.prover(sender, &self.inbox.envelope.history);
        prover.key(&dealing.public.b, &dealing.commitments[0]).verify(body)?;
        prover.degree(dealing.commitments).verify(body)
    }

    /// Gives the next state and its broadcast.
    ///
    /// An opening that has not come is [missing](Abort::Missing), and never a complaint: a slow
    /// link between honest parties would otherwise make their secrets public.
    pub fn finish(self) -> Result<(Complaints, Vec<u8>), Error> {
        let everyone = self.holder.member.everyone();
        let inbox = self.inbox.next(Step::Complaints, everyone.clone(), size_of::<u32>())?;
        let parties: Vec<PartyId> = everyone.filter(|j| !self.has_opened[j.index()]).collect();
        if !parties.is_empty() {
            return Err(Abort::Missing { step: Step::Opening.to_string(), parties }.into());
        }
        Ok(Complaints::new(inbox, self.holder))
    }
}

impl_round!(Dealings);
