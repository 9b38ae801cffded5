//! The transport over HTTP and HTTPS.

use std::io::Read;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use ureq::http::{Request, Uri, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, ProxyProtocol};

use super::proxy::{self, has_host_and_sound_port};
use super::{Call, Client, Method, TIMEOUT, Transport};
use crate::transfer::RECORD_LANES;
use crate::{Error, NetworkFault, UsageError};

/// The waits before a request is repeated. A board may close any connection that is kept open.
const BROKEN_LINK_WAITS_MS: [u64; 3] = [0, 100, 500];
/// What a busy board answers, or a gateway while the board restarts, and the waits after each.
const UNAVAILABLE: RangeInclusive<u16> = 502..=504;
const UNAVAILABLE_WAITS_MS: [u64; 5] = [100, 250, 500, 1000, 2000];
/// A body may take this many timeouts.
const TIMEOUTS_PER_BODY: u32 = 10;

#[derive(Debug)]
struct Http {
    /// What each path is put after.
    base: String,
    agent: Agent,
    /// The variable that names the proxy, if one is used.
    proxy: Option<&'static str>,
}

impl Client {
    /// A client of the board at this URL. It does not connect yet, but refuses a malformed proxy.
    ///
    /// It bounds the size and time of every answer, follows no redirect, trusts the system's root
    /// certificates, and repeats a request after a broken link or a status of 502 to 504.
    ///
    /// If `ALL_PROXY`, `HTTPS_PROXY` or `HTTP_PROXY` is set, in either case, it reaches a board only
    /// through that proxy, which also resolves the name. Loopback and `NO_PROXY` are excepted.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        Ok(Self::over(url, Http::new(url, "/v1/")?))
    }
}

/// The status and body at a URL that is no board's, by the same way as [`Client::new`] takes.
pub fn fetch_url(url: &str, limit: usize) -> Result<(u16, Vec<u8>), Error> {
    let answer = Http::new(url, "")?.send(&Call { limit, ..Call::get("") }, TIMEOUT);
    answer.map_err(|fault| Error::Network { url: url.to_owned(), fault })
}

impl Http {
    fn new(url: &str, suffix: &str) -> Result<Self, Error> {
        let uri = url.parse::<Uri>().ok().filter(|uri| is_base(uri) && !url.contains('#'));
        let uri = uri.ok_or_else(|| UsageError::Url(without_secrets(url)))?;
        let (variable, proxy) = proxy::for_board(&uri)?.unzip();
        let mut roots = Vec::new();
        let proxy_has_tls = proxy.as_ref().is_some_and(|it| it.protocol() == ProxyProtocol::Https);
        if uri.scheme_str() == Some("https") || proxy_has_tls {
            let found = rustls_native_certs::load_native_certs().certs;
            roots.extend(found.iter().map(|der| Certificate::from_der(der).to_owned()));
        }
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::Specific(Arc::new(roots)))
            .unversioned_rustls_crypto_provider(provider.into());
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_age(Duration::from_secs(5))
            .max_idle_connections(2 * RECORD_LANES)
            .max_idle_connections_per_host(2 * RECORD_LANES)
            .proxy(proxy)
            .tls_config(tls.build())
            .user_agent("latticework");
        let agent = config.build().new_agent();
        Ok(Self { base: format!("{url}{suffix}"), agent, proxy: variable })
    }
}

impl Transport for Http {
    fn send(&self, call: &Call<'_>, timeout: Duration) -> Result<(u16, Vec<u8>), NetworkFault> {
        let (mut broken, mut unavailable) =
            (BROKEN_LINK_WAITS_MS.into_iter(), UNAVAILABLE_WAITS_MS.into_iter());
        loop {
            let answer = self.attempt(call, timeout);
            let wait = match &answer {
                Ok((status, _)) if UNAVAILABLE.contains(status) => unavailable.next(),
                Err(error) if is_tunnel_unavailable(error) => unavailable.next(),
                Err(error) if is_broken_link(error) => broken.next(),
                _ => None,
            };
            let Some(wait_ms) = wait else { return answer.map_err(|it| self.fault(&it, timeout)) };
            // Not the path, which may name a voter or hold an upload's token.
            tracing::debug!(url = self.base, wait_ms, "repeating a request");
            thread::sleep(Duration::from_millis(wait_ms));
        }
    }
}

impl Http {
    fn attempt(&self, call: &Call<'_>, timeout: Duration) -> Result<(u16, Vec<u8>), ureq::Error> {
        let url = format!("{}{}", self.base, call.path);
        let mut request = Request::builder().method(call.method.name()).uri(url);
        if let Some(Range { start, end }) = call.range {
            request = request.header(header::RANGE, format!("bytes={start}-{}", end - 1));
        }
        let mut response = match call.method {
            Method::Get => self.run(request.body(())?, timeout),
            _ => self.run(request.body(call.body)?, timeout),
        }?;
        let limit = call.longest_answer() as u64 + 1;
        // Growing by doubling would take twice the room of a piece.
        let expected = response.body().content_length().unwrap_or(0).min(limit);
        let mut body = Vec::with_capacity(expected as usize);
        response.body_mut().with_config().limit(limit).reader().read_to_end(&mut body)?;
        Ok((response.status().as_u16(), body))
    }

    fn run(
        &self,
        request: Request<impl ureq::AsSendBody>,
        timeout: Duration,
    ) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        let (short, long) = (Some(timeout), Some(timeout * TIMEOUTS_PER_BODY));
        let timed = (self.agent.configure_request(request))
            .timeout_connect(short)
            .timeout_per_read(short)
            .timeout_per_write(short)
            .timeout_send_body(long)
            .timeout_recv_response(long)
            .timeout_recv_body(long);
        self.agent.run(timed.build())
    }

    fn fault(&self, error: &ureq::Error, timeout: Duration) -> NetworkFault {
        let unreachable = |cause| NetworkFault::Unreachable { proxy: self.proxy, cause };
        match error {
            ureq::Error::Timeout(_) => NetworkFault::Silent(timeout),
            ureq::Error::BodyExceedsLimit(_) => NetworkFault::TooLong,
            ureq::Error::Io(error) => unreachable(error.to_string()),
            _ => unreachable(error.to_string()),
        }
    }
}

/// Whether paths can be put after it, and it holds no password that errors would repeat.
fn is_base(uri: &Uri) -> bool {
    matches!(uri.scheme_str(), Some("http" | "https"))
        && uri.query().is_none()
        && has_host_and_sound_port(uri)
        && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
}

/// A password may stand anywhere before the last `@`, or in a query.
fn without_secrets(url: &str) -> String {
    let shown = match url.rsplit_once('@') {
        Some((_, host)) if !url.contains('?') => format!("...@{host}"),
        Some(_) => "...@...".to_owned(),
        None => url.to_owned(),
    };
    shown.split_once('?').map_or(shown.clone(), |(base, _)| format!("{base}?..."))
}

/// ureq gives the status of a failed `CONNECT` only at the end of a sentence.
fn is_tunnel_unavailable(error: &ureq::Error) -> bool {
    let ureq::Error::ConnectProxyFailed(reason) = error else { return false };
    UNAVAILABLE.into_iter().any(|status| reason.ends_with(&status.to_string()))
}

fn is_broken_link(error: &ureq::Error) -> bool {
    use io::ErrorKind::*;
    matches!(error, ureq::Error::Io(error) if matches!(
        error.kind(),
        ConnectionRefused | ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof
    ))
}
