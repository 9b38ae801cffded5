//! Many records, in order.
//!
//! A board cuts each answer at about [`PIECE_LEN`] bytes, and only an answer shows how many records
//! that is. So requests are sized by the last answer, and what one leaves out is asked for again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::thread;

use super::RECORD_LANES;
use super::lanes::Lanes;
use crate::{Error, PIECE_LEN, Published};

/// With so many bytes waiting for their turn, only the records that are due next are asked for.
const MAX_WAITING_BYTES: usize = 16 << 20;

/// Shows the records at `positions` to `visit`, in order and on this thread, while later ones are
/// on their way. They are not checked. An error comes after all the records that precede its cause.
pub fn fetch_records<E: From<Error>>(
    board: &dyn Published,
    positions: Range<u64>,
    mut visit: impl FnMut(Vec<u8>) -> Result<(), E>,
) -> Result<(), E> {
    let Range { start: mut due, end } = positions;
    // What nobody has asked for yet, from start to end.
    let mut gaps = BTreeMap::from([(due, end)]);
    let mut waiting = BTreeMap::<u64, Result<Vec<Vec<u8>>, Error>>::new();
    let (mut span, mut waiting_bytes, mut failed_at) = (u64::MAX, 0, end);
    thread::scope(|scope| {
        let mut lanes = Lanes::new(scope, RECORD_LANES);
        while due < end {
            while lanes.has_room()
                && let Some(gap) = gaps.first_entry()
                && (*gap.key() == due || waiting_bytes < MAX_WAITING_BYTES)
                && *gap.key() < failed_at
            {
                let (start, stop) = gap.remove_entry();
                let asked = start..stop.min(start.saturating_add(span));
                gaps.extend((asked.end < stop).then_some((asked.end, stop)));
                lanes.start(move || (asked.clone(), board.records(asked)))?;
            }
            // One answer at a time, so that a lane is filled again before the next is visited.
            if let Some(records) = waiting.remove(&due) {
                let records = records?;
                (due, waiting_bytes) = (due + records.len() as u64, waiting_bytes - cost(&records));
                records.into_iter().try_for_each(&mut visit)?;
                continue;
            }
            let Some((asked, answer)) = lanes.wait() else { continue };
            let answer = answer.and_then(|records| {
                let fits = (1..=asked.end - asked.start).contains(&(records.len() as u64));
                fits.then_some(records).ok_or(Error::WrongBytes { file: "the log".to_owned() })
            });
            match &answer {
                Ok(records) => {
                    let rest = asked.start + records.len() as u64;
                    gaps.extend((rest < asked.end).then_some((rest, asked.end)));
                    let bytes: usize = records.iter().map(|it| size_of::<u32>() + it.len()).sum();
                    span = (PIECE_LEN as u64 * records.len() as u64 / bytes as u64).max(1);
                    waiting_bytes += cost(records);
                }
                Err(_) => failed_at = failed_at.min(asked.start),
            }
            waiting.insert(asked.start, answer);
        }
        Ok(())
    })
}

fn cost(records: &[Vec<u8>]) -> usize {
    records.iter().map(|record| size_of::<Vec<u8>>() + record.len()).sum()
}
