//! A record with its file.

use std::io::{Read, Seek};

use super::{Call, Client, Method};
use crate::NetworkFault::Garbled;
use crate::transfer::{Source, in_lanes};
use crate::{Attachment, Cause, Error, Hash, Part, Piece, Posted, Upload, UsageError};

/// How often in a row an upload is taken up again without having gained a piece.
const RESTARTS: usize = 8;
/// At the default timeout this is about the least pace that a board takes.
const BYTES_PER_TIMEOUT: usize = 512 << 10;
/// More than a line in the list of missing pieces.
const LINE_LEN: u64 = 32;

impl Client {
    /// Logs a record with its file, of which it sends only the pieces that the board lacks. So
    /// after any error the same call carries on, and for a logged record it repairs the board's
    /// copy. `progress` hears the bytes that are there, and their total.
    pub fn append_with_file(
        &self,
        record: &[u8],
        file: &Attachment,
        bytes: impl Read + Seek + Send,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Posted, Error> {
        let source = Source::new(file, bytes)?;
        let (mut restarts, mut fewest) = (0, usize::MAX);
        loop {
            let upload = self.begin_upload("uploads", record, file)?;
            if upload.missing.len() < fewest {
                (restarts, fewest) = (0, upload.missing.len());
            }
            let sent = self.send_missing(&upload, file, &source, &mut progress);
            match sent.and_then(|()| self.append(record)) {
                // The board has restarted, or has found its digests damaged.
                Err(error) if error.cause() == Some(&Cause::OutOfStep) && restarts < RESTARTS => {
                    restarts += 1;
                }
                answer => return answer,
            }
        }
    }

    /// Buffers on the way can take a whole piece at once. The board then seems silent for as long
    /// as the slow link behind them needs.
    fn patient_for(&self, length: usize) -> Self {
        let mut client = self.clone();
        client.set_timeout(self.timeout * (1 + length / BYTES_PER_TIMEOUT) as u32);
        client
    }

    pub(super) fn begin_upload(
        &self,
        path: &str,
        record: &[u8],
        file: &Attachment,
    ) -> Result<Upload, Error> {
        let lines = 1 + file.piece_count(Part::Digests) + file.piece_count(Part::Items);
        let limit = (lines * LINE_LEN) as usize;
        let upload: Upload =
            self.text(&Call { limit, ..Call::send(Method::Post, path, record) })?;
        if upload.file != file.id() {
            return Err(UsageError::OtherFile(format!("the attachment {}", file.name)).into());
        }
        let fits = upload.missing.iter().all(|&piece| file.piece_len(piece).is_some());
        if fits { Ok(upload) } else { Err(self.fault(Garbled)) }
    }

    pub(crate) fn put_piece(&self, token: &Hash, piece: Piece, bytes: &[u8]) -> Result<(), Error> {
        let path = format!("uploads/{}/{piece}", hex::encode(token));
        self.patient_for(bytes.len()).call(&Call::send(Method::Put, &path, bytes)).map(drop)
    }

    fn send_missing(
        &self,
        Upload { token, missing, .. }: &Upload,
        file: &Attachment,
        source: &Source<'_, impl Read + Seek + Send>,
        progress: &mut impl FnMut(u64, u64),
    ) -> Result<(), Error> {
        let send = |piece, bytes: Vec<u8>| self.put_piece(token, piece, &bytes);
        let (digests, items) =
            missing.split_at(missing.partition_point(|piece| piece.part == Part::Digests));
        let (length, total) = (|piece| file.piece_len(piece).unwrap_or(0), file.byte_len());
        let mut there = total - items.iter().copied().map(length).sum::<u64>();
        progress(there, total);
        if !digests.is_empty() {
            let all = source.digests()?;
            in_lanes(digests.iter().copied(), |it| send(it, all.piece(file, it)?), |_, ()| ())?;
        }
        let advance = |piece, ()| {
            there += length(piece);
            progress(there, total);
        };
        in_lanes(items.iter().copied(), |piece| send(piece, source.piece(piece)?), advance)
    }
}
