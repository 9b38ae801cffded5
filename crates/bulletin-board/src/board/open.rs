//! The ways to open a board: to serve it, to read it, and to rebuild it.

use std::path::Path;
use std::time::Duration;

use super::commit::notes_of;
use super::load::held_size;
use super::pusher::Pusher;
use super::replica::Served;
use super::{Board, LogState, Options, Replica, Role, Storage, copier, lock};
use crate::held::majority;
use crate::protocol::push::{Push, Signed};
use crate::store::{Commit, HELD};
use crate::{Cause, Client, Error, MirrorFault, Rules, SigningKey, VerifyingKey};

/// How long a mirror may be silent.
const MIRROR_TIMEOUT: Duration = Duration::from_secs(15);

impl<R: Rules> Board<R> {
    /// Opens the log in an existing directory, or starts one there. `rules` must be fresh, and
    /// `clock` gives the POSIX time, as [`lattice_wire::now`] does.
    ///
    /// Every stored record is read and checked against the stored root.
    pub fn open(
        directory: impl AsRef<Path>,
        key: SigningKey,
        rules: R,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::open_with(directory, key, rules, clock, &Options::default())
    }

    /// As [`open`](Self::open), with mirrors or other storage.
    ///
    /// It first asks every mirror, and fails with [`Error::Network`] if one does not answer. It
    /// then fetches the records, files and cosignatures that it lacks, so the directory may be an
    /// old copy or an empty one. The mirrors must be those that the [rules](Rules::mirrors) name.
    pub fn open_with(
        directory: impl AsRef<Path>,
        key: SigningKey,
        rules: R,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
        options: &Options,
    ) -> Result<Self, Error> {
        let public = key.verifying_key();
        let opened = options.storage.open(directory.as_ref(), &public)?;
        let peers = Peers::greet(options, &key)?;
        let asked = Vec::from_iter(peers.asked.iter().cloned().map(Served));
        let replicas = Vec::from_iter(asked.iter().map(|it| it as &dyn Replica));
        let mut state = LogState::gather(&opened, rules, &public, &replicas)?;
        if !state.tree.is_empty() {
            peers.require(&state.round.named)?;
        }
        let Peers { asked, keys, skipped } = peers;
        (state.round.reached, state.round.peers) = (keys, asked.len() + skipped.len());
        state.clock = state.clock.max(clock().min(i64::MAX as u64));
        let mut board = Self::new(opened, state, Some(key), Role::Writer);
        board.clock = Box::new(clock);

        // A fresh signature makes a board that has lost records convict itself. Its time must be
        // durable first, and a full disk must not keep readers out.
        let log = board.log.clone();
        if log.commit(lock(&log.state)?).is_err() {
            let mut state = lock(&log.state)?;
            (state.clock, state.commit_failed) = (state.stored.1, false);
            state.sign_stored(log.key());
            state.advance(log.key());
        }
        for (number, client) in asked.into_iter().chain(skipped).enumerate() {
            let pusher = Pusher::new(number, client.clone(), options.on_mirror.clone());
            board.spawn("board push", |log| pusher.run(log))?;
            board.spawn("board copy", move |log| copier::run(log, &client))?;
        }
        // Mirrors that are far behind keep only posts waiting.
        match log.wait_until(lock(&log.state)?, |state| state.shown == state.tree.len()) {
            Err(error) if error.cause() != Some(&Cause::Unmirrored) => {
                tracing::warn!(%error, "checkpoint not stored");
            }
            _ => {}
        }
        tracing::info!(records = lock(&log.state)?.tree.len(), "board opened");
        Ok(board)
    }

