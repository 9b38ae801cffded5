//! What a link knows, with no I/O: its substreams, their credit, and which frame goes next.

use std::collections::{HashMap, VecDeque};
use std::task::Waker;

use bytes::Bytes;
use tokio::time::Instant;

use super::FIRST_WINDOW;
use super::frame::FrameKind::{Credit, Data, End, Leave, Ping, Pong, Stop};
use super::frame::{Frame, FrameHeader};
use crate::Fault;

/// The most substreams that a peer may use before we open them. Each can hold a first window.
const MAX_UNCLAIMED: usize = 1024;
/// Far more grants than can wait to be sent to a peer that reads them before it uses them.
const MAX_URGENT: usize = 1 << 14;
/// Smaller pieces are joined, so that a window of one-byte frames takes no more room than others.
const SMALL_PIECE: usize = 1024;

#[derive(Default)]
pub(super) struct LinkState {
    pub(super) substreams: HashMap<u64, SubstreamState>,
    unclaimed: usize,
    /// Frames that go before any data.
    urgent: VecDeque<Frame>,
    /// The substreams that have something to send, which take turns.
    turns: VecDeque<u64>,
    pong_due: bool,
    pub(super) driver: Option<Waker>,
    pub(super) leaving: bool,
    /// Set once the peer reads no more.
    pub(super) peer_left: Option<Fault>,
    /// Set once nothing more can arrive.
    pub(super) ended: Option<Fault>,
}

#[derive(Default)]
pub(super) struct SubstreamState {
    claimed: bool,
    /// Our handle is gone.
    released: bool,

    pub(super) inbox: VecDeque<Bytes>,
    pub(super) unread: usize,
    /// How much more the peer may send.
    pub(super) granted: usize,
    /// Whether the peer ended its data on purpose, once it has ended.
    pub(super) finished: Option<bool>,
    pub(super) reader: Option<Waker>,

    outbox: VecDeque<Parcel>,
    pub(super) unsent: usize,
    credit: usize,
    /// Whether we end our data on purpose, once we have no more.
    pub(super) ending: Option<bool>,
    end_sent: bool,
    /// Some of our data was thrown away, so its end must not pass for a whole one.
    cut: bool,
    pub(super) stopped: bool,
    has_turn: bool,
    pub(super) writer: Option<Waker>,
    /// The writer is woken once no more than this is unsent, or the credit has run out.
    pub(super) wake_at: usize,
}

pub(super) struct Parcel {
    pub(super) parts: [Bytes; 2],
    /// It may be dropped from then on, if none of it has gone.
    pub(super) expires: Option<Instant>,
}

impl Parcel {
    fn len(&self) -> usize {
        self.parts[0].len() + self.parts[1].len()
    }
}

impl SubstreamState {
    fn can_send(&self) -> bool {
        if self.outbox.is_empty() {
            self.ending.is_some() && !self.end_sent
        } else {
            self.credit > 0
        }
    }

    fn next_frame(&mut self, id: u64, most: usize) -> Frame {
        let Some(parcel) = self.outbox.front_mut() else {
            self.end_sent = true;
            return Frame::bare(End, id, u32::from(self.ending == Some(true) && !self.cut));
        };
        let len = parcel.len().min(self.credit).min(most);
        let first = len.min(parcel.parts[0].len());
        let payload = [parcel.parts[0].split_to(first), parcel.parts[1].split_to(len - first)];
        parcel.expires = None;
        if parcel.len() == 0 {
            self.outbox.pop_front();
        }
        self.credit -= len;
        self.unsent -= len;
        if self.unsent <= self.wake_at || self.credit == 0 {
            wake(&mut self.writer);
        }
        Frame::carrying(Data, id, payload)
    }

    fn take_data(&mut self, data: Bytes) {
        self.granted -= data.len();
        if self.released || data.is_empty() {
            return;
        }
        self.unread += data.len();
        match self.inbox.back_mut() {
            Some(last) if last.len().max(data.len()) < SMALL_PIECE => {
                *last = [&last[..], &data].concat().into();
            }
            _ => self.inbox.push_back(data),
        }
        wake(&mut self.reader);
    }

    fn stop(&mut self) {
        self.stopped = true;
        self.cut |= self.unsent > 0;
        self.outbox.clear();
        self.unsent = 0;
        wake(&mut self.writer);
    }
}

impl LinkState {
    /// A substream that one of our handles holds.
    pub(super) fn substream(&mut self, id: u64) -> &mut SubstreamState {
        self.substreams.entry(id).or_insert_with(|| {
            self.unclaimed += 1;
            SubstreamState { granted: FIRST_WINDOW, credit: FIRST_WINDOW, ..Default::default() }
        })
    }

