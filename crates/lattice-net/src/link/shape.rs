//! Traffic shaping: a bandwidth and a delay, applied to what a link sends.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::frame::{Frame, MAX_DATA_LEN};
use crate::limits::LONGEST_WAIT;
use crate::lock;

/// Timers tick once a millisecond and round up, so this much early is the nearest to on time.
const EARLY: Duration = Duration::from_micros(750);
/// A delay below one tick is kept by the real clock instead.
const TICK: Duration = Duration::from_millis(1);
/// How far ahead frames are booked, so that a late timer leaves no gap on the wire.
const BOOKED_AHEAD: Duration = Duration::from_millis(10);

/// A bandwidth and a one-way delay, for measuring a protocol on a slower network than one has.
///
/// Each link has the bandwidth to itself, in each direction, unless the shape is
/// [`shared`](Self::shared). The delay adds to that of the real link, and is kept to about a
/// millisecond. A shorter one is too fine for tokio's timers: the link's task polls the real clock
/// for it, and a paused clock does not show it.
#[derive(Clone, Debug)]
pub struct Shape {
    bits_per_second: u64,
    delay: Duration,
    /// When the wire is next free.
    wire: Option<Arc<Mutex<Instant>>>,
}

impl Shape {
    /// 10 Gbit/s and 0.02 ms. This and the next three are the settings of the paper on multi-party
    /// private set union by Dong, Zhang, Bai and Chen.
    pub const LAN: Self = Self::new(10_000_000_000, Duration::from_micros(20));
    /// 1 Gbit/s and 40 ms.
    pub const WAN_1G: Self = Self::new(1_000_000_000, Duration::from_millis(40));
    /// 400 Mbit/s and 80 ms.
    pub const WAN_400M: Self = Self::new(400_000_000, Duration::from_millis(80));
    /// 50 Mbit/s and 80 ms.
    pub const WAN_50M: Self = Self::new(50_000_000, Duration::from_millis(80));

    /// A round trip takes twice the delay.
    ///
    /// # Panics
    /// If the bandwidth is zero.
    pub const fn new(bits_per_second: u64, delay: Duration) -> Self {
        assert!(bits_per_second > 0, "a link needs some bandwidth");
        Self { bits_per_second, delay, wire: None }
    }

    /// Makes all links that use a clone of the result share the bandwidth, as the processes of one
    /// machine do when its loopback device is shaped.
    #[must_use]
    pub fn shared(self) -> Self {
        Self { wire: Some(Arc::new(Mutex::new(Instant::now()))), ..self }
    }

    /// The bandwidth.
    pub const fn bits_per_second(&self) -> u64 {
        self.bits_per_second
    }

    /// The one-way delay.
    pub const fn delay(&self) -> Duration {
        self.delay
    }
}

/// The frames that are on their way along a shaped link.
pub(super) struct DelayLine {
    shape: Shape,
    wire: Arc<Mutex<Instant>>,
    /// When our last frame has left.
    booked_until: Instant,
    frames: VecDeque<InFlight>,
}

struct InFlight {
    frame: Frame,
    pushed: std::time::Instant,
    due: Instant,
}

impl DelayLine {
    pub(super) fn new(shape: Shape) -> Self {
        let now = Instant::now();
        let wire = shape.wire.clone().unwrap_or_else(|| Arc::new(Mutex::new(now)));
        Self { shape, wire, booked_until: now, frames: VecDeque::new() }
    }

    /// About two milliseconds' worth, so that substreams take turns as finely as packets would.
    pub(super) fn frame_len(&self) -> usize {
        (self.shape.bits_per_second / 4000).clamp(1400, MAX_DATA_LEN as u64) as usize
    }

    /// When the next frame may be pushed.
    pub(super) fn opens_at(&self) -> Instant {
        self.booked_until.checked_sub(BOOKED_AHEAD).unwrap_or(self.booked_until)
    }

    pub(super) fn push(&mut self, frame: Frame) {
        let seconds = 8.0 * frame.len() as f64 / self.shape.bits_per_second as f64;
        let mut free_at = lock(&self.wire);
        *free_at = Instant::now().max(*free_at) + Duration::from_secs_f64(seconds);
        self.booked_until = *free_at;
        let arrival = *free_at + self.shape.delay.min(LONGEST_WAIT);
        let due = arrival.checked_sub(EARLY).unwrap_or(arrival);
        self.frames.push_back(InFlight { frame, pushed: std::time::Instant::now(), due });
    }

    /// When the first frame arrives.
    pub(super) fn due_at(&self) -> Option<Instant> {
        self.frames.front().map(|first| first.due)
    }

    /// Takes the first frame, which must be due. It is safe to cancel.
    pub(super) async fn pop(&mut self) -> Option<Frame> {
        let (pushed, delay) = (self.frames.front()?.pushed, self.shape.delay);
        while delay < TICK && pushed.elapsed() < delay {
            tokio::task::yield_now().await;
        }
        self.frames.pop_front().map(|first| first.frame)
    }
}
