use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncReadExt, Join, ReadBuf};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};

use super::buffer::{BUFFER_LEN, PooledBuffer};

pub(crate) type Socket = Join<ReadAhead, OwnedWriteHalf>;

pub(crate) fn socket(stream: TcpStream) -> io::Result<Socket> {
    stream.set_nodelay(true)?;
    let (reader, writer) = stream.into_split();
    Ok(tokio::io::join(ReadAhead { reader, ahead: Bytes::new() }, writer))
}

/// TLS asks for one record at most, and each call to the system is dear. Unlike a `BufReader`, this
/// holds no buffer while it waits.
pub(crate) struct ReadAhead {
    reader: OwnedReadHalf,
    ahead: Bytes,
}

impl AsyncRead for ReadAhead {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.ahead.is_empty() {
            let mut fresh = PooledBuffer::new(BUFFER_LEN);
            ready!(pin!(self.reader.read_buf(&mut fresh.0)).poll(cx))?;
            self.ahead = fresh.freeze();
        }
        let len = self.ahead.len().min(buffer.remaining());
        buffer.put_slice(&self.ahead.split_to(len));
        Poll::Ready(Ok(()))
    }
}
