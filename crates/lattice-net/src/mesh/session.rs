//! One greeted connection: it carries statuses until both ends have started, and then a link.

use std::future::pending;
use std::sync::Arc;

use lattice_wire::PartyId;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::messages::{self, Founders, StartStatus, mismatch};
use super::tls::Connection;
use super::{Event, MeshContext};
use crate::Fault;
use crate::link::Link;

/// What a session tells the supervisor.
pub(super) enum News {
    Status(StartStatus),
    Linked(Arc<Link>),
    Ended(Fault),
}

pub(super) struct PeerSession {
    pub(super) context: Arc<MeshContext>,
    pub(super) peer: PartyId,
    /// Tells its news from that of a session that it replaced.
    pub(super) serial: u64,
    pub(super) status: watch::Receiver<StartStatus>,
}

impl PeerSession {
    pub(super) async fn run(self, mut connection: Connection) {
        // Our own start has an earlier deadline, so this one is for those who join later.
        let deadline = Instant::now() + 2 * self.context.options.timeout;
        let fault = match timeout_at(deadline, self.start_together(&mut connection)).await {
            Ok(Ok(())) => {
                let link = Link::new(self.peer, self.context.meter.clone());
                let options = &self.context.options;
                let driver = link.clone().drive(connection, options.timeout, options.shape.clone());
                self.tell(News::Linked(link)).await;
                driver.await
            }
            Ok(Err(fault)) => fault,
            Err(_) => Fault::Unready,
        };
        self.tell(News::Ended(fault)).await;
    }

    async fn tell(&self, news: News) {
        self.context.report(Event::Session { peer: self.peer, serial: self.serial, news }).await;
    }

    async fn start_together(&self, connection: &mut Connection) -> Result<(), Fault> {
        let (mut reader, mut writer) = tokio::io::split(connection);
        let mut own_status = self.status.clone();
        let speak = async {
            loop {
                let status = own_status.borrow_and_update().clone();
                // If the write fails, the read does too, and may know why.
                let _ = messages::write(&mut writer, &status).await;
                if let StartStatus::Started(founders) = status {
                    return Ok::<Founders, Fault>(founders);
                }
                if own_status.changed().await.is_err() {
                    pending::<()>().await;
                }
            }
        };
        let listen = async {
            loop {
                let status: StartStatus =
                    messages::read(&mut reader).await.map_err(|_| Fault::Closed)??;
                if let StartStatus::Quitting(reason) = status {
                    return Err(Fault::stopped(reason.as_bytes()));
                }
                self.tell(News::Status(status.clone())).await;
                if let StartStatus::Started(founders) = status {
                    return Ok(founders);
                }
            }
        };
        let (ours, theirs) = tokio::try_join!(speak, listen)?;
        let run = |founders| self.context.run_id(founders).to_string();
        if ours == theirs { Ok(()) } else { Err(mismatch("run", &run(&ours), &run(&theirs))) }
    }
}
