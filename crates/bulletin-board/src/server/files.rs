//! The paths for files.

use std::fs::File;
use std::io::{Seek, Write};
use std::ops::Range;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use futures_util::stream::{self, StreamExt};

use super::routes::{Answer, Pair, Served, with_record};
use super::service::Service;
use crate::files::missing;
use crate::protocol::Text;
use crate::transfer::{Shared, local};
use crate::{
    Attachment, Board, Cause, Error, FileStore, Hash, PIECE_LEN, Part, Piece, Published, Rules,
};

/// How much of an arriving piece is gathered for one write.
const SPOOL_STEP: usize = 256 << 10;
/// Up to so many pieces are looked for singly, since listing a large file's costs more.
const MAX_PROBES: usize = 2;

pub(super) fn routes<R: Rules>() -> Router<Arc<Service<R>>> {
    let part = |part| {
        get(move |State(service): Served<R>, Path(name): Path<String>, headers: HeaderMap| {
            download(service, name, part, headers)
        })
    };
    Router::new()
        .route("/v1/uploads", post(begin_upload))
        .route("/v1/uploads/{token}/{piece}", put(upload))
        .route("/v1/files", get(list))
        .route("/v1/files/{name}", part(Part::Items))
        .route("/v1/digests/{name}", part(Part::Digests))
        .route("/v1/recheck/{name}/{piece}", post(recheck))
}

async fn list<R: Rules>(State(service): Served<R>) -> Answer {
    Ok(service.call(|board| board.files()).await?.write())
}

async fn begin_upload<R: Rules>(State(service): Served<R>, request: Request) -> Answer {
    let begin = |board: &Board<R>, record: Vec<u8>| Ok(board.begin_upload(&record)?.write());
    with_record(&service, request, begin).await
}

/// A piece waits on disk until it is whole. So any number of uploads, at any pace, take little
/// memory, and none displaces another or a record.
async fn upload<R: Rules>(
    State(service): Served<R>,
    Path((token, piece)): Pair,
    body: Body,
) -> Answer<()> {
    let token: Result<Hash, _> = hex::FromHex::from_hex(token);
    let token = token.map_err(|_| Cause::BadRequest.because("a token is 64 hex digits"))?;
    let piece = piece_named(&piece)?;
    let expect = move |board: &Board<R>| {
        let (length, is_here) = board.expect_piece(&token, piece)?;
        let spool = (!is_here).then(|| board.file_store().files.scratch()).transpose()?;
        Ok((length, spool.map(Arc::new)))
    };
    let (length, spool) = service.call(expect).await?;
    let (mut arriving, mut gathered) = (service.receive(body, length as usize)?, Vec::new());
    let Some(spool) = spool else {
        while arriving.next().await?.is_some() {}
        return Ok(());
    };
    while let Some(chunk) = arriving.next().await? {
        gathered.extend_from_slice(&chunk);
        if gathered.len() >= SPOOL_STEP {
            let (spool, bytes) = (spool.clone(), std::mem::take(&mut gathered));
            service.call(move |_| (&*spool).write_all(&bytes).map_err(local)).await?;
        }
    }
    let store = move |board: &Board<R>| board.upload(&token, piece, read_back(&spool, &gathered)?);
    service.call_on_piece(store).await
}

fn read_back(mut spool: &File, rest: &[u8]) -> Result<Vec<u8>, Error> {
    let length = spool.write_all(rest).and_then(|()| spool.stream_position()).map_err(local)?;
    Shared::new(spool).read(0..length)
}

async fn recheck<R: Rules>(State(service): Served<R>, Path((name, piece)): Pair) -> Answer<()> {
    let piece = piece_named(&piece)?;
    service.call_on_piece(move |board| board.recheck(&name, piece)).await
}

fn piece_named(text: &str) -> Answer<Piece> {
    let malformed = || Cause::BadRequest.because("a piece is digests-NUMBER or items-NUMBER");
    Piece::parse(text).ok_or_else(malformed)
}

async fn download<R: Rules>(
    service: Arc<Service<R>>,
    name: String,
    part: Part,
    headers: HeaderMap,
) -> Answer<Response> {
    let file = Arc::new(service.call(move |board| board.logged_file(&name)).await?);
    let length = file.len_of(part);
    let range = headers.get(header::RANGE).and_then(|value| byte_range(value, length));
    if range.as_ref().is_some_and(Range::is_empty) {
        let whole = [(header::CONTENT_RANGE, format!("bytes */{length}"))];
        return Ok((StatusCode::RANGE_NOT_SATISFIABLE, whole).into_response());
    }
    let Range { start, end } = range.clone().unwrap_or(0..length);

    // Once the answer has begun, it can only break off. So what is missing is found out before.
    let needed = Vec::from_iter(file.pieces_over(part, start..end));
    if needed.len() > 1 {
        let file = file.clone();
        let check = move |board: &Board<R>| require_all(board.file_store(), &file, &needed);
        service.call(check).await?;
    }
    let mut chunks =
        Box::pin(
            stream::iter((start..end).step_by(PIECE_LEN)).then(move |from| {
                let (service, file) = (service.clone(), file.clone());
                let bytes = from..end.min(from + PIECE_LEN as u64);
                async move {
                    service.call(move |board| board.file_store().read(&file, part, bytes)).await
                }
            }),
        );
    let first = chunks.next().await.transpose()?;

    let status = if range.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let place =
        range.map(|_| [(header::CONTENT_RANGE, format!("bytes {start}-{}/{length}", end - 1))]);
    let headers = [
        (header::ACCEPT_RANGES, "bytes".to_owned()),
        (header::CONTENT_LENGTH, (end - start).to_string()),
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
    ];
    let body = Body::from_stream(stream::iter(first.map(Ok)).chain(chunks));
    Ok((status, place, headers, body).into_response())
}

fn require_all(store: &FileStore, file: &Attachment, needed: &[Piece]) -> Result<(), Error> {
    let absent = (needed.len() > MAX_PROBES).then(|| store.missing(file)).transpose()?;
    needed.iter().try_for_each(|&piece| {
        let is_here = match &absent {
            Some(absent) => absent.binary_search(&piece).is_err(),
            None => store.has(file, piece)?,
        };
        if is_here { Ok(()) } else { Err(missing(file, piece)) }
    })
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
