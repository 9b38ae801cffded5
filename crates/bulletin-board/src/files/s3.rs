//! Pieces as objects in a bucket.

use std::fs::File;
use std::ops::Range;
use std::time::Duration;
use std::{env, fmt, io};

use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{
    ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
};
use tokio::runtime::Runtime;

use super::{Files, at};
use crate::{Attachment, Error, Piece, UsageError};

/// Attempts at one request begin within this time, and each may take as long. A board's client
/// waits longer than both together.
const PATIENCE: Duration = Duration::from_secs(25);

/// The back end in an S3-compatible store. Its calls must not be made from asynchronous code.
pub struct S3Files {
    bucket: AmazonS3,
    prefix: Path,
    url: String,
    /// Taken only by `drop`.
    runtime: Option<Runtime>,
}

impl S3Files {
    /// Opens `s3://BUCKET` or `s3://BUCKET/PREFIX`, and checks that it can be listed.
    ///
    /// The keys are `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, with `AWS_SESSION_TOKEN` if it
    /// is set. No other source of keys is ever tried. `AWS_REGION` and `AWS_ENDPOINT_URL` say where
    /// the store is, and an endpoint without TLS needs `AWS_ALLOW_HTTP=true`.
    pub fn open(url: &str) -> Result<Self, Error> {
        Self::open_with(url, |name| env::var(name).ok())
    }

    /// The same, with those variables from `variable` and not from the environment.
    pub fn open_with(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let (bucket, prefix) = parse(url).ok_or(UsageError::FilesUrl)?;
        let builder = configure(&variable)?.with_bucket_name(bucket);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("s3")
            .enable_all()
            .build()
            .map_err(at(url.as_ref()))?;
        let bucket = builder.build().map_err(|error| failure(url, &error))?;
        let files = Self { bucket, prefix, url: url.to_owned(), runtime: Some(runtime) };
        // Otherwise a mistyped bucket would look like one that has lost every file.
        files.run(files.bucket.list_with_delimiter(Some(&files.prefix)))?;
        Ok(files)
    }

    fn folder(&self, file: &Attachment) -> Path {
        self.prefix.clone().join(file.folder())
    }

    fn path(&self, file: &Attachment, piece: Piece) -> Path {
        self.folder(file).join(piece.to_string())
    }

    fn objects(&self, file: &Attachment) -> Result<Vec<ObjectMeta>, Error> {
        self.run(self.bucket.list(Some(&self.folder(file))).try_collect())
    }

    fn run<T>(&self, work: impl Future<Output = object_store::Result<T>>) -> Result<T, Error> {
        let runtime = self.runtime.as_ref().expect("it is there until the drop");
        runtime.block_on(work).map_err(|error| failure(&self.url, &error))
    }
}

impl Files for S3Files {
    fn put(&self, file: &Attachment, piece: Piece, bytes: Vec<u8>) -> Result<(), Error> {
        self.run(self.bucket.put(&self.path(file, piece), bytes.into())).map(drop)
    }

    fn get(
        &self,
        file: &Attachment,
        piece: Piece,
        bytes: Range<u64>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let path = self.path(file, piece);
        let fits = |object: &ObjectMeta| Some(object.size) == file.piece_len(piece);
        self.run(async {
            let options = GetOptions { range: Some(bytes.into()), ..GetOptions::default() };
            match self.bucket.get_opts(&path, options).await {
                Ok(found) if fits(&found.meta) => Ok(Some(found.bytes().await?.into())),
                Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(None),
                // The range may lie beyond an object that is cut short.
                Err(error) if is_bad_range(&error) => Ok(None),
                Err(error) => Err(error),
            }
        })
    }

    fn list(&self, file: &Attachment) -> Result<Vec<Piece>, Error> {
        let piece = |object: &ObjectMeta| {
            let piece = Piece::parse(object.location.filename()?)?;
            (Some(object.size) == file.piece_len(piece)
                && object.location == self.path(file, piece))
            .then_some(piece)
        };
        Ok(self.objects(file)?.iter().filter_map(piece).collect())
    }

    /// An object is durable once it can be seen.
    fn sync(&self, _: &Attachment) -> Result<(), Error> {
        Ok(())
    }

