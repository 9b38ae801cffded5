//! The state of one end after setup. Both ends run this code, each as its [`End`].

use crate::correlation::{Cots, End, Voles};
use crate::ferret::cot::{STARTING_COTS, SilentCots};
use crate::ferret::vole::SilentVoles;
use crate::hash::{Domain, Hasher};
use crate::softspoken::{self, SoftSpoken};
use crate::wire::Wire;
use crate::{Error, Mode};

/// A request for more than this is a mistake, and below it no length overflows.
const MAX_REQUEST: u64 = 1 << 40;

/// A batch, and the message for the other end.
pub(crate) type Extended<T> = Result<(T, Vec<u8>), Error>;

pub(crate) enum Extension {
    SoftSpoken(SoftSpoken),
    Silent { cots: Box<SilentCots>, voles: Option<Box<SilentVoles>> },
}

pub(crate) struct Generator {
    pub(crate) end: End,
    pub(crate) extension: Extension,
    /// What is left of the last group. It also counts the hash indices.
    stock: Cots,
    cots_served: u64,
    voles_served: u64,
}

impl Generator {
    /// The bytes that the receiver sends to [`start`](Self::start) after SoftSpoken's trees.
    pub(crate) const fn starting_len(mode: Mode) -> usize {
        match mode {
            Mode::SoftSpoken => 0,
            Mode::Silent => softspoken::traffic(STARTING_COTS as u64) as usize,
        }
    }

    pub(crate) fn start(
        domain: Domain,
        mode: Mode,
        end: End,
        mut softspoken: SoftSpoken,
        wire: &mut Wire<'_>,
    ) -> Self {
        let extension = match mode {
            Mode::SoftSpoken => Extension::SoftSpoken(softspoken),
            Mode::Silent => {
                let mut cots = Cots::new(domain, &end);
                while cots.len() < STARTING_COTS {
                    cots.push(softspoken.next_group(wire));
                }
                Extension::Silent { cots: Box::new(SilentCots::new(cots)), voles: None }
            }
        };
        Self { stock: Cots::new(domain, &end), end, extension, cots_served: 0, voles_served: 0 }
    }

    pub(crate) fn mode(&self) -> Mode {
        match self.extension {
            Extension::SoftSpoken(_) => Mode::SoftSpoken,
            Extension::Silent { .. } => Mode::Silent,
        }
    }

    pub(crate) fn speaks(&self) -> bool {
        matches!(self.end, End::Sender { .. }) == (self.mode() == Mode::Silent)
    }

    /// The lengths of the incoming and the outgoing message of the next request.
    pub(crate) fn lengths(&self, cots: usize, voles: usize) -> (usize, usize) {
        let (cots, voles) = (cots as u64, voles as u64);
        assert!(cots.max(voles) <= MAX_REQUEST, "a request is for at most 2^40 correlations");
        let traffic =
            |cots, voles| self.mode().traffic(self.cots_served + cots, self.voles_served + voles);
        let len = usize::try_from(traffic(cots, voles) - traffic(0, 0))
            .expect("the message fits in memory");
        if self.speaks() { (0, len) } else { (len, 0) }
    }

    pub(crate) fn cots(&mut self, count: usize, incoming: &[u8]) -> Extended<Cots> {
        let mut wire = self.wire(count, 0, incoming)?;
        self.cots_served += count as u64;
        Ok((self.extend(count, &mut wire), wire.outgoing))
    }

    pub(crate) fn voles(&mut self, count: usize, incoming: &[u8]) -> Extended<Voles> {
        let mut wire = self.wire(0, count, incoming)?;
        let (mode, first) = (self.mode(), self.voles_served);
        self.voles_served += count as u64;
        let spent = mode.cots_for_voles(self.voles_served) - mode.cots_for_voles(first);
        let mut cots = self.extend(spent as usize, &mut wire);
        let columns = match &mut self.extension {
            Extension::Silent { voles, .. } if count > 0 => voles
                .get_or_insert_with(|| Box::new(SilentVoles::new(&mut cots)))
                .extend(count, cots, &mut self.end, &mut wire),
            _ => cots.pack(128),
        };
        let hasher = Hasher::new(&self.stock.domain, "latticework ot v1 vole hash");
        Ok((Voles { hasher, first, bits: 128, columns }, wire.outgoing))
    }

    fn wire<'a>(&self, cots: usize, voles: usize, incoming: &'a [u8]) -> Result<Wire<'a>, Error> {
        let (incoming_len, outgoing_len) = self.lengths(cots, voles);
        Error::check_length(incoming, incoming_len)?;
        Ok(Wire::new(incoming, outgoing_len))
    }

    fn extend(&mut self, count: usize, wire: &mut Wire<'_>) -> Cots {
        while self.stock.len() < count {
            self.stock.push(match &mut self.extension {
                Extension::SoftSpoken(softspoken) => softspoken.next_group(wire),
                Extension::Silent { cots, .. } => cots.next_group(&mut self.end, wire),
            });
        }
        self.stock.take(count)
    }
}
