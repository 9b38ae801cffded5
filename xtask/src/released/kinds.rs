//! The check's own check: no kind that the release can store was left out.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;

/// Messages between running parties, which nothing stores.
const NEVER_STORED: [&str; 6] =
    ["gks23 accusation", "link hello", "link status", "ot answer", "ot offer", "ot reversal"];

/// The kinds that the files under a directory name, in their header or in their armor.
pub(super) fn stored_in(directory: &Path) -> anyhow::Result<BTreeSet<String>> {
    let mut kinds = BTreeSet::new();
    for file in files_under(directory)? {
        let bytes = fs::read(file)?;
        let kind = match bytes.strip_prefix(b"LTWK").and_then(<[u8]>::split_first) {
            Some((&len, rest)) => rest.get(..len.into()),
            None => bytes
                .strip_prefix(b"-----BEGIN ")
                .and_then(|rest| rest.split(|&b| b == b'-').next()),
        };
        kinds.extend(kind.map(|kind| String::from_utf8_lossy(kind).to_lowercase()));
    }
    Ok(kinds)
}

/// Fails if the release's source declares a kind that is not among these.
pub(super) fn require_all(source: &Path, stored: &BTreeSet<String>) -> anyhow::Result<()> {
    let mut declared = BTreeSet::new();
    for file in files_under(&source.join("crates"))? {
        let path = file.strip_prefix(source)?.to_string_lossy().into_owned();
        if path.ends_with(".rs") && !path.contains("tests") {
            let text = fs::read_to_string(file)?;
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            let names =
                code.filter_map(|line| line.split_once("Kind::new(\"")?.1.split('"').next());
            declared.extend(names.map(str::to_owned));
        }
    }
    ensure!(NEVER_STORED.iter().all(|&kind| declared.remove(kind)), "the source was misread");
    let missed = Vec::from_iter(declared.difference(stored));
    ensure!(missed.is_empty(), "the release wrote no file of these kinds: {missed:?}");
    eprintln!("{} kinds of file from the release were opened.", stored.len());
    Ok(())
}

fn files_under(directory: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        match entry?.path() {
            folder if folder.is_dir() => files.extend(files_under(&folder)?),
            file => files.push(file),
        }
    }
    Ok(files)
}
