use std::io;
use std::net::SocketAddr;

use tokio::net::TcpSocket;

/// A port that no other test can be given. On Linux a party can listen on it while it is held.
pub(crate) struct Port {
    pub(crate) address: SocketAddr,
    _held: Option<TcpSocket>,
}

impl Port {
    pub(crate) fn reserve(address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        Ok(Self { address, _held: cfg!(target_os = "linux").then_some(socket) })
    }

    pub(crate) fn on_loopback() -> Self {
        Self::reserve(([127, 0, 0, 1], 0).into()).unwrap()
    }
}
