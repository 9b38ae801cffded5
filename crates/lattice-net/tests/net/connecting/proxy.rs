use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

/// Relays connections to one loopback socket, and breaks them on demand.
pub(super) struct Proxy {
    pub(super) address: SocketAddr,
    state: Arc<Mutex<Relayed>>,
    _task: JoinSet<()>,
}

#[derive(Default)]
struct Relayed {
    passed: usize,
    limit: Option<usize>,
    calls: Vec<Call>,
}

struct Call {
    task: AbortHandle,
    /// How often the speaker has changed. The caller has the odd turns.
    turns: usize,
    /// Nothing gets through any more, not even a close.
    frozen: bool,
}

impl Proxy {
    pub(super) async fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, state) = (listener.local_addr().unwrap(), Arc::<Mutex<Relayed>>::default());
        let (shared, mut task) = (state.clone(), JoinSet::new());
        task.spawn(async move {
            let mut relays = JoinSet::new();
            loop {
                let (caller, _) = listener.accept().await.unwrap();
                let calls = &mut shared.lock().unwrap().calls;
                let task = relays.spawn(relay(caller, target, shared.clone(), calls.len()));
                calls.push(Call { task, turns: 0, frozen: false });
            }
        });
        Self { address, state, _task: task }
    }

    /// The bytes of all calls, in both directions.
    pub(super) fn passed(&self) -> usize {
        self.state.lock().unwrap().passed
    }

    /// Freezes each call that would go past this many bytes in all.
    pub(super) fn limit(&self, limit: Option<usize>) {
        self.state.lock().unwrap().limit = limit;
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.state.lock().unwrap().calls.iter().any(|call| call.frozen)
    }

    /// How many calls are past the handshake, and have had a word from each end since.
    pub(super) fn greeted(&self) -> usize {
        self.state.lock().unwrap().calls.iter().filter(|call| call.turns >= 5).count()
    }

    /// Leaves the present calls half-open.
    pub(super) fn freeze(&self) {
        self.state.lock().unwrap().calls.iter_mut().for_each(|call| call.frozen = true);
    }

    /// Closes the present calls.
    pub(super) fn cut(&self) {
        self.state.lock().unwrap().calls.iter().for_each(|call| call.task.abort());
    }
}

/// Lasts until both ends have closed.
async fn relay(
    mut caller: TcpStream,
    target: SocketAddr,
    state: Arc<Mutex<Relayed>>,
    index: usize,
) {
    let mut callee = TcpStream::connect(target).await.unwrap();
    let _ = (caller.set_nodelay(true), callee.set_nodelay(true));
    let ((from_caller, to_caller), (from_callee, to_callee)) = (caller.split(), callee.split());
    tokio::join!(
        pump(from_caller, to_callee, &state, index, 1),
        pump(from_callee, to_caller, &state, index, 0)
    );
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    state: &Mutex<Relayed>,
    index: usize,
    parity: usize,
) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(len @ 1..) = from.read(&mut buffer).await {
        let allowed = {
            let Relayed { passed, limit, calls } = &mut *state.lock().unwrap();
            let call = &mut calls[index];
            let room = limit.map_or(len, |limit| limit.saturating_sub(*passed));
            let allowed = if call.frozen { 0 } else { len.min(room) };
            call.frozen |= allowed < len;
            call.turns += usize::from(call.turns % 2 != parity);
            *passed += allowed;
            allowed
        };
        let _ = to.write_all(&buffer[..allowed]).await;
    }
    if !state.lock().unwrap().calls[index].frozen {
        let _ = to.shutdown().await;
    }
}
