//! Links that behave as TCP does: in order while they last, and lost only as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use lattice_net::{Bytes, Fault, LinkEvent, TrafficClass};

use super::{Action, Simulation};
use crate::members::NodeId;
use crate::message::Transmission;
use crate::node::Node;

/// The time from a lost link to a new one.
const REDIAL: Range<Duration> = Duration::from_millis(1)..Duration::from_millis(100);

type Filter = Box<dyn FnMut(usize, usize, &Bytes) -> bool>;
type Tap = Box<dyn FnMut(usize, usize, &Bytes)>;

pub(super) struct Network {
    pub(super) delay: Range<Duration>,
    pub(super) seconds_per_byte: f64,
    /// Of 2^32.
    pub(super) loss: u64,
    /// Each pair is in order.
    pub(super) cuts: BTreeSet<[usize; 2]>,
    pub(super) filter: Option<Filter>,
    pub(super) tap: Option<Tap>,
    pub(super) received: BTreeMap<usize, u64>,
    links: BTreeMap<u64, Link>,
    made: u64,
    /// The link that each process believes it has to each identity.
    ends: BTreeMap<(usize, NodeId), u64>,
}

impl Default for Network {
    fn default() -> Self {
        let (loss, cuts, filter, tap, received, links, made, ends) = Default::default();
        let delay = Duration::from_millis(1)..Duration::from_millis(20);
        Self { delay, seconds_per_byte: 0.0, loss, cuts, filter, tap, received, links, made, ends }
    }
}

struct Link {
    processes: [usize; 2],
    ids: [NodeId; 2],
    /// For each sender and class, when its last message arrives.
    arrivals: [[Duration; 3]; 2],
}

pub(super) enum Delivery {
    Connect([usize; 2]),
    /// A link, the end of it that sent, and the message.
    Message(u64, usize, TrafficClass, Bytes),
    Break(u64),
    /// A process notices that its link to this identity has broken.
    Notice(u64, usize, NodeId),
}

impl<N: Node> Simulation<N> {
    /// Their identities, if nothing keeps the two apart.
    fn may_link(&self, pair: [usize; 2]) -> Option<[NodeId; 2]> {
        let [first, second] = pair.map(|process| &self.processes[process]);
        let ids = [first.id?, second.id?];
        let is_wanted = first.peers.contains(&ids[1]) && second.peers.contains(&ids[0]);
        (is_wanted && ids[0] != ids[1] && !self.network.cuts.contains(&pair)).then_some(ids)
    }

    /// As `may_link`, if neither has a link to the other or to its twin.
    fn needs_link(&self, pair: [usize; 2]) -> Option<[NodeId; 2]> {
        let Network { ends, links, .. } = &self.network;
        let is_linked = |end| ends.get(&end).is_some_and(|link| links.contains_key(link));
        self.may_link(pair)
            .filter(|ids| !is_linked((pair[0], ids[1])) && !is_linked((pair[1], ids[0])))
    }

    /// Breaks the links that may not be, and dials those that are missing.
    pub(super) fn review_links(&mut self) {
        let is_barred = |link: &Link| {
            link.processes.iter().all(|&process| self.is_up(process))
                && self.may_link(link.processes).is_none()
        };
        let barred: Vec<_> = self
            .network
            .links
            .iter()
            .filter(|(_, link)| is_barred(link))
            .map(|(&link, _)| link)
            .collect();
        // A cable that is pulled tells nobody.
        barred.into_iter().for_each(|link| self.break_link(link, Duration::from_secs(3)));
        let count = self.processes.len();
        for pair in (0..count).flat_map(|second| (0..second).map(move |first| [first, second])) {
            if self.needs_link(pair).is_some() {
                let time = self.later(REDIAL);
                self.schedule(time, Action::Network(Delivery::Connect(pair)));
            }
        }
    }

    fn break_link(&mut self, number: u64, longest_notice: Duration) {
        let Some(link) = self.network.links.remove(&number) else { return };
        for end in 0..2 {
            let notice = Delivery::Notice(number, link.processes[end], link.ids[1 - end]);
            let time = self.later(Duration::ZERO..longest_notice);
            self.schedule(time, Action::Network(notice));
        }
    }

    /// What a process sent before an orderly end still arrives.
    pub(super) fn drop_links(&mut self, process: usize, is_orderly: bool) {
        self.network.ends.retain(|(owner, _), _| *owner != process);
        let links = self.network.links.iter().filter(|(_, link)| link.processes.contains(&process));
        let last = |link: &Link| link.arrivals.into_iter().flatten().max().filter(|_| is_orderly);
        for (number, last) in links.map(|(&number, link)| (number, last(link))).collect::<Vec<_>>()
        {
            self.schedule(last.unwrap_or(self.now), Action::Network(Delivery::Break(number)));
        }
    }

    pub(super) fn transmit(
        &mut self,
        from: usize,
        Transmission { to, class, bytes }: Transmission,
    ) {
        let (time, is_lost) =
            (self.later(self.network.delay.clone()), self.below(1 << 32) < self.network.loss);
        let duration = Duration::from_secs_f64(bytes.len() as f64 * self.network.seconds_per_byte);
        let Network { ends, links, filter, tap, .. } = &mut self.network;
        let Some(&number) = ends.get(&(from, to)) else { return };
        let Some(link) = links.get_mut(&number) else { return };
        let end = usize::from(link.processes[1] == from);
        let receiver = link.processes[1 - end];
        tap.iter_mut().for_each(|tap| tap(from, receiver, &bytes));
        if class == TrafficClass::Bulk
            && filter.as_mut().is_some_and(|passes| !passes(from, receiver, &bytes))
        {
            return;
        }
        let arrival = &mut link.arrivals[end][class as usize];
        *arrival = time.max(*arrival) + duration;
        let time = *arrival;
        let delivery = if is_lost {
            Delivery::Break(number)
        } else {
            Delivery::Message(number, end, class, bytes)
        };
        self.schedule(time, Action::Network(delivery));
    }

    pub(super) fn deliver(&mut self, delivery: Delivery) {
        match delivery {
            Delivery::Connect(processes) => {
                let Some(ids) = self.needs_link(processes) else { return };
                self.network.made += 1;
                let number = self.network.made;
                self.network
                    .links
                    .insert(number, Link { processes, ids, arrivals: Default::default() });
                let ends = [(processes[0], ids[1]), (processes[1], ids[0])];
                self.network.ends.extend(ends.map(|end| (end, number)));
                ends.into_iter()
                    .for_each(|(process, peer)| self.tell(process, peer, LinkEvent::Up));
            }
            Delivery::Message(number, end, class, bytes) => {
                let Some(link) = self.network.links.get(&number) else { return };
                let (process, peer) = (link.processes[1 - end], link.ids[end]);
                if self.network.ends.get(&(process, peer)) == Some(&number) {
                    *self.network.received.entry(process).or_default() += bytes.len() as u64;
                    self.tell(process, peer, LinkEvent::Message(class, bytes));
                }
            }
            Delivery::Break(number) => {
                self.break_link(number, self.network.delay.end);
                self.review_links();
            }
            Delivery::Notice(number, process, peer) => {
                if self.network.ends.get(&(process, peer)) == Some(&number) {
                    self.network.ends.remove(&(process, peer));
                    self.tell(process, peer, LinkEvent::Down(Fault::Closed));
                }
            }
        }
    }

    pub(crate) fn tell(&mut self, process: usize, from: NodeId, event: LinkEvent) {
        if let Some(runner) = &mut self.processes[process].runner {
            runner.node.replica().receive(from, event);
            self.turn(process, Vec::new());
        }
    }
}
