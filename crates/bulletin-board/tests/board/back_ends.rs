//! One suite for each back end of files.

use std::io::Cursor;

use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::cause;
use crate::uploads::{STEP, Sample, digests, items};

/// `open` gives the same empty place each time, as after a restart.
fn keeps_checks_and_repairs<F: Files + 'static>(open: impl Fn() -> F) {
    let (map, rival) = (Sample::long("map"), Sample::new("map", b"north", 1));
    let (raw, store, file) = (open(), FileStore::new(open()), &map.file);
    let import = |it: &Sample| store.import(&it.file, Cursor::new(&it.bytes)).unwrap();
    assert_eq!(store.missing(file).unwrap().len(), 4);
    assert_eq!(cause(store.read(file, Part::Items, 0..1)), Cause::Missing);
    import(&map);
    import(&rival);
    raw.remove(&rival.file).unwrap();
    raw.remove(&rival.file).unwrap();
    assert_eq!(store.missing(&rival.file).unwrap(), [digests(0), items(0)]);
    assert_eq!(FileStore::new(open()).scrub(file).unwrap(), []);
    let across = store.read(file, Part::Items, STEP - 3..STEP + 3).unwrap();
    assert_eq!(across, map.bytes[STEP as usize - 3..][..6]);
    assert_eq!(store.read(file, Part::Digests, 32..64).unwrap(), map.digests()[32..64]);

    for length in [0, 999, 1001] {
        raw.put(file, items(2), vec![0; length]).unwrap();
        assert_eq!(store.missing(file).unwrap(), [items(2)]);
        for within in [0..1, 999..1000] {
            assert_eq!(raw.get(file, items(2), within).unwrap(), None);
        }
    }
    raw.put(file, items(2), vec![0; 1000]).unwrap();
    assert_eq!(store.missing(file).unwrap(), []);
    assert_eq!(store.scrub(file).unwrap(), [items(2)]);
    import(&map);
    let mut all = Vec::new();
    let gather = |piece: &[u8]| {
        all.extend_from_slice(piece);
        Ok::<_, Error>(())
    };
    store.reader(file).read(gather).unwrap();
    assert!(all == map.bytes);
}

#[test]
fn local_files_pass_the_suite() {
    let directory = TempDir::new().unwrap();
    keeps_checks_and_repairs(|| LocalFiles::open(&directory).unwrap());
}

#[cfg(feature = "large")]
mod s3 {
    use std::env;
    use std::io::ErrorKind::WouldBlock;
    use std::net::TcpListener;

    use super::*;

    /// A prefix that no other test or run uses.
    fn fresh_url() -> String {
        let base = env::var("LATTICE_TEST_FILES").expect("run `cargo xtask test-services`");
        let unique = TempDir::with_prefix("run-").unwrap();
        format!("{base}/{}", unique.path().file_name().unwrap().display())
    }

    #[test]
    #[ignore = "needs `cargo xtask test-services`"]
    fn services_pass_the_suite() {
        let url = fresh_url();
        keeps_checks_and_repairs(|| S3Files::open(&url).unwrap());
    }

    #[test]
    #[ignore = "needs `cargo xtask test-services`"]
    fn services_refuse_a_wrong_key_or_bucket_at_the_start() {
        let url = fresh_url();
        let wrong = |name: &str| match name {
            "AWS_SECRET_ACCESS_KEY" => Some("hunter2".to_owned()),
            _ => env::var(name).ok(),
        };
        let error = S3Files::open_with(&url, wrong).unwrap_err().to_string();
        assert!(error.starts_with(&url) && error.ends_with("SignatureDoesNotMatch"), "{error}");
        assert!(!error.contains("hunter2"));
        let error = S3Files::open("s3://no-such-bucket").unwrap_err().to_string();
        assert!(error.ends_with("NoSuchBucket"), "{error}");
    }

    #[test]
    fn bad_settings_are_refused_before_any_request() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let here = listener.local_addr().unwrap();
        let (endpoint, with_password) =
            (format!("http://{here}"), format!("http://a:secret@{here}"));
        let refusal = |url: &str, changed: &str, value: &str| {
            let variable = |name: &str| match name {
                _ if name == changed => Some(value.to_owned()),
                "AWS_ENDPOINT_URL" => Some(endpoint.clone()),
                "AWS_ALLOW_HTTP" => Some("true".to_owned()),
                _ => name.contains("ACCESS_KEY").then(|| "secret".to_owned()),
            };
            let Err(Error::Usage(mistake)) = S3Files::open_with(url, variable) else { panic!() };
            Some(mistake.to_string()).filter(|it| !it.contains("secret")).unwrap()
        };
        // Each case leaves one key, with which `object_store` would itself look nowhere else.
        for (name, value) in [
            ("AWS_ACCESS_KEY_ID", ""),
            ("AWS_SECRET_ACCESS_KEY", ""),
            ("AWS_SESSION_TOKEN", "secret\n"),
            ("AWS_REGION", "a/b"),
            ("AWS_ENDPOINT_URL", &with_password),
            ("AWS_ENDPOINT_URL", "http://127.0.0.1:99999"),
        ] {
            assert!(refusal("s3://bucket", name, value).starts_with(&format!("{name} must be")));
        }
        assert!(refusal("s3://bucket", "AWS_ALLOW_HTTP", "").contains("AWS_ALLOW_HTTP=true"));
        for url in ["files", "s3://", "s3://me:secret@bucket", "s3://bucket/../a", "s3://b/a//c"] {
            assert!(refusal(url, "", "").starts_with("a place for files is"), "{url}");
        }
        assert_eq!(listener.accept().unwrap_err().kind(), WouldBlock);
    }
}
