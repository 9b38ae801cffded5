//! The thread that brings one mirror's log up to the target.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::commit::Guard;
use super::options::OnMirror;
use super::{Log, LogState, copier, lock};
use crate::NetworkFault::Garbled;
use crate::protocol::push::{MAX_NOTES, PUSH_LEN, Push, Signed};
use crate::store::{HELD, Row};
use crate::{Cause, Checkpoint, Client, Cosignature, Error, FILE_PIECE_LEN, MirrorFault, Rules};

/// An idle board pushes so often, to find a mirror that has gone or has lost its log.
const HEARTBEAT: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_millis(250);
/// A file of up to this length goes ahead of its record, and a longer one follows it.
const SMALL_FILE_LEN: u64 = 2 * FILE_PIECE_LEN as u64;

pub(super) struct Pusher {
    number: usize,
    client: Client,
    on_mirror: Option<OnMirror>,
    /// The mirror's size, as far as is known.
    size: Option<u64>,
    /// The held checkpoints that it has been sent.
    sent: HashMap<String, Checkpoint>,
    /// The [news](news) that it has had in full.
    has_had: Option<[u64; 3]>,
}

/// Changes whenever there is something to push.
fn news<R>(state: &LogState<R>) -> [u64; 3] {
    // A lone mirror's own line makes its checkpoint held.
    let held = if state.round.named.len() > 1 { state.shown } else { 0 };
    [state.round.number, state.edition, held]
}

impl Pusher {
    pub(super) fn new(number: usize, client: Client, on_mirror: Option<OnMirror>) -> Self {
        Self { number, client, on_mirror, size: None, sent: HashMap::new(), has_had: None }
    }

    pub(super) fn run<R: Rules>(mut self, log: &Log<R>) {
        let mut last_error = None;
        loop {
            let has_had = self.has_had;
            let is_due = |it: &LogState<R>| it.round.target.is_some() && has_had != Some(news(it));
            let Some(state) = log.rest(HEARTBEAT, is_due) else { return };
            if state.round.target.is_none() {
                continue;
            }
            let error = self.push(log, state).err();
            let said = error.as_ref().map(Error::to_string);
            if last_error != said {
                self.report(log, error.as_ref());
                last_error = said;
            }
            if error.is_some() {
                (self.size, self.has_had) = (None, None);
                drop(log.rest(RETRY_EVERY, |_| false));
            }
            // With nobody waiting, nobody else would store what has become held.
            if let Ok(state) = lock(&log.state)
                && state.waiters == 0
                && state.is_commit_due()
            {
                drop(log.commit(state));
            }
        }
    }

    fn report<R>(&self, log: &Log<R>, error: Option<&Error>) {
        let (url, Ok(mut state)) = (self.client.url(), lock(&log.state)) else { return };
        if let Some(error) = error {
            tracing::warn!(url, %error, "mirror failing");
            // Strangers hear this, and a mirror's URL may be private.
            let why = match error {
                Error::Refused(refusal) => format!("one says: {refusal}"),
                Error::Network { .. } => "one does not answer".to_owned(),
                _ => "one cannot be used".to_owned(),
            };
            state.round.failing.insert(self.number, why);
        } else {
            tracing::info!(url, "mirror working");
            state.round.failing.remove(&self.number);
        }
        drop(state);
        log.progressed.notify_all();
        self.on_mirror.iter().for_each(|hear| hear(url, error));
    }

