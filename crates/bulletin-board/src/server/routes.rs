//! The paths of the HTTP interface.

use std::ops::Range;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use futures_util::stream::{self, StreamExt};

use super::service::Service;
use crate::protocol::{OWN_TOPICS, Text, is_loopback, write_records};
use crate::{Board, Cause, Checkpoint, Error, PIECE_LEN, Published, Refusal, Rules};

type Served<R> = State<Arc<Service<R>>>;
/// Text, so that a malformed number gets a refusal of ours.
type Pair = Path<(String, String)>;
type Answer<T = String> = Result<T, Refusal>;

/// A browser must not take what strangers posted for a page, nor a cache serve an old checkpoint.
const EVERY_ANSWER: [(HeaderName, &str); 2] =
    [(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CACHE_CONTROL, "no-store")];

/// What proxies add to a request, and browsers to one that a page makes.
const SIGNS_OF_A_RELAY: [&str; 7] = [
    "forwarded",
    "origin",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
];

pub(super) fn router<R: Rules>(service: Arc<Service<R>>) -> Router {
    let label = async |mut response: Response| {
        let headers = EVERY_ANSWER.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(headers);
        response
    };
    Router::new()
        .route("/", get("This is a bulletin board. Its signed head is at /v1/checkpoint.\n"))
        .route("/v1/key", get(key))
        .route("/v1/checkpoint", get(checkpoint))
        .route("/v1/checkpoint/{mark}", get(marked).post(cosign))
        .route("/v1/records", post(append))
        .route("/v1/records/{first}/{end}", get(records))
        .route("/v1/uploads", post(begin_upload))
        .route("/v1/uploads/{token}/{offset}", put(upload))
        .route("/v1/files/{name}", get(file))
        .route("/v1/inclusion/{position}/{size}", get(inclusion))
        .route("/v1/consistency/{old}/{new}", get(consistency))
        .route("/v1/{topic}", get(ask))
        .route("/v1/{topic}/{subject}", get(ask))
        .fallback(async || no_such_path())
        .layer(axum::middleware::map_response(label))
        .with_state(service)
}

async fn key<R: Rules>(State(service): Served<R>) -> Answer<Vec<u8>> {
    Ok(service.call(|board| board.key()).await?.as_raw().to_vec())
}

async fn checkpoint<R: Rules>(State(service): Served<R>) -> Answer {
    let head = service.call(|board| board.checkpoint()).await?;
    Ok(head.ok_or_else(|| Cause::NotFound.because("the log is empty"))?.write())
}

async fn marked<R: Rules>(State(service): Served<R>, Path(mark): Path<String>) -> Answer {
    let found = service.call(move |board| board.marked(&mark)).await?;
    Ok(found.ok_or_else(|| Cause::NotFound.because("no checkpoint has this mark yet"))?.write())
}

async fn cosign<R: Rules>(
    State(service): Served<R>,
    Path(mark): Path<String>,
    body: Body,
) -> Answer<()> {
    let cosign = move |board: &Board<R>, bytes: Vec<u8>| {
        let line = String::from_utf8_lossy(&bytes).trim_end().parse();
        board.cosign(&mark, &line.map_err(|error| Cause::BadRequest.because(error))?)
    };
    service.call_with(body, Checkpoint::MAX_LEN, cosign).await
}

async fn append<R: Rules>(State(service): Served<R>, request: Request) -> Answer {
    with_record(&service, request, |board, record| Ok(board.append(record)?.write())).await
}

async fn with_record<R: Rules>(
    service: &Arc<Service<R>>,
    request: Request,
    work: fn(&Board<R>, Vec<u8>) -> Result<String, Error>,
) -> Answer {
    let (is_relayed, limit) = (is_relayed(&request), service.board.max_record_len());
    let checked = move |board: &Board<R>, record| {
        if is_relayed {
            board.admit_strangers()?;
        }
        work(board, record)
    };
    service.call_with(request.into_body(), limit, checked).await
}

/// Whether the request shows that it began on another machine. A proxy that names neither the
/// client nor the public host, as nginx by default, often gives itself away by HTTP/1.0.
fn is_relayed(request: &Request) -> bool {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    request.version() != Version::HTTP_11
        || !host.is_some_and(|host| is_loopback(host.host()))
        || SIGNS_OF_A_RELAY.iter().any(|&name| headers.contains_key(name))
}

