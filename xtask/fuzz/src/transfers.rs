//! Oblivious transfer trusts its peer for secrecy, but must not panic on what the peer sends.

use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{Config, Error, Mode, ReceiverVoles, RunId, SenderVoles};

use crate::damage::Damage;
use crate::samples::{party, rng};

const COUNT: usize = 130;
const MESSAGES: usize = 4;

pub(crate) fn run(damage: Damage<'_>) {
    let choice = damage.choice(2 * MESSAGES);
    let (mode, mut number) = ([Mode::SoftSpoken, Mode::Silent][choice % 2], 0);
    drop(transfer(mode, |message| {
        number += 1;
        if number == 1 + choice / 2 { damage.apply(&message) } else { message }
    }));
}

pub(crate) fn voles() -> (SenderVoles, ReceiverVoles) {
    transfer(Mode::SoftSpoken, |message| message).unwrap()
}

fn transfer(
    mode: Mode,
    mut carry: impl FnMut(Vec<u8>) -> Vec<u8>,
) -> Result<(SenderVoles, ReceiverVoles), Error> {
    let (config, rng) =
        (Config::new(RunId::from_bytes([1; 32]), party(1), party(2), mode), &mut rng(6));
    let (offered, offer) = Sender::offer(config, rng);
    let (mut receiver, answer) = Receiver::answer(config, &carry(offer), rng)?;
    let mut sender = offered.finish(&carry(answer))?;
    if sender.speaks() {
        receiver.cots(COUNT, &carry(sender.cots(COUNT, &[])?.1))?;
        let (sent, message) = sender.voles(COUNT, &[])?;
        Ok((sent, receiver.voles(COUNT, &carry(message))?.0))
    } else {
        sender.cots(COUNT, &carry(receiver.cots(COUNT, &[])?.1))?;
        let (received, message) = receiver.voles(COUNT, &[])?;
        Ok((sender.voles(COUNT, &carry(message))?.0, received))
    }
}