    pub(super) fn claim(&mut self, id: u64) {
        self.substream(id).claimed = true;
        self.unclaimed -= 1;
    }

    pub(super) fn release(&mut self, id: u64) {
        let substream = self.substream(id);
        substream.released = true;
        substream.inbox.clear();
        substream.ending.get_or_insert(false);
        self.send_first(Frame::bare(Stop, id, 0));
        self.review(id);
    }

    pub(super) fn enqueue(&mut self, id: u64, parcel: Parcel) {
        let (substream, now) = (self.substream(id), Instant::now());
        if parcel.expires.is_some() {
            substream.outbox.retain(|waiting| waiting.expires.is_none_or(|expires| expires > now));
            substream.unsent = substream.outbox.iter().map(Parcel::len).sum();
        }
        substream.unsent += parcel.len();
        substream.outbox.push_back(parcel);
        self.review(id);
    }

    pub(super) fn send_first(&mut self, frame: Frame) {
        if self.ended.is_none() {
            self.urgent.push_back(frame);
            wake(&mut self.driver);
        }
    }

    /// Gives a substream a turn if it can use one, and forgets it once both ends are done with it.
    pub(super) fn review(&mut self, id: u64) {
        let Some(substream) = self.substreams.get_mut(&id) else { return };
        if substream.can_send() && !substream.has_turn {
            substream.has_turn = true;
            self.turns.push_back(id);
        } else if substream.released
            && substream.end_sent
            && substream.stopped
            && substream.finished.is_some()
        {
            self.substreams.remove(&id);
        }
        wake(&mut self.driver);
    }

    pub(super) fn next_frame(&mut self, most: usize) -> Option<Frame> {
        if std::mem::take(&mut self.pong_due) {
            return Some(Frame::bare(Pong, 0, 0));
        }
        if let Some(frame) = self.urgent.pop_front() {
            return Some(frame);
        }
        while let Some(id) = self.turns.pop_front() {
            let Some(substream) = self.substreams.get_mut(&id) else { continue };
            substream.has_turn = false;
            if substream.can_send() {
                let frame = substream.next_frame(id, most);
                self.review(id);
                return Some(frame);
            }
        }
        None
    }

    pub(super) fn has_unsent_data(&self) -> bool {
        self.substreams.values().any(|substream| substream.unsent > 0)
    }

    /// Checks a frame before its payload is read.
    pub(super) fn admit(&mut self, header: FrameHeader) -> Result<(), Fault> {
        if matches!(header.kind, Leave | Ping | Pong) {
            return Ok(());
        }
        if self.urgent.len() > MAX_URGENT + 8 * self.substreams.len() {
            return Err(Fault::NotReading);
        }
        if self.unclaimed >= MAX_UNCLAIMED && !self.substreams.contains_key(&header.substream) {
            return Err(Fault::Malformed(format!(
                "it uses over {MAX_UNCLAIMED} channels that we have not opened"
            )));
        }
        let substream = self.substream(header.substream);
        match header.kind {
            Data | End if substream.finished.is_some() => {
                Err(Fault::malformed("a channel went on after its end"))
            }
            Data => Fault::check_len(header.value as usize, substream.granted),
            _ => Ok(()),
        }
    }

    /// Acts on a frame that was admitted.
    pub(super) fn absorb(&mut self, header: FrameHeader, payload: Bytes) {
        let FrameHeader { kind, substream: id, value } = header;
        match kind {
            Data => return self.substream(id).take_data(payload),
            Credit => {
                let substream = self.substream(id);
                substream.credit = substream.credit.saturating_add(value as usize);
            }
            End => {
                let substream = self.substream(id);
                substream.finished = Some(value == 1);
                wake(&mut substream.reader);
            }
            Stop => self.substream(id).stop(),
            Leave => {
                let reason =
                    if payload.is_empty() { Fault::Closed } else { Fault::stopped(&payload) };
                self.peer_left.get_or_insert(reason);
                self.substreams.values_mut().for_each(SubstreamState::stop);
                return wake(&mut self.driver);
            }
            Ping => {
                self.pong_due = true;
                return wake(&mut self.driver);
            }
            Pong => return,
        }
        self.review(id);
    }

    /// What has arrived stays readable.
    pub(super) fn end(&mut self, fault: Fault) {
        let explained = self.peer_left.clone().filter(|_| fault == Fault::Closed);
        self.ended.get_or_insert(explained.unwrap_or(fault));
        self.urgent.clear();
        for substream in self.substreams.values_mut() {
            substream.stop();
            wake(&mut substream.reader);
        }
    }
}

fn wake(waker: &mut Option<Waker>) {
    if let Some(waker) = waker.take() {
        waker.wake();
    }
}
