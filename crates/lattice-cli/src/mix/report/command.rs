//! The command with which a reader repeats the audit.

use std::path::Path;

use maud::{Markup, html};
use tripwire_mixnet::Fingerprint;
use tripwire_mixnet::audit::Subject;
use tripwire_mixnet::net::Location;

use super::text::isolated;

/// What the audit was given.
pub(in crate::mix) struct Request<'a> {
    pub(in crate::mix) location: &'a Location,
    /// The fingerprint that it was told to expect.
    pub(in crate::mix) pinned: Option<Fingerprint>,
    pub(in crate::mix) full: bool,
    pub(in crate::mix) evidence: Vec<&'a Path>,
}

pub(super) fn repeat(request: &Request<'_>, subject: Option<&Subject>) -> Markup {
    let mut words = vec![match request.location {
        Location::Url(url) => url.clone(),
        Location::Export(path) => public_name(path),
    }];
    if let Some(fingerprint) = request.pinned.or(subject.and_then(|subject| subject.fingerprint)) {
        words.extend(["--fingerprint".to_owned(), fingerprint.to_string()]);
    }
    words.extend(request.full.then(|| "--full".to_owned()));
    if !request.evidence.is_empty() {
        words.push("--evidence".to_owned());
        words.extend(request.evidence.iter().map(|path| public_name(path)));
    }
    let quoted = words.iter().map(|word| shlex::try_quote(word).expect("no argument holds a NUL"));
    html! { section {
        h2 { "Check it yourself" }
        p { "This page is not signed, so it is only as trustworthy as whoever gave it to you. The \
             audit needs no secret, and anyone can repeat it"
            @if let Location::Export(_) = request.location { " with a copy of the board" } ":" }
        p.command { code { "lattice mix verify" @for word in quoted { " " (isolated(word)) } } }
        @if !request.evidence.is_empty() {
            p { "This audit was also shown files of evidence. Without them the verdict may differ." }
        }
    } }
}

/// The page gets published, so it does not say where on this machine a file lies.
fn public_name(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let name = match path.strip_prefix(here).unwrap_or(path) {
        elsewhere if elsewhere.is_absolute() => elsewhere.file_name().unwrap_or_default(),
        near => near.as_os_str(),
    };
    match name.to_string_lossy() {
        name if name.is_empty() || name.starts_with('-') => format!("./{name}"),
        name => name.into_owned(),
    }
}
