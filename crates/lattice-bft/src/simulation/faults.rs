//! What a test can do to the network and the disks.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lattice_net::Bytes;

use super::Simulation;
use crate::node::Node;
use crate::storage::Memory;

impl<N: Node> Simulation<N> {
    /// The disk of a process.
    pub fn storage(&self, process: usize) -> &Arc<Memory> {
        &self.processes[process].storage
    }

    /// Kills a process and gives it another disk: an empty one, or a backup.
    pub fn set_storage(&mut self, process: usize, storage: Memory) {
        self.kill(process);
        self.processes[process].storage = Arc::new(storage);
        self.oracle.forget_votes(process);
    }

    /// Lets a process make this many more writes, and crash in the next. It restarts by itself.
    pub fn crash_after(&mut self, process: usize, writes: u64) {
        self.storage(process).fail_after(writes);
    }

    /// Cuts the link between two processes. Each may take three seconds to notice.
    pub fn cut(&mut self, first: usize, second: usize) {
        self.network.cuts.insert([first.min(second), first.max(second)]);
        self.review_links();
    }

    /// Undoes a [`cut`](Self::cut).
    pub fn mend(&mut self, first: usize, second: usize) {
        self.network.cuts.remove(&[first.min(second), first.max(second)]);
        self.review_links();
    }

    /// Cuts these processes off from all others.
    pub fn partition(&mut self, side: &[usize]) {
        for other in (0..self.processes.len()).filter(|other| !side.contains(other)) {
            self.network.cuts.extend(side.iter().map(|&one| [one.min(other), one.max(other)]));
        }
        self.review_links();
    }

    /// Undoes every cut and partition.
    pub fn heal(&mut self) {
        self.network.cuts.clear();
        self.review_links();
    }

    /// How long each message takes from now on.
    pub fn set_delay(&mut self, delay: Range<Duration>) {
        self.network.delay = delay;
    }

    /// The bytes a second that each traffic class of each link carries. By default there is no limit.
    pub fn set_bandwidth(&mut self, bytes: u64) {
        self.network.seconds_per_byte = 1.0 / bytes.max(1) as f64;
    }

    /// The chance that a message is lost. Its link breaks with it, and is made again.
    pub fn set_loss(&mut self, probability: f64) {
        self.network.loss = (probability * 2f64.powi(32)) as u64;
    }

    /// Drops each message of [`Replica::send`](crate::Replica::send) for which `passes`, given its
    /// sender and its receiver, is false. The link stays up.
    pub fn set_filter(&mut self, passes: impl FnMut(usize, usize, &Bytes) -> bool + 'static) {
        self.network.filter = Some(Box::new(passes));
    }

    /// Shows `tap` every message on every link, with its sender and its receiver.
    pub fn set_tap(&mut self, tap: impl FnMut(usize, usize, &Bytes) + 'static) {
        self.network.tap = Some(Box::new(tap));
    }

    /// The bytes that a process has received.
    pub fn received(&self, process: usize) -> u64 {
        self.network.received.get(&process).copied().unwrap_or_default()
    }

    /// Lets a fork happen without a panic, for a test in which too many members are faulty.
    pub fn allow_forks(&mut self) {
        self.oracle.allows_forks = true;
    }

    /// Runs for this long with partitions, cuts, loss, delays, kills and crashes in the middle of
    /// writes, all of these processes. At the end the network is whole and they are up.
    pub fn shake(&mut self, duration: Duration, processes: &[usize]) {
        let (end, delay, loss) =
            (self.now + duration, self.network.delay.clone(), self.network.loss);
        while self.now < end && !processes.is_empty() {
            let [one, other] =
                [(); 2].map(|()| processes[self.below(processes.len() as u64) as usize]);
            match self.below(12) {
                0 | 1 => {
                    let side: Vec<_> =
                        processes.iter().copied().filter(|_| self.below(2) == 0).collect();
                    self.network.cuts.clear();
                    self.partition(&side);
                }
                2 => self.cut(one, other),
                3 | 4 => self.heal(),
                5 => self.network.loss = [0, 1 << 24, 1 << 28][self.below(3) as usize],
                6 => self.network.delay.end = delay.end * [1, 1, 10, 100][self.below(4) as usize],
                7 => self.kill(one),
                8 | 9 => {
                    let writes = self.below(12);
                    self.crash_after(one, writes);
                }
                _ => self.revive(processes),
            }
            let pause = self.later(Duration::ZERO..duration / 10).min(end) - self.now;
            self.run_for(pause + Duration::from_micros(1));
        }
        (self.network.delay, self.network.loss) = (delay, loss);
        processes.iter().for_each(|&process| self.crash_after(process, u64::MAX));
        self.heal();
        self.revive(processes);
    }

    /// A process that ended with an error of its own stays down, so that the test sees it.
    fn revive(&mut self, processes: &[usize]) {
        for &process in processes {
            if self.error(process).is_none() {
                self.start(process);
            }
        }
    }
}
