//! A small HTTP server, for answers that are ready at once.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::sync::Semaphore;

/// Clients must not take the descriptors that the command's own work needs.
const MOST_CLIENTS: usize = 16;
const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);

/// All that a server has.
pub(crate) struct Page {
    pub(crate) path: &'static str,
    pub(crate) content_type: &'static str,
    pub(crate) text: Box<dyn Fn() -> String + Send + Sync>,
}

impl Page {
    /// Answers on a thread of its own for as long as the process lives, and gives its address.
    pub(crate) fn serve(self, listener: TcpListener) -> io::Result<SocketAddr> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (address, _inside) = (listener.local_addr()?, runtime.enter());
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        thread::Builder::new().spawn(move || runtime.block_on(self.answer_all(listener)))?;
        Ok(address)
    }

    async fn answer_all(self, listener: tokio::net::TcpListener) {
        let (page, room) = (Arc::new(self), Arc::new(Semaphore::new(MOST_CLIENTS)));
        while let Ok(place) = room.clone().acquire_owned().await {
            let Ok((socket, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let page = page.clone();
            let service = service_fn(move |request: hyper::Request<_>| {
                std::future::ready(Ok::<_, Infallible>(page.answer(request.uri().path())))
            });
            let mut server = http1::Builder::new();
            let connection = server
                .keep_alive(false)
                .max_buf_size(16 << 10)
                .serve_connection(TokioIo::new(socket), service);
            tokio::spawn(async move {
                let _ = tokio::time::timeout(CLIENT_TIMEOUT, connection).await;
                drop(place);
            });
        }
    }

    fn answer(&self, path: &str) -> Response<String> {
        if path != self.path {
            let mut response = Response::new(format!("There is only {}.\n", self.path));
            *response.status_mut() = StatusCode::NOT_FOUND;
            return response;
        }
        let mut response = Response::new((self.text)());
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(self.content_type));
        response
    }
}
