//! How the ends come to be: from base OTs, or from COTs of the opposite direction.
//!
//! Each message opens with a header, whose parameter set is the mode, and the digest of the domain
//! that it answers. Both ends add a nonce to the domain, so its keys are fresh in a repeated run.

use lattice_core::SecretVec;
use lattice_core::sample::AesPrg;
use lattice_wire::{Header, Kind, Reader, Writer};
use rand_core::{CryptoRng, SeedableRng};
use zeroize::Zeroizing;

use super::{Receiver, Sender};
use crate::base::{self, Chooser};
use crate::block::{random_block, read_blocks};
use crate::correlation::End;
use crate::generator::Generator;
use crate::hash::Domain;
use crate::softspoken::{self, SoftSpoken};
use crate::wire::Wire;
use crate::{Block, Config, Error, Mode, ReceiverCots, SenderCots};

const VERSION: u8 = 1;
const OFFER: Kind = Kind::new("ot offer");
const ANSWER: Kind = Kind::new("ot answer");
const REVERSAL: Kind = Kind::new("ot reversal");

/// The length of an offer.
pub const OFFER_LEN: usize = preamble_len(OFFER) + base::KEYS_LEN;

/// The COTs that start the opposite direction.
pub const REVERSAL_COTS: usize = base::COUNT;

/// The length of an answer.
pub const fn answer_len(mode: Mode) -> usize {
    preamble_len(ANSWER) + base::CIPHERTEXTS_LEN + extension_len(mode)
}

/// The length of the message that starts the opposite direction in this mode.
pub const fn reversal_len(mode: Mode) -> usize {
    preamble_len(REVERSAL) + extension_len(mode)
}

const fn preamble_len(kind: Kind) -> usize {
    Header::encoded_len(kind) + 32 + 32
}

const fn extension_len(mode: Mode) -> usize {
    softspoken::TREES_LEN + Generator::starting_len(mode)
}

/// A sender that waits for the answer to its offer.
pub struct Offered {
    config: Config,
    chooser: Chooser,
    delta: Zeroizing<Block>,
    rng: Box<AesPrg>,
}

impl Sender {
    /// Draws Δ and makes the first message.
    #[doc(alias = "base OT")]
    pub fn offer(config: Config, rng: &mut impl CryptoRng) -> (Offered, Vec<u8>) {
        let mut wire = Wire::new(&[], OFFER_LEN);
        let config = write_preamble(OFFER, config, rng, &mut wire);
        let mut rng = Box::new(AesPrg::from_rng(rng));
        let delta = Zeroizing::new(random_block(&mut rng));
        let chooser = Chooser::new(&config.domain, !*delta, &mut rng, &mut wire);
        (Offered { config, chooser, delta, rng }, wire.outgoing)
    }

    /// Becomes the sender of the opposite direction, under a new Δ.
    ///
    /// # Errors
    /// Unless `message` is what [`Receiver::reversed`] made from the same COTs in the same mode.
    ///
    /// # Panics
    /// Unless there are [`REVERSAL_COTS`] COTs.
    pub fn reversed(
        mut cots: ReceiverCots,
        mode: Mode,
        message: &[u8],
        rng: &mut impl CryptoRng,
    ) -> Result<Self, Error> {
        let mut wire = Wire::new(message, 0);
        let config = reversed_config(&cots.cots, mode);
        let config = read_preamble(REVERSAL, config, reversal_len(mode), &mut wire)?;
        let choices = read_blocks(&cots.choices(), 16);
        let mut pads = SecretVec::zeroed(16 * REVERSAL_COTS);
        cots.random_ots(16, &mut pads);
        let (pads, rng) = (read_blocks(&pads, 16), Box::new(AesPrg::from_rng(rng)));
        Ok(Self::start(config, Zeroizing::new(!choices[0]), &pads, rng, &mut wire))
    }

    fn start(
        Config { domain, mode }: Config,
        delta: Zeroizing<Block>,
        pads: &[Block],
        rng: Box<AesPrg>,
        wire: &mut Wire<'_>,
    ) -> Self {
        let softspoken = SoftSpoken::sender(&domain, *delta, pads, wire);
        Self(Generator::start(domain, mode, End::Sender { delta, rng }, softspoken, wire))
    }
}

impl Offered {
    /// Ends the setup.
    ///
    /// # Errors
    /// Unless `answer` is a whole answer to this offer.
    pub fn finish(self, answer: &[u8]) -> Result<Sender, Error> {
        let mut wire = Wire::new(answer, 0);
        let config = read_preamble(ANSWER, self.config, answer_len(self.config.mode), &mut wire)?;
        let pads = self.chooser.finish(&self.config.domain, &mut wire);
        Ok(Sender::start(config, self.delta, &pads, self.rng, &mut wire))
    }
}