async fn ask<R: Rules>(State(service): Served<R>, Path(words): Path<Vec<String>>) -> Answer {
    if OWN_TOPICS.contains(&words[0].as_str()) || words.iter().any(|word| word.contains('/')) {
        return Err(no_such_path());
    }
    let found = service.call(move |board| board.ask(&words.join("/"))).await?;
    found.ok_or_else(|| Cause::NotFound.because("the board has no answer to this"))
}

fn no_such_path() -> Refusal {
    Cause::BadRequest.because("a board has no such path")
}

async fn records<R: Rules>(State(service): Served<R>, Path((first, end)): Pair) -> Answer<Vec<u8>> {
    let positions = number(&first)?..number(&end)?;
    service.call(|board| Ok(write_records(&board.records(positions)?))).await
}

async fn begin_upload<R: Rules>(State(service): Served<R>, request: Request) -> Answer {
    let begin = |board: &Board<R>, record: Vec<u8>| Ok(board.begin_upload(&record)?.write());
    with_record(&service, request, begin).await
}

async fn upload<R: Rules>(
    State(service): Served<R>,
    Path((token, offset)): Pair,
    body: Body,
) -> Answer<()> {
    let token = hex::FromHex::from_hex(token);
    let token = token.map_err(|_| Cause::BadRequest.because("a token is 64 hex digits"))?;
    let offset = number(&offset)?;
    service
        .call_with(body, PIECE_LEN, move |board, piece| board.upload(&token, offset, &piece))
        .await
}

async fn file<R: Rules>(
    State(service): Served<R>,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Answer<Response> {
    let name = Arc::<str>::from(name);
    let asked = name.clone();
    let length = service.call(move |board| board.file_len(&asked)).await?;
    let range = headers.get(header::RANGE).and_then(|value| byte_range(value, length));
    if range.as_ref().is_some_and(Range::is_empty) {
        let whole = [(header::CONTENT_RANGE, format!("bytes */{length}"))];
        return Ok((StatusCode::RANGE_NOT_SATISFIABLE, whole).into_response());
    }
    let Range { start, end } = range.clone().unwrap_or(0..length);
    let pieces = stream::iter((start..end).step_by(PIECE_LEN)).then(move |from| {
        let (service, name) = (service.clone(), name.clone());
        let piece = from..end.min(from + PIECE_LEN as u64);
        async move { service.call(move |board| board.read_file(&name, piece)).await }
    });
    let status = if range.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let part =
        range.map(|_| [(header::CONTENT_RANGE, format!("bytes {start}-{}/{length}", end - 1))]);
    let headers = [
        (header::ACCEPT_RANGES, "bytes".to_owned()),
        (header::CONTENT_LENGTH, (end - start).to_string()),
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
    ];
    Ok((status, part, headers, Body::from_stream(pieces)).into_response())
}

/// One range of RFC 9110, cut to the file. For any other header the whole file is sent.
fn byte_range(header: &HeaderValue, length: u64) -> Option<Range<u64>> {
    let (first, last) = header.to_str().ok()?.strip_prefix("bytes=")?.split_once('-')?;
    Some(match (first, last) {
        ("", count) => length.saturating_sub(count.parse().ok()?)..length,
        (first, "") => first.parse().ok()?..length,
        _ => first.parse().ok()?..last.parse::<u64>().ok()?.saturating_add(1).min(length),
    })
}

async fn inclusion<R: Rules>(State(service): Served<R>, Path((position, size)): Pair) -> Answer {
    let (position, size) = (number(&position)?, number(&size)?);
    Ok(service.call(move |board| board.inclusion_proof(position, size)).await?.write())
}

async fn consistency<R: Rules>(State(service): Served<R>, Path((old, new)): Pair) -> Answer {
    let (old, new) = (number(&old)?, number(&new)?);
    Ok(service.call(move |board| board.consistency_proof(old, new)).await?.write())
}

fn number(text: &str) -> Answer<u64> {
    text.parse().map_err(|_| Cause::BadRequest.because("the path needs a number below 2^64"))
}
