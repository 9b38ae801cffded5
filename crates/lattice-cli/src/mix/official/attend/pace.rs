//! How long to wait before looking again.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

/// A board that is put right may show the same officials' records as before.
pub(super) const MOST_AFTER_TROUBLE: Duration = Duration::from_secs(30);

/// Pauses that grow by half each time.
pub(super) struct Backoff {
    pause: Duration,
    most: Duration,
    since: Instant,
}

impl Backoff {
    fn new(first_millis: u64, most_seconds: u64) -> Self {
        let (pause, most) =
            (Duration::from_millis(first_millis), Duration::from_secs(most_seconds));
        Self { pause, most, since: Instant::now() }
    }

    /// Between two cheap questions to the board.
    pub(super) fn polls() -> Self {
        Self::new(50, 15)
    }

    /// Between two readings of the log, while no official posts. Each adds to the ledger.
    pub(super) fn rounds() -> Self {
        Self::new(1000, 900)
    }

    /// Between two checks of an official's files by the board.
    pub(super) fn repairs() -> Self {
        Self::new(3000, 6 * 3600)
    }

    pub(super) fn next_pause(&mut self) -> Duration {
        let pause = self.pause;
        self.pause = (pause + pause / 2).min(self.most);
        pause
    }

    /// Starts the wait anew. The election moves, so a stall would be a new one.
    pub(super) fn postpone(&mut self) {
        *self = Self::repairs();
    }

    pub(super) fn is_due(&self, cost: Duration) -> bool {
        // However large the files, checking them takes a small part of the board's time.
        self.since.elapsed() >= self.pause.max(cost * 20)
    }

    pub(super) fn done(&mut self) {
        self.next_pause();
        self.since = Instant::now();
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
