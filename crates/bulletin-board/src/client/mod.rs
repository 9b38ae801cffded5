//! A blocking client of a board's HTTP interface.

mod download;
#[cfg(feature = "client")]
mod http;
#[cfg(feature = "store")]
mod mirror;
#[cfg(feature = "client")]
mod proxy;
mod transport;
mod upload;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "client")]
pub use http::fetch_url;
pub use transport::{Call, Method, Transport};

use crate::NetworkFault::{self, Garbled};
use crate::protocol::{Text, read_records, read_refusal};
use crate::{
    Cause, Checkpoint, Consistency, Cosignature, Error, Hash, LoggedFile, MAX_ANSWER_LEN,
    MAX_RECORD_LEN, PIECE_LEN, Piece, Posted, Published, VerifyingKey,
};

const TIMEOUT: Duration = Duration::from_secs(60);

/// A board across a network. Its calls block, and clones share its connections.
#[derive(Clone, Debug)]
pub struct Client {
    url: String,
    timeout: Duration,
    transport: Arc<dyn Transport>,
}

impl Client {
    /// A client whose requests go by `transport`. Errors name the board by `url`.
    pub fn over(url: &str, transport: impl Transport + 'static) -> Self {
        Self { url: url.to_owned(), timeout: TIMEOUT, transport: Arc::new(transport) }
    }

    /// The board's URL, without a final slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// How long the board may be silent: a minute by default, and at most a day.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout.min(Duration::from_secs(86_400));
    }

    /// Logs a record that has no file. A known ID keeps its position. The answer is not checked.
    pub fn append(&self, record: &[u8]) -> Result<Posted, Error> {
        self.text(&Call::send(Method::Post, "records", record))
    }

    /// Adds a line to a marked checkpoint.
    pub fn cosign(&self, mark: &str, line: &Cosignature) -> Result<(), Error> {
        let (path, line) = (format!("checkpoint/{mark}"), line.to_string());
        self.call(&Call::send(Method::Post, &path, line.as_bytes())).map(drop)
    }

    /// Gives the body of a successful answer.
    fn call(&self, call: &Call<'_>) -> Result<Vec<u8>, Error> {
        let (status, body) =
            self.transport.send(call, self.timeout).map_err(|it| self.fault(it))?;
        match read_refusal(status, &body) {
            _ if (200..300).contains(&status) => Ok(body),
            // What the board has no route for is a wrong URL, not a wrong request.
            Some(refusal) if refusal.cause == Cause::BadRequest && call.method == Method::Get => {
                Err(self.fault(NetworkFault::WrongPath(refusal.reason)))
            }
            Some(refusal) => Err(refusal.into()),
            None => Err(self.fault(NetworkFault::HttpStatus(status))),
        }
    }

    pub(crate) fn fault(&self, fault: NetworkFault) -> Error {
        Error::Network { url: self.url.clone(), fault }
    }

    fn text<T: Text>(&self, call: &Call<'_>) -> Result<T, Error> {
        let body = self.call(call)?;
        str::from_utf8(&body).ok().and_then(T::read).ok_or_else(|| self.fault(Garbled))
    }

    fn optional<T: Text>(&self, path: &str) -> Result<Option<T>, Error> {
        match self.text(&Call::get(path)) {
            Err(error) if error.cause() == Some(&Cause::NotFound) => Ok(None),
            found => found.map(Some),
        }
    }
}

impl Published for Client {
    fn key(&self) -> Result<VerifyingKey, Error> {
        let raw = self.call(&Call::get("key"))?;
        raw.as_array().map(VerifyingKey::from_raw).ok_or_else(|| self.fault(Garbled))
    }

    fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        self.optional("checkpoint")
    }

    fn marked(&self, mark: &str) -> Result<Option<Checkpoint>, Error> {
        self.optional(&format!("checkpoint/{mark}"))
    }

    fn records(&self, Range { start, end }: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let path = format!("records/{start}/{end}");
        let limit = PIECE_LEN + size_of::<u32>() + MAX_RECORD_LEN;
        let records = read_records(&self.call(&Call { limit, ..Call::get(&path) })?);
        let expected = 1..=end.saturating_sub(start);
        records
            .filter(|some| expected.contains(&(some.len() as u64)))
            .ok_or_else(|| self.fault(Garbled))
    }

    fn files(&self) -> Result<Vec<LoggedFile>, Error> {
        self.list_files()
    }

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.read_range(&format!("files/{name}"), bytes)
    }

    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.read_range(&format!("digests/{name}"), bytes)
    }

    fn recheck(&self, name: &str, piece: Piece) -> Result<(), Error> {
        self.call(&Call::send(Method::Post, &format!("recheck/{name}/{piece}"), &[])).map(drop)
    }

    fn ask(&self, path: &str) -> Result<Option<String>, Error> {
        match self.call(&Call { limit: MAX_ANSWER_LEN, ..Call::get(path) }) {
            Err(error) if error.cause() == Some(&Cause::NotFound) => Ok(None),
            body => String::from_utf8(body?).map(Some).map_err(|_| self.fault(Garbled)),
        }
    }

    fn inclusion_proof(&self, position: u64, size: u64) -> Result<Vec<Hash>, Error> {
        self.text(&Call::get(&format!("inclusion/{position}/{size}")))
    }

    fn consistency_proof(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        self.text(&Call::get(&format!("consistency/{old}/{new}")))
    }
}