    fn set_aside(&self, file: &Attachment, piece: Piece) -> Result<(), Error> {
        let aside = self.folder(file).join(format!("{piece}.damaged"));
        self.run(self.bucket.rename(&self.path(file, piece), &aside))
    }

    fn remove(&self, file: &Attachment) -> Result<(), Error> {
        let objects = self.objects(file)?.into_iter().map(|object| Ok(object.location));
        let deleted = self.bucket.delete_stream(Box::pin(futures_util::stream::iter(objects)));
        self.run(deleted.try_collect::<Vec<_>>()).map(drop)
    }

    /// A bucket does not say how much more it takes.
    fn require_room(&self, _: u64) -> Result<(), Error> {
        Ok(())
    }

    fn scratch(&self) -> Result<File, Error> {
        tempfile::tempfile().map_err(at(&env::temp_dir()))
    }
}

/// The bucket and the prefix, which hold nothing that could be a password.
fn parse(url: &str) -> Option<(&str, Path)> {
    let place = url.strip_prefix("s3://")?;
    let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
    let is_plain = place.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._/".contains(&it));
    Some((bucket, Path::parse(prefix).ok()?)).filter(|_| is_plain && !bucket.is_empty())
}

/// With both keys given, the builder never looks for others, as at an instance's metadata address.
fn configure(variable: &dyn Fn(&str) -> Option<String>) -> Result<AmazonS3Builder, UsageError> {
    let wrong = |variable, needed| UsageError::Variable { variable, needed };
    // Values go into headers and URLs, where `object_store` panics on what does not belong there.
    let get = |name: &'static str| match variable(name).filter(|value| !value.is_empty()) {
        Some(value) if !value.bytes().all(|it| it.is_ascii_graphic()) => {
            Err(wrong(name, "plain text without spaces"))
        }
        value => Ok(value),
    };
    let key = |name| get(name)?.ok_or(wrong(name, "set, to keep files in S3"));
    let mut builder = AmazonS3Builder::new()
        .with_access_key_id(key("AWS_ACCESS_KEY_ID")?)
        .with_secret_access_key(key("AWS_SECRET_ACCESS_KEY")?)
        .with_retry(RetryConfig { retry_timeout: PATIENCE, ..RetryConfig::default() });
    if let Some(token) = get("AWS_SESSION_TOKEN")? {
        builder = builder.with_token(token);
    }
    if let Some(region) = get("AWS_REGION")?.or(get("AWS_DEFAULT_REGION")?) {
        if !region.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it)) {
            return Err(wrong("AWS_REGION", "a name such as eu-west-1"));
        }
        builder = builder.with_region(region);
    }
    let allows_http = get("AWS_ALLOW_HTTP")?.is_some_and(|value| value == "true");
    for name in ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"] {
        let Some(endpoint) = get(name)? else { continue };
        let has_scheme =
            endpoint.starts_with("https://") || allows_http && endpoint.starts_with("http://");
        let parses = endpoint.parse::<http::Uri>().is_ok() && url::Url::parse(&endpoint).is_ok();
        if !has_scheme || !parses || endpoint.contains(['@', '?', '#']) {
            let needed = "an https:// URL without a password, or http:// with AWS_ALLOW_HTTP=true";
            return Err(wrong(name, needed));
        }
        builder = builder.with_endpoint(endpoint);
    }
    let options = ClientOptions::new().with_allow_http(allows_http).with_timeout(PATIENCE);
    Ok(builder.with_client_options(options))
}

/// `object_store` gives this status only in words.
fn is_bad_range(error: &object_store::Error) -> bool {
    error.to_string().contains("416 Range Not Satisfiable")
}

/// The body of a store's refusal can repeat the request with its session token, so only the code
/// in it is kept.
fn failure(url: &str, error: &object_store::Error) -> Error {
    let text = error.to_string();
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    let words = format!("{}{}", text.split('<').next().unwrap_or(""), code.unwrap_or(""));
    at(url.as_ref())(io::Error::other(safe_text::printable(&words)))
}

impl Drop for S3Files {
    /// A server may drop its board within its own runtime, where nothing may wait.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl fmt::Debug for S3Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("S3Files").field("url", &self.url).finish_non_exhaustive()
    }
}
