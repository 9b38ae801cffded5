//! A record with its file.

use std::io::{Read, Seek, SeekFrom};
use std::thread;
use std::time::{Duration, Instant};

use ureq::http::Method;

use super::{Call, Client};
use crate::{Cause, Error, PIECE_LEN, Posted, Upload, UsageError};

/// How often an upload is taken up again after the board lost its place, as in a restart.
const RESTARTS: usize = 8;
/// The least pace, in bytes a second, at which a board is expected to check a file.
const CHECK_RATE: u64 = 16 << 20;

impl Client {
    /// Logs a record with its file, of which it sends only what the board lacks. So after any
    /// error, the same call carries on. `progress` hears the bytes that are there, and their total.
    pub fn append_with_file(
        &self,
        record: &[u8],
        mut file: impl Read + Seek,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Posted, Error> {
        let length = file.seek(SeekFrom::End(0)).map_err(lattice_store::Error::from)?;
        let (mut restarts, mut has_started_over) = (0..RESTARTS, false);
        loop {
            let begin = Call::send(Method::POST, "uploads", record);
            let upload: Upload = self.patiently(length, || self.text(&begin))?;
            if upload.length != length {
                return Err(UsageError::FileLength { length, promised: upload.length }.into());
            }
            let sent = self.send_rest(upload, &mut file, &mut progress);
            let error = match sent.and_then(|()| self.finish(record, length)) {
                Ok(posted) => return Ok(posted),
                Err(error) => error,
            };
            match error.cause() {
                // What the board had may have been damaged in a crash. It is gone now.
                Some(Cause::WrongFile) if upload.received > 0 && !has_started_over => {
                    has_started_over = true;
                }
                Some(Cause::OutOfStep | Cause::Busy) if restarts.next().is_some() => {}
                _ => return Err(error),
            }
        }
    }

    fn send_rest(
        &self,
        Upload { token, received, length }: Upload,
        file: &mut (impl Read + Seek),
        progress: &mut impl FnMut(u64, u64),
    ) -> Result<(), Error> {
        file.seek(SeekFrom::Start(received)).map_err(lattice_store::Error::from)?;
        progress(received, length);
        let mut buffer = vec![0; PIECE_LEN];
        for offset in (received..length).step_by(PIECE_LEN) {
            let piece = &mut buffer[..(length - offset).min(PIECE_LEN as u64) as usize];
            file.read_exact(piece).map_err(lattice_store::Error::from)?;
            let path = format!("uploads/{}/{offset}", hex::encode(token));
            self.call(&Call::send(Method::PUT, &path, piece))?;
            progress(offset + piece.len() as u64, length);
        }
        Ok(())
    }

    /// The board checks the whole file before it answers, so it may be silent for longer.
    fn finish(&self, record: &[u8], length: u64) -> Result<Posted, Error> {
        let mut client = self.clone();
        client.set_timeout(self.time_to_check(length));
        self.patiently(length, || client.append(record))
    }

    /// Repeats a request while the board checks the file for an earlier one.
    fn patiently<T>(&self, length: u64, call: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        let (start, patience) = (Instant::now(), self.time_to_check(length));
        loop {
            match call() {
                Err(error) if error.cause() == Some(&Cause::Busy) && start.elapsed() < patience => {
                    thread::sleep(Duration::from_millis(200));
                }
                answer => return answer,
            }
        }
    }

    fn time_to_check(&self, length: u64) -> Duration {
        self.timeout + Duration::from_secs(length / CHECK_RATE)
    }
}