    /// Sends the next records, as far as the target or the next mark.
    fn push<R: Rules>(&mut self, log: &Log<R>, state: Guard<'_, R>) -> Result<(), Error> {
        let target = state.round.target.clone().expect("callers check that there is one");
        let (goal, news) = (target.statement.size, news(&state));
        drop(state);
        let old = match self.size {
            Some(size) => size,
            None => self.ask_size()?,
        };
        if old > goal {
            return Err(MirrorFault::Ahead(self.client.url().to_owned()).into());
        }
        let records = Records::read(log, old, goal)?;
        let records = records.slices();
        let new = old + records.len() as u64;

        let state = lock(&log.state)?;
        let mut push = self.describe(&state, old, new);
        let is_all = new == goal && push.held.len() < MAX_NOTES;
        let goes_first = |file: &&crate::Attachment| {
            file.byte_len() <= SMALL_FILE_LEN || state.needed_files.contains(&file.name)
        };
        let ahead =
            Vec::from_iter(push.files.iter().map(|it| &it.file).filter(goes_first).cloned());
        let (statement, named) = (state.statement(new), state.round.named.clone());
        drop(state);
        for file in &ahead {
            match copier::send(log, &self.client, file) {
                Err(error) if error.cause() != Some(&Cause::Missing) => return Err(error),
                _ => {}
            }
        }
        // A shorter log with a time would be proof of truncation.
        let on_the_way = || Checkpoint::sign(statement.clone(), log.key(), 0);
        push.checkpoint = Some(if new == goal { target } else { on_the_way() });

        let answer = match self.client.push(&Signed::write(&push, log.key(), &records)) {
            Err(error) if error.cause() == Some(&Cause::OutOfStep) && self.ask_size()? != old => {
                return Ok(());
            }
            answer => answer?,
        };
        let line: Cosignature =
            answer.trim_end().parse().map_err(|_| self.client.fault(Garbled))?;
        let name = statement.mirror_name();
        let mirror = named.iter().position(|key| statement.is_signed(&line, &name, key));
        let mirror = mirror.ok_or_else(|| MirrorFault::Unnamed(self.client.url().to_owned()))?;
        (self.size, self.has_had) = (Some(new), is_all.then_some(news));
        self.sent.extend(push.held);

        let mut state = lock(&log.state)?;
        if new == goal && state.count(news[0], mirror, line) {
            state.round.failing.remove(&self.number);
            state.advance(log.key());
            log.progressed.notify_one();
            log.has_news.notify_all();
        }
        Ok(())
    }

    /// A mirror that is not where it was may have lost anything.
    fn ask_size(&mut self) -> Result<u64, Error> {
        let last = self.client.mirror_status()?.last;
        self.sent.clear();
        self.has_had = None;
        Ok(*self.size.insert(last.map_or(0, |last| last.statement.size)))
    }

    /// All of a push but its checkpoint and records.
    fn describe<R: Rules>(&self, state: &LogState<R>, old: u64, new: u64) -> Push {
        let is_alone = state.round.named.len() == 1;
        let head = state.head.clone().filter(|_| !is_alone).map(|head| (HELD.to_owned(), head));
        // The latest first, since the mirror must not go past a mark without its checkpoint.
        let marks = state.marks.range(..=new).rev();
        let marks = marks.filter_map(|(_, it)| Some((it.name.clone(), state.cosigned(&it.name)?)));
        let is_news = |(name, held): &(String, Checkpoint)| {
            let size = held.statement.size;
            (size <= old || size == new) && self.sent.get(name) != Some(held)
        };
        let files = state.files.values().filter(|it| (old..new).contains(&it.position));
        Push {
            old,
            is_alone,
            mark: state.marks.get(&new).map(|mark| mark.name.clone()),
            held: head.into_iter().chain(marks).filter(is_news).take(MAX_NOTES).collect(),
            files: files.cloned().collect(),
            ..Push::default()
        }
    }
}

/// The records of one push.
enum Records {
    Recent(Vec<Arc<Row>>),
    Stored(Vec<Vec<u8>>),
}

impl Records {
    /// At least one, unless the range is empty. They end at a mark, and hold at most one file.
    fn read<R>(log: &Log<R>, start: u64, goal: u64) -> Result<Self, Error> {
        let state = lock(&log.state)?;
        let files = state.files.values().map(|it| it.position + 1).filter(|&end| end > start);
        let marks = state.marks.range(start + 1..).take(1).map(|(&end, _)| end);
        let end = files.chain(marks).fold(goal, u64::min);
        let (recent, mut total) = (&state.round.recent, 0);
        if recent.front().is_some_and(|first| first.position <= start) {
            let rows = recent.iter().filter(|row| (start..end).contains(&row.position));
            let fits = |row: &&Arc<Row>| {
                total += size_of::<u32>() + row.length;
                row.position == start || total <= PUSH_LEN
            };
            return Ok(Self::Recent(rows.take_while(fits).cloned().collect()));
        }
        drop(state);
        let mut all = Vec::new();
        while start + (all.len() as u64) < end {
            for record in log.records(start + all.len() as u64..end)? {
                total += size_of::<u32>() + record.len();
                if total > PUSH_LEN && !all.is_empty() {
                    return Ok(Self::Stored(all));
                }
                all.push(record);
            }
        }
        Ok(Self::Stored(all))
    }

    fn slices(&self) -> Vec<&[u8]> {
        match self {
            Self::Recent(rows) => rows.iter().map(|row| &row.bytes[..]).collect(),
            Self::Stored(records) => records.iter().map(Vec::as_slice).collect(),
        }
    }
}
