//! One request and its answer.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use ureq::http::{Method, Request, Uri, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::protocol::read_refusal;
use crate::{Cause, Checkpoint, Error};

/// The waits before a request is repeated. A board may close any connection that is kept open.
const BACKOFF: [Duration; 3] =
    [Duration::ZERO, Duration::from_millis(100), Duration::from_millis(500)];
/// A body may take this many timeouts.
const TIMEOUTS_PER_BODY: u32 = 10;
/// A checkpoint and a proof.
const MAX_TEXT_LEN: usize = Checkpoint::MAX_LEN + 4096;

#[derive(Clone, Debug)]
pub(super) struct Transport {
    pub(super) url: String,
    pub(super) timeout: Duration,
    agent: Agent,
}

pub(super) struct Call<'a> {
    pub(super) method: Method,
    pub(super) path: &'a str,
    pub(super) body: &'a [u8],
    pub(super) range: Option<Range<u64>>,
    /// The longest answer.
    pub(super) limit: usize,
}

impl<'a> Call<'a> {
    pub(super) fn get(path: &'a str) -> Self {
        Self::send(Method::GET, path, &[])
    }

    pub(super) fn send(method: Method, path: &'a str, body: &'a [u8]) -> Self {
        Self { method, path, body, range: None, limit: MAX_TEXT_LEN }
    }
}

impl Transport {
    pub(super) fn new(url: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let uri = url.parse::<Uri>().ok().filter(|uri| is_base(uri) && !url.contains('#'));
        let uri = uri.ok_or_else(|| {
            Error::Invalid(format!("{url:?} is not a board's URL, such as http://127.0.0.1:8750"))
        })?;
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_age(Duration::from_secs(5))
            .proxy(Proxy::try_from_env().filter(|_| !is_loopback(&uri)))
            .user_agent("latticework");
        let mut roots = Vec::new();
        let proxy_has_tls =
            || Proxy::try_from_env().is_some_and(|it| it.uri().scheme_str() == Some("https"));
        if uri.scheme_str() == Some("https") || proxy_has_tls() {
            let found = rustls_native_certs::load_native_certs().certs;
            roots.extend(found.iter().map(|der| Certificate::from_der(der).to_owned()));
        }
        config = config.tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::Specific(Arc::new(roots)))
                .unversioned_rustls_crypto_provider(
                    rustls::crypto::aws_lc_rs::default_provider().into(),
                )
                .build(),
        );
        let agent = config.build().new_agent();
        Ok(Self { url: url.to_owned(), timeout: Duration::from_secs(60), agent })
    }

    /// Gives the body of a successful answer. Every request of the interface may be repeated.
    pub(super) fn call(&self, call: &Call<'_>) -> Result<Vec<u8>, Error> {
        let mut waits = BACKOFF.into_iter();
        let (status, body) = loop {
            let error = match self.attempt(call) {
                Ok(answer) => break answer,
                Err(error) => error,
            };
            match waits.next().filter(|_| is_broken_link(&error)) {
                Some(wait) => thread::sleep(wait),
                None => return Err(self.unreachable(&error)),
            }
        };
        match read_refusal(status, &body) {
            _ if (200..300).contains(&status) => Ok(body),
            // What the board has no route for is a wrong URL, not a wrong request.
            Some(refusal) if refusal.cause == Cause::BadRequest && call.method == Method::GET => {
                Err(self.fault(&refusal.reason))
            }
            Some(refusal) => Err(refusal.into()),
            None => Err(self.fault(&format!("HTTP status {status}, which is no board's answer"))),
        }
    }

    pub(super) fn fault(&self, what: &str) -> Error {
        Error::Network(format!("{}: {what}", self.url))
    }

    fn attempt(&self, call: &Call<'_>) -> Result<(u16, Vec<u8>), ureq::Error> {
        let url = format!("{}/v1/{}", self.url, call.path);
        let mut request = Request::builder().method(call.method.clone()).uri(url);
        if let Some(Range { start, end }) = call.range {
            request = request.header(header::RANGE, format!("bytes={start}-{}", end - 1));
        }
        let mut response = match call.method {
            Method::GET => self.run(request.body(())?),
            _ => self.run(request.body(call.body)?),
        }?;
        let limit = call.limit.max(MAX_TEXT_LEN) as u64 + 1;
        let body = response.body_mut().with_config().limit(limit).read_to_vec()?;
        Ok((response.status().as_u16(), body))
    }

    fn run(
        &self,
        request: Request<impl ureq::AsSendBody>,
    ) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        let (short, long) = (Some(self.timeout), Some(self.timeout * TIMEOUTS_PER_BODY));
        let timed = (self.agent.configure_request(request))
            .timeout_connect(short)
            .timeout_per_read(short)
            .timeout_per_write(short)
            .timeout_send_body(long)
            .timeout_recv_response(long)
            .timeout_recv_body(long);
        self.agent.run(timed.build())
    }

    fn unreachable(&self, error: &ureq::Error) -> Error {
        self.fault(&match error {
            ureq::Error::Timeout(_) => format!("the board is silent after {:?}", self.timeout),
            ureq::Error::BodyExceedsLimit(_) => "the answer is too long for a board's".to_owned(),
            ureq::Error::Io(error) => format!("the board cannot be reached: {error}"),
            _ => format!("the board cannot be reached: {error}"),
        })
    }
}

/// Whether paths can be put after it, and it holds no password that errors would repeat.
fn is_base(uri: &Uri) -> bool {
    let Some(authority) = uri.authority() else { return false };
    let has_bad_port = authority.as_str() != authority.host() && authority.port_u16().is_none();
    matches!(uri.scheme_str(), Some("http" | "https"))
        && uri.query().is_none()
        && !authority.host().is_empty()
        && !authority.as_str().contains('@')
        && !has_bad_port
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn is_broken_link(error: &ureq::Error) -> bool {
    use io::ErrorKind::*;
    matches!(error, ureq::Error::Io(error) if matches!(
        error.kind(),
        ConnectionRefused | ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof
    ))
}