lattice_core::redacted_debug!(Offered, |offered| { mode: offered.config.mode });

impl Receiver {
    /// Answers an offer. The receiver is ready at once.
    ///
    /// # Errors
    /// Unless `offer` is a whole offer under the same configuration.
    pub fn answer(
        config: Config,
        offer: &[u8],
        rng: &mut impl CryptoRng,
    ) -> Result<(Self, Vec<u8>), Error> {
        let mut wire = Wire::new(offer, answer_len(config.mode));
        let offered = read_preamble(OFFER, config, OFFER_LEN, &mut wire)?;
        let config = write_preamble(ANSWER, offered, rng, &mut wire);
        let mut rng = AesPrg::from_rng(rng);
        let pads = base::respond(&offered.domain, &mut rng, &mut wire)?;
        Ok((Self::start(config, &pads, &mut rng, &mut wire), wire.outgoing))
    }

    /// Becomes the receiver of the opposite direction, with the COTs in place of base OTs, and
    /// makes the message for [`Sender::reversed`].
    ///
    /// # Panics
    /// Unless there are [`REVERSAL_COTS`] COTs.
    pub fn reversed(mut cots: SenderCots, mode: Mode, rng: &mut impl CryptoRng) -> (Self, Vec<u8>) {
        let mut wire = Wire::new(&[], reversal_len(mode));
        let config = write_preamble(REVERSAL, reversed_config(&cots.cots, mode), rng, &mut wire);
        let mut rng = AesPrg::from_rng(rng);
        let [mut m0, mut m1] = [(); 2].map(|()| SecretVec::<[u8; 16]>::zeroed(REVERSAL_COTS));
        cots.random_ots(16, m0.as_flattened_mut(), m1.as_flattened_mut());
        let pair = |index: usize| [m0[index], m1[index]].map(Block::from_le_bytes);
        let pads: SecretVec<_> = (0..REVERSAL_COTS).map(pair).collect();
        (Self::start(config, &pads, &mut rng, &mut wire), wire.outgoing)
    }

    fn start(
        Config { domain, mode }: Config,
        pads: &[[Block; 2]],
        rng: &mut AesPrg,
        wire: &mut Wire<'_>,
    ) -> Self {
        let softspoken = SoftSpoken::receiver(&domain, pads, rng, wire);
        Self(Generator::start(domain, mode, End::Receiver, softspoken, wire))
    }
}

fn reversed_config(cots: &crate::correlation::Cots, mode: Mode) -> Config {
    assert_eq!(cots.len(), REVERSAL_COTS, "the opposite direction starts from 128 COTs");
    let domain = cots.domain.child("latticework ot v1 reversal", cots.first.to_le_bytes());
    Config { domain, mode }
}

fn with_nonce(Config { domain, mode }: Config, nonce: &[u8; 32]) -> Config {
    let mut transcript = domain.transcript("latticework ot v1 nonce");
    let digest = transcript.number(mode as u64).field(nonce).digest();
    Config { domain: Domain { digest, ..domain }, mode }
}

/// The nonce is drawn apart from the secrets, so that the constant-time check can tell it from them.
fn write_preamble(
    kind: Kind,
    config: Config,
    rng: &mut impl CryptoRng,
    wire: &mut Wire<'_>,
) -> Config {
    let mut nonce = [0; 32];
    rng.fill_bytes(&mut nonce);
    let mut writer = Writer::new();
    Header::new(kind, VERSION, config.mode as u8).write(&mut writer);
    writer.bytes(&config.domain.digest).bytes(&nonce);
    wire.outgoing.extend(writer.finish());
    with_nonce(config, &nonce)
}

/// Checks the preamble, and that the whole message has `len` bytes.
fn read_preamble(
    kind: Kind,
    config: Config,
    len: usize,
    wire: &mut Wire<'_>,
) -> Result<Config, Error> {
    let mut reader = Reader::new(wire.incoming);
    let header = Header::expect(&mut reader, kind, VERSION)?;
    if header.parameter_set != config.mode as u8 || *reader.array()? != config.domain.digest {
        return Err(Error::Mismatch);
    }
    Error::check_length(wire.incoming, len)?;
    let nonce = reader.array()?;
    wire.incoming = &wire.incoming[reader.position()..];
    Ok(with_nonce(config, nonce))
}
