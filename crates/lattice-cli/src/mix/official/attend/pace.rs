//! How long to wait before looking again.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

/// Neither a board that is put right nor a file that it has lost need show as news.
pub(super) const MOST_AT_A_STANDSTILL: Duration = Duration::from_secs(30);

/// Pauses that grow by half each time.
pub(super) struct Backoff {
    pause: Duration,
    most: Duration,
}

impl Backoff {
    fn new(first_millis: u64, most_seconds: u64) -> Self {
        let (pause, most) =
            (Duration::from_millis(first_millis), Duration::from_secs(most_seconds));
        Self { pause, most }
    }

    /// Between two cheap questions to the board.
    pub(super) fn polls() -> Self {
        Self::new(50, 15)
    }

    /// The same for a board in this process, whose user is watching.
    pub(super) fn near_polls() -> Self {
        Self { most: Duration::from_millis(250), ..Self::polls() }
    }

    /// Between two readings of the log, while no official posts. Each that finds new ballots adds to the
    /// ledger.
    pub(super) fn rounds() -> Self {
        Self::new(1000, 900)
    }

    pub(super) fn next_pause(&mut self) -> Duration {
        let pause = self.pause;
        self.pause = (pause + pause / 2).min(self.most);
        pause
    }
}

/// Lines from the terminal. A thread waits for them, since a dealer may return at any moment, and
/// the election must then go on without an answer.
#[derive(Default)]
pub(super) struct Keyboard(Option<Receiver<String>>);

impl Keyboard {
    pub(super) fn read(&mut self, patience: Duration) -> Option<String> {
        let lines = self.0.get_or_insert_with(|| {
            let (sender, lines) = mpsc::channel();
            thread::spawn(move || {
                io::stdin().lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
            });
            lines
        });
        match lines.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => thread::sleep(patience),
            line => return line.ok(),
        }
        None
    }
}
