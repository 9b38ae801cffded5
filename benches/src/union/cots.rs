//! One pair's silent correlated OTs, with a thread for each end and TLS between them.

use std::panic::resume_unwind;
use std::thread;

use anyhow::ensure;
use lattice_core::system_rng;
use lattice_net::Channel;
use lattice_wire::RunId;
use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{Block, Config, Mode};
use tokio::runtime::Runtime;

/// What one round serves, so that each turn pays for one change of round.
pub(crate) const ROUND: usize = REQUESTS * REQUEST;
const REQUESTS: usize = 661;
const REQUEST: usize = 4 * 4096;

pub(crate) struct Ends {
    sender: Sender,
    receiver: Receiver,
    channels: [Channel; 2],
}

impl Ends {
    /// Does the base OTs.
    pub(crate) fn new(channels: [Channel; 2]) -> anyhow::Result<Self> {
        let [first, second] = [1, 0].map(|other| channels[other].peer());
        let config = Config::new(RunId::from_bytes([0; 32]), first, second, Mode::Silent);
        let (offered, offer) = Sender::offer(config, &mut system_rng());
        let (receiver, answer) = Receiver::answer(config, &offer, &mut system_rng())?;
        Ok(Self { sender: offered.finish(&answer)?, receiver, channels })
    }

    /// Computes every key, MAC and choice of [`ROUND`] COTs, and checks that their sums are a COT.
    pub(crate) fn round(&mut self, runtime: &Runtime) -> anyhow::Result<()> {
        let Self { sender, receiver, channels: [near, far] } = self;
        let send = || {
            let (mut delta, mut keys) = (0, 0);
            for _ in 0..REQUESTS {
                let (mut cots, message) = sender.cots(REQUEST, &[])?;
                runtime.block_on(near.send_bytes(message))?;
                cots.drain_keys(REQUEST, |offset, blocks| {
                    (delta, keys) = (offset, add(keys, blocks))
                });
            }
            anyhow::Ok((delta, keys))
        };
        let mut receive = || {
            let (mut choices, mut macs) = (0, 0);
            for _ in 0..REQUESTS {
                let message = far.receive_bytes(receiver.cots_incoming_len(REQUEST));
                let (mut cots, _) = receiver.cots(REQUEST, &runtime.block_on(message)?)?;
                choices = cots.choices().iter().fold(choices, |sum: u8, bits| sum ^ bits);
                cots.drain_macs(REQUEST, |blocks| macs = add(macs, blocks));
            }
            anyhow::Ok((Block::from(choices.count_ones() % 2), macs))
        };
        let (sent, received) = thread::scope(|scope| {
            let (sending, received) = (scope.spawn(send), receive());
            (sending.join().unwrap_or_else(|panic| resume_unwind(panic)), received)
        });
        let ((delta, key), (choice, mac)) = (sent?, received?);
        ensure!(key != 0 && mac == key ^ (choice * delta), "the OTs are not correlated");
        Ok(())
    }
}

fn add(start: Block, blocks: &[Block]) -> Block {
    blocks.iter().fold(start, |sum, block| sum ^ block)
}