    /// Opens a board to read what it has shown. It takes no posts, asks no mirror and signs no new
    /// time, so the directory may be a backup. In PostgreSQL the board may be running.
    pub fn read(
        directory: impl AsRef<Path>,
        key: SigningKey,
        rules: R,
        storage: &Storage,
    ) -> Result<Self, Error> {
        let opened = storage.open_to_read(directory.as_ref(), &key.verifying_key())?;
        let (store, saved) = (&*opened.store, opened.store.saved()?);
        let mut state = LogState::new(rules, Some(key.verifying_key()), saved.clock);
        let held = held_size(store, &saved)?;
        state.replay(&opened, held.unwrap_or(saved.size), &[])?;
        state.show_saved(store, &saved)?;
        if held.is_none() {
            state.require_root(store, &saved)?;
            state.stored.0 = saved.size;
            state.sign_stored(&key);
        }
        Ok(Self::new(opened, state, None, Role::Reader))
    }

    /// Extends the log in a directory, which may be empty, to the longest of `replicas`, and gives
    /// it for [reading](Self::read). Each file comes from whichever has it, or stays missing.
    ///
    /// Copies that are not of one log are a [`MirrorFault::Fork`]. After an interruption the same
    /// call carries on, and until it has ended a board without mirrors must not be opened.
    pub fn restore(
        directory: impl AsRef<Path>,
        key: SigningKey,
        rules: R,
        storage: &Storage,
        replicas: &[&dyn Replica],
    ) -> Result<Self, Error> {
        let opened = storage.open(directory.as_ref(), &key.verifying_key())?;
        let mut state = LogState::gather(&opened, rules, &key.verifying_key(), replicas)?;
        state.sign_stored(&key);
        // Readers of a shared store have no key, and show only what its notes say.
        if opened.store.is_shared() && state.round.named.is_empty() {
            let head = state.head.clone().map(|head| (HELD.to_owned(), head));
            let notes = &notes_of(&state.marked.clone().into_iter().chain(head).collect());
            let (size, root, clock) = (state.tree.len(), state.tree.root(), state.clock);
            opened.store.commit(&Commit { rows: &[], size, root, clock, notes })?;
        }
        Ok(Self::new(opened, state, None, Role::Reader))
    }
}

struct Peers {
    asked: Vec<Client>,
    /// Of those that were asked.
    keys: Vec<VerifyingKey>,
    skipped: Vec<Client>,
}

impl Peers {
    fn greet(options: &Options, key: &SigningKey) -> Result<Self, Error> {
        let (mut asked, mut skipped) = (Vec::<Client>::new(), Vec::<Client>::new());
        for (at, url) in options.without.iter().chain(&options.mirrors).enumerate() {
            let mut client = Client::new(url)?;
            client.set_timeout(MIRROR_TIMEOUT);
            if asked.iter().chain(&skipped).all(|other| other.url() != client.url()) {
                if at < options.without.len() { &mut skipped } else { &mut asked }.push(client);
            }
        }
        let all = asked.len() + skipped.len();
        if asked.len() < majority(all) {
            return Err(MirrorFault::NoMajority { skipped: skipped.len(), all }.into());
        }
        let mut keys = Vec::new();
        for client in &asked {
            let url = || client.url().to_owned();
            let greeted = client.mirror_status().and_then(|status| {
                client.push(&Signed::write(&Push::default(), key, &[])).map(|_| status.key)
            });
            let found = greeted.map_err(|error| match error.cause() {
                Some(Cause::NotFound) => MirrorFault::NotAMirror(url()).into(),
                Some(Cause::Rule(_)) => MirrorFault::OtherBoard(url()).into(),
                _ => error,
            })?;
            if let Some(at) = keys.iter().position(|other| *other == found) {
                return Err(MirrorFault::Twice(asked[at].url().to_owned(), url()).into());
            }
            keys.push(found);
        }
        Ok(Self { asked, keys, skipped })
    }

    /// Whether these are the mirrors that a log names.
    fn require(&self, named: &[VerifyingKey]) -> Result<(), MirrorFault> {
        let given = self.asked.len() + self.skipped.len();
        match self.keys.iter().position(|key| !named.contains(key)) {
            Some(at) => Err(MirrorFault::Unnamed(self.asked[at].url().to_owned())),
            None if given != named.len() => Err(MirrorFault::Count { named: named.len(), given }),
            None => Ok(()),
        }
    }
}
