//! A loopback relay with the bandwidth and delay of a distant link.
//!
//! All connections share the bandwidth of each direction. A new one pays a round trip, as for TCP's
//! handshake. It loses nothing, and has no slow start.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lattice_net::Shape;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

/// How far ahead bytes are booked, so that a late timer leaves no gap on the wire.
const BOOKED_AHEAD: Duration = Duration::from_millis(10);

/// It stops when this is dropped.
pub(super) struct Relay {
    pub(super) url: String,
    _runtime: Runtime,
}

/// One direction.
struct Wire {
    shape: Shape,
    free_at: Mutex<Instant>,
}

impl Relay {
    pub(super) fn to(server: SocketAddr, shape: &Shape) -> io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let wire = |()| Arc::new(Wire { shape: shape.clone(), free_at: Instant::now().into() });
        let wires = [(), ()].map(wire);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(connect(client, server, wires.clone()));
            }
        });
        Ok(Self { url, _runtime: runtime })
    }
}

async fn connect(client: TcpStream, to: SocketAddr, [up, down]: [Arc<Wire>; 2]) -> io::Result<()> {
    sleep(2 * up.shape.delay()).await;
    let server = TcpStream::connect(to).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, to_client), (from_server, to_server)) =
        (client.into_split(), server.into_split());
    tokio::spawn(carry(from_client, to_server, up));
    carry(from_server, to_client, down).await
}

async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, wire: Arc<Wire>) -> io::Result<()> {
    let (sender, mut in_flight) = mpsc::unbounded_channel::<(Instant, Vec<u8>)>();
    tokio::spawn(async move {
        while let Some((arrival, bytes)) = in_flight.recv().await {
            sleep_until(arrival).await;
            to.write_all(&bytes).await?;
        }
        to.shutdown().await
    });
    let rate = wire.shape.bits_per_second() as f64 / 8.0;
    // Two milliseconds' worth, so that connections take turns.
    let step = (rate / 500.0).clamp(1500.0, 256e3) as usize;
    loop {
        let mut bytes = Vec::with_capacity(step);
        if from.read_buf(&mut bytes).await? == 0 {
            return Ok(());
        }
        let sent = {
            let mut free_at = wire.free_at.lock().expect("nothing panics under this lock");
            let takes = Duration::from_secs_f64(bytes.len() as f64 / rate);
            *free_at = Instant::now().max(*free_at) + takes;
            *free_at
        };
        if sender.send((sent + wire.shape.delay(), bytes)).is_err() {
            return Ok(());
        }
        sleep_until(sent - BOOKED_AHEAD).await;
    }
}
