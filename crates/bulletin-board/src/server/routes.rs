//! The paths of the HTTP interface.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::header::{self, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{HeaderName, Version};
use axum::response::Response;
use axum::routing::{get, post};

use super::service::Service;
use crate::protocol::push::{MAX_PUSH_LEN, Signed};
use crate::protocol::{OWN_TOPICS, Text, is_loopback, write_records};
use crate::{Board, Cause, Checkpoint, Error, Published, Refusal, Rules};

pub(super) type Served<R> = State<Arc<Service<R>>>;
/// Text, so that a malformed number gets a refusal of ours.
pub(super) type Pair = Path<(String, String)>;
pub(super) type Answer<T = String> = Result<T, Refusal>;

/// A browser must not take what strangers posted for a page, nor a cache serve an old checkpoint.
/// All of it is public and needs no cookie, so a page of any origin may read it, and the time.
const EVERY_ANSWER: [(HeaderName, &str); 4] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
    (header::ACCESS_CONTROL_EXPOSE_HEADERS, "date"),
];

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
        .route("/v1/mirror", get(mirror_status).post(take_push))
        .merge(super::files::routes())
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

pub(super) async fn with_record<R: Rules>(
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

async fn mirror_status<R: Rules>(State(service): Served<R>) -> Answer {
    service.call(|mirror| Ok(mirror.mirror_status()?.write())).await
}

async fn take_push<R: Rules>(State(service): Served<R>, body: Body) -> Answer {
    service.board.cosigner()?;
    let (mut arriving, held) = service.begin(body, MAX_PUSH_LEN)?;
    let mut is_checked = false;
    while let Some(chunk) = arriving.next().await? {
        held.extend(&chunk)?;
        if !is_checked
            && !held.is_whole()?
            && let Some(head) = held.look(|start| Ok(Signed::head_of(start)?.map(Vec::from)))?
        {
            is_checked = true;
            if service.call(move |mirror| mirror.awaits_push(&head)).await? {
                held.protect();
            }
        }
    }
    service.call_on(held, |mirror, push| mirror.take_push(&push)).await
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
