//! The thread that keeps one mirror's files whole, and mends the board's from them.

use std::time::Duration;

use super::{Log, LogState, lock};
use crate::files::missing;
use crate::protocol::push::{Push, Signed};
use crate::transfer::in_lanes;
use crate::{Attachment, Cause, Client, Error, Part, Piece, Rules};

const CHECK_EVERY: Duration = Duration::from_secs(30);
const RETRY_EVERY: Duration = Duration::from_secs(2);

fn shown_files<R>(state: &LogState<R>) -> impl Iterator<Item = &Attachment> {
    state.files.values().filter(|it| it.position < state.shown).map(|it| &it.file)
}

pub(super) fn run<R: Rules>(log: &Log<R>, client: &Client) {
    let (mut seen, mut pause) = (0, CHECK_EVERY);
    while let Some(state) = log.rest(pause, |state| shown_files(state).count() > seen) {
        let files = Vec::from_iter(shown_files(&state).cloned());
        drop(state);
        (seen, pause) = (files.len(), CHECK_EVERY);
        for file in &files {
            if let Err(error) = level(log, client, file) {
                tracing::debug!(url = client.url(), file = file.name, %error, "file not copied");
                if matches!(error, Error::Network { .. }) {
                    pause = RETRY_EVERY;
                    break;
                }
            }
        }
    }
}

fn level<R: Rules>(log: &Log<R>, client: &Client, file: &Attachment) -> Result<(), Error> {
    let fetch = || match log.files.missing(file)?.is_empty() {
        true => Ok(()),
        false => log.files.copy_from(client, file),
    };
    let sent = send(log, client, file);
    fetch().and(sent)
}

/// Sends what the mirror lacks of a file, and has it made durable there.
pub(super) fn send<R: Rules>(
    log: &Log<R>,
    client: &Client,
    file: &Attachment,
) -> Result<(), Error> {
    let offer =
        Signed::write(&Push { offer: Some(file.clone()), ..Push::default() }, log.key(), &[]);
    let upload = client.offer(&offer, file)?;
    if upload.missing.is_empty() {
        return Ok(());
    }
    let put = |piece: Piece| {
        if lock(&log.state)?.is_closed {
            return Err(Cause::Broken.because("the board is closing").into());
        }
        let length = file.piece_len(piece).expect("the client checks the pieces");
        let bytes = log.files.files.get(file, piece, 0..length)?;
        match client.put_piece(&upload.token, piece, &bytes.ok_or_else(|| missing(file, piece))?) {
            // Our own copy may be what is wrong.
            Err(error) if error.cause() == Some(&Cause::WrongFile) => {
                log.files.recheck(file, piece).and(Err(error))
            }
            sent => sent,
        }
    };
    for part in [Part::Digests, Part::Items] {
        in_lanes(upload.missing.iter().copied().filter(|it| it.part == part), put, |_, ()| ())?;
    }
    let lacks = client.offer(&offer, file)?.missing;
    tracing::info!(url = client.url(), file = file.name, "file mirrored");
    let lost = || Cause::OutOfStep.because(format!("it does not keep the file {}", file.name));
    if lacks.is_empty() { Ok(()) } else { Err(lost().into()) }
}
