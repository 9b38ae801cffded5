//! Two connected ends, and checks of their outputs against schoolbook arithmetic.

use lattice_core::Backend;
use lattice_core::sample::AesPrg;
use lattice_wire::{PartyId, RunId};
use oblivious_transfer::passive::{REVERSAL_COTS, Receiver, Sender};
use oblivious_transfer::{
    Block, Config, Mode, ReceiverCots, ReceiverVoles, SenderCots, SenderVoles,
};

pub(crate) const MODES: [Mode; 2] = [Mode::SoftSpoken, Mode::Silent];

pub(crate) fn rng(seed: u8) -> AesPrg {
    AesPrg::new(&[seed; 32])
}

pub(crate) fn config_of(run: u8, parties: [u16; 2], mode: Mode) -> Config {
    let [sender, receiver] = parties.map(|number| PartyId::from_number(number).unwrap());
    Config::new(RunId::from_bytes([run; 32]), sender, receiver, mode)
}

pub(crate) fn config(mode: Mode) -> Config {
    config_of(0, [1, 2], mode)
}

pub(crate) struct Pair {
    pub(crate) sender: Sender,
    pub(crate) receiver: Receiver,
    /// The bytes since setup, and a hash of every message.
    pub(crate) traffic: u64,
    pub(crate) messages: blake3::Hasher,
}

/// Makes one request at both ends, the speaker first.
macro_rules! request {
    ($pair:ident.$call:ident($count:expr), $length:ident) => {{
        let announced = $pair.sender.$length($count) + $pair.receiver.$length($count);
        let (sent, received, message, reply);
        if $pair.sender.speaks() {
            (sent, message) = $pair.sender.$call($count, &[]).unwrap();
            (received, reply) = $pair.receiver.$call($count, &message).unwrap();
        } else {
            (received, message) = $pair.receiver.$call($count, &[]).unwrap();
            (sent, reply) = $pair.sender.$call($count, &message).unwrap();
        }
        assert_eq!((message.len(), reply.len()), (announced, 0));
        assert_eq!((sent.len(), received.len()), ($count, $count));
        $pair.traffic += message.len() as u64;
        $pair.messages.update(&message);
        (sent, received)
    }};
}

impl Pair {
    pub(crate) fn new(mode: Mode) -> Self {
        Self::seeded(mode, [Backend::active(); 2], 1)
    }

    pub(crate) fn seeded(mode: Mode, backends: [Backend; 2], seed: u8) -> Self {
        let [first, second] = backends.map(|backend| config(mode).with_backend(backend));
        let mut rng = rng(seed);
        let (offered, offer) = Sender::offer(first, &mut rng);
        let (receiver, answer) = Receiver::answer(second, &offer, &mut rng).unwrap();
        Self::connect(offered.finish(&answer).unwrap(), receiver, &[offer, answer].concat())
    }

    fn connect(sender: Sender, receiver: Receiver, setup: &[u8]) -> Self {
        assert_ne!(sender.speaks(), receiver.speaks());
        let mut messages = blake3::Hasher::new();
        messages.update(setup);
        Self { sender, receiver, traffic: 0, messages }
    }

    pub(crate) fn reversed(&mut self, mode: Mode) -> Self {
        let (sent, received) = self.cots(REVERSAL_COTS);
        let (receiver, message) = Receiver::reversed(sent, mode, &mut rng(2));
        let sender = Sender::reversed(received, mode, &message, &mut rng(3)).unwrap();
        Self::connect(sender, receiver, &message)
    }

    pub(crate) fn cots(&mut self, count: usize) -> (SenderCots, ReceiverCots) {
        request!(self.cots(count), cots_incoming_len)
    }

    pub(crate) fn voles(&mut self, count: usize) -> (SenderVoles, ReceiverVoles) {
        request!(self.voles(count), voles_incoming_len)
    }
}

pub(crate) fn bit(bits: &[u8], index: usize) -> bool {
    bits[index / 8] >> (index % 8) & 1 == 1
}

pub(crate) fn schoolbook(mut a: Block, b: Block) -> Block {
    let mut product = 0;
    for t in 0..128 {
        product ^= a * (b >> t & 1);
        a = a << 1 ^ (0x87 * (a >> 127));
    }
    product
}

/// Whether this many ones in `count` fair bits lie within six standard deviations.
pub(crate) fn is_balanced(ones: usize, count: usize) -> bool {
    (2.0 * ones as f64 - count as f64).abs() <= 6.0 * (count as f64).sqrt()
}

/// Checks A = K ⊕ r·Δ and the balance of r, and returns Δ.
pub(crate) fn check_cots((sent, received): (SenderCots, ReceiverCots)) -> Block {
    let ((delta, keys), (choices, macs)) = (sent.into_keys(), received.into_macs());
    assert_eq!((macs.len(), choices.len()), (keys.len(), keys.len().div_ceil(8)));
    let mut ones = 0;
    for (index, (key, mac)) in keys.iter().zip(macs.iter()).enumerate() {
        let choice = bit(&choices, index);
        ones += usize::from(choice);
        assert!(key ^ mac == *delta * Block::from(choice), "COT {index}");
    }
    assert_eq!(choices.iter().map(|byte| byte.count_ones() as usize).sum::<usize>(), ones);
    assert!(is_balanced(ones, keys.len()), "{ones} of {} choices are set", keys.len());
    assert!(is_balanced(delta.count_ones() as usize, 128));
    *delta
}

/// Checks A = K ⊕ r·Δ, and that r fills its bits and no others.
pub(crate) fn check_voles((sent, received): &(SenderVoles, ReceiverVoles), bits: usize) {
    assert_eq!((sent.scalar_bits(), received.scalar_bits()), (bits, bits));
    // Multiplying by Δ is linear, so a table of schoolbook products for each byte does it quickly.
    let tables: Vec<Vec<Block>> = (0..16)
        .map(|place| (0..256).map(|byte| schoolbook(sent.delta(), byte << (8 * place))).collect())
        .collect();
    let mut ones = 0;
    for (index, &scalar) in received.scalars().iter().enumerate() {
        let terms = tables.iter().zip(scalar.to_le_bytes()).map(|(row, byte)| row[byte as usize]);
        let product = terms.fold(0, |sum, term| sum ^ term);
        assert!(sent.keys()[index] ^ product == received.macs()[index], "VOLE {index}");
        assert!(scalar.leading_zeros() as usize >= 128 - bits);
        ones += scalar.count_ones() as usize;
    }
    assert!(is_balanced(ones, bits * sent.len()));
}

/// Spends `count` COTs, checks each random OT, and returns the sender's messages.
pub(crate) fn check_random_ots(
    (sent, received): &mut (SenderCots, ReceiverCots),
    count: usize,
    width: usize,
) -> [Vec<u8>; 2] {
    let choices = received.choices();
    let [mut m0, mut m1, mut chosen] = [1, 2, 3].map(|filler| vec![filler; count * width]);
    sent.random_ots(width, &mut m0, &mut m1);
    received.random_ots(width, &mut chosen);
    for index in 0..count {
        let place = index * width..(index + 1) * width;
        let expected = if bit(&choices, index) { &m1 } else { &m0 };
        assert_eq!(chosen[place.clone()], expected[place], "OT {index} of width {width}");
    }
    [m0, m1]
}
