//! Blocking calls over a browser's requests, which cannot block.
//!
//! A request whose answer is not at hand fails, and is noted. The script carries what was noted, and
//! runs the same command again, until it needs nothing more.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde::{Deserialize, Serialize};
use tripwire_mixnet::light::{Call, Method, Transport, TransportFault};

/// What the script is to send.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Request {
    /// How many posts came before it, since a post changes what the same path gives.
    epoch: u32,
    path: String,
    /// In Base64, for a post.
    body: Option<String>,
    /// The most bytes of the answer.
    limit: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Replay(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    answers: BTreeMap<Request, (u16, Vec<u8>)>,
    wanted: BTreeSet<Request>,
    epoch: u32,
}

impl Replay {
    pub(crate) fn answer(&self, request: Request, status: u16, body: Vec<u8>) {
        self.state().answers.insert(request, (status, body));
    }

    /// Ends one run of a command. Unless this is empty, its result means nothing.
    pub(crate) fn take_wanted(&self) -> BTreeSet<Request> {
        let mut state = self.state();
        state.epoch = 0;
        std::mem::take(&mut state.wanted)
    }

    /// The next command must see the board afresh.
    pub(crate) fn forget(&self) {
        self.state().answers.clear();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Replay {
    fn send(&self, call: &Call<'_>, _: Duration) -> Result<(u16, Vec<u8>), TransportFault> {
        let (mut state, is_post) = (self.state(), call.method != Method::Get);
        let (path, body) = (call.path.to_owned(), is_post.then(|| BASE64.encode(call.body)));
        let request = Request { epoch: state.epoch, path, body, limit: call.longest_answer() };
        state.epoch += u32::from(is_post);
        if let Some(answer) = state.answers.get(&request) {
            return Ok(answer.clone());
        }
        // No post may rest on an answer that was only missing.
        if !is_post || state.wanted.is_empty() {
            state.wanted.insert(request);
        }
        Err(TransportFault::Silent(Duration::ZERO))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tripwire_mixnet::light::{LightClient, Wanted};

    #[test]
    fn a_command_asks_for_what_it_lacks_and_then_goes_on() {
        let replay = Replay::default();
        let board = LightClient::over("the board", replay.clone());
        assert!(board.excerpt(Wanted::Status).is_err());
        let [request] = Vec::from_iter(replay.take_wanted()).try_into().unwrap();
        assert_eq!((request.path.as_str(), &request.body), ("checkpoint", &None));

        replay.answer(request, 404, b"not-found: the log is empty".to_vec());
        let error = board.excerpt(Wanted::Status).unwrap_err();
        assert!(matches!(error, tripwire_mixnet::Error::NotReady(_)), "{error}");
        assert!(replay.take_wanted().is_empty());

        replay.forget();
        assert!(board.excerpt(Wanted::Status).is_err());
        assert_eq!(replay.take_wanted().len(), 1);
    }
}
