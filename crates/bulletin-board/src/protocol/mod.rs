//! The bodies of the HTTP interface. The server writes what the client reads.

#![cfg_attr(not(feature = "server"), allow(dead_code, reason = "a client uses one direction"))]

#[cfg(feature = "store")]
pub(crate) mod push;

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hex::FromHex;
use lattice_wire::{Reader, Writer};

use crate::attachment::MAX_PIECES;
use crate::{
    Attachment, Cause, Checkpoint, Consistency, Hash, LoggedFile, MAX_RECORD_LEN, Piece, Posted,
    Refusal, Upload,
};

const RULE_STATUS: u16 = 422;
const CAUSES: [(Cause, u16, &str); 12] = [
    (Cause::BadRequest, 400, "bad-request"),
    (Cause::NotFound, 404, "not-found"),
    (Cause::TooSlow, 408, "too-slow"),
    (Cause::OutOfStep, 409, "out-of-step"),
    (Cause::TooLarge, 413, "too-large"),
    (Cause::WrongFile, 400, "wrong-file"),
    (Cause::Missing, 404, "missing"),
    (Cause::Broken, 500, "broken"),
    (Cause::Busy, 503, "busy"),
    (Cause::Unmirrored, 503, "unmirrored"),
    (Cause::ReadOnly, 403, "read-only"),
    (Cause::DiskFull, 507, "disk-full"),
];
const MAX_REASON_CHARS: usize = 500;

/// What no rules are asked about: the board's own paths, and a `/v1` too many in its URL.
pub(crate) const OWN_TOPICS: [&str; 11] = [
    "checkpoint",
    "consistency",
    "digests",
    "files",
    "inclusion",
    "key",
    "mirror",
    "recheck",
    "records",
    "uploads",
    "v1",
];

/// A value with a form in text.
pub(crate) trait Text: Sized {
    fn write(&self) -> String;

    fn read(text: &str) -> Option<Self>;
}

impl Text for Checkpoint {
    fn write(&self) -> String {
        self.to_string()
    }

    fn read(text: &str) -> Option<Self> {
        Self::from_bytes(text.as_bytes()).ok()
    }
}

impl Text for Vec<Hash> {
    fn write(&self) -> String {
        self.iter().map(|hash| BASE64.encode(hash) + "\n").collect()
    }

    fn read(text: &str) -> Option<Self> {
        text.lines().map(|line| BASE64.decode(line).ok()?.try_into().ok()).collect()
    }
}

impl Text for Consistency {
    fn write(&self) -> String {
        format!("root {}{}", vec![self.old_root].write(), self.path.write())
    }

    fn read(text: &str) -> Option<Self> {
        let hashes = Vec::read(text.strip_prefix("root ")?)?;
        let (&old_root, path) = hashes.split_first()?;
        Some(Self { old_root, path: path.to_vec() })
    }
}

impl Text for Posted {
    fn write(&self) -> String {
        let word = if self.repeated { "known" } else { "added" };
        format!("{word} {}\n{}\n{}", self.position, self.proof.write(), self.checkpoint)
    }

    fn read(text: &str) -> Option<Self> {
        let (place, checkpoint) = text.split_once("\n\n")?;
        let (first, proof) = place.split_once('\n').unwrap_or((place, ""));
        let (word, position) = first.split_once(' ')?;
        Some(Self {
            position: position.parse().ok()?,
            repeated: ["added", "known"].contains(&word).then_some(word == "known")?,
            proof: Vec::read(proof)?,
            checkpoint: Checkpoint::read(checkpoint)?,
        })
    }
}

/// After the token and the file's hash, each run of missing pieces has a line: `FIRST COUNT`.
impl Text for Upload {
    fn write(&self) -> String {
        let runs = self.missing.chunk_by(|a, b| (a.part, a.index + 1) == (b.part, b.index));
        let runs: String = runs.map(|run| format!("{} {}\n", run[0], run.len())).collect();
        format!("{} {}\n{runs}", hex::encode(self.token), hex::encode(self.file))
    }

    fn read(text: &str) -> Option<Self> {
        let (mut lines, mut missing) = (text.lines().map(|it| it.split_once(' ')), Vec::new());
        let (token, file) = lines.next()??;
        for line in lines {
            let (first, count) = line?;
            let first = Piece::parse(first).filter(|first| missing.last() < Some(first))?;
            let end =
                first.index.checked_add(count.parse().ok()?).filter(|&it| it <= MAX_PIECES)?;
            missing.extend((first.index..end).map(|index| Piece { index, ..first }));
        }
        Some(Self { token: Hash::from_hex(token).ok()?, file: Hash::from_hex(file).ok()?, missing })
    }
}

impl Text for Vec<LoggedFile> {
    fn write(&self) -> String {
        let line = |LoggedFile { position, file }: &LoggedFile| {
            let Attachment { name, count, item_len, root } = file;
            format!("{name} {position} {count} {item_len} {}\n", BASE64.encode(root))
        };
        self.iter().map(line).collect()
    }

    fn read(text: &str) -> Option<Self> {
        let read = |line: &str| {
            let [name, position, count, item_len, root] =
                line.splitn(5, ' ').collect::<Vec<_>>().try_into().ok()?;
            let file = Attachment {
                name: name.to_owned(),
                count: count.parse().ok()?,
                item_len: item_len.parse().ok()?,
                root: BASE64.decode(root).ok()?.try_into().ok()?,
            };
            file.is_well_formed().then_some(LoggedFile { position: position.parse().ok()?, file })
        };
        text.lines().map(read).collect()
    }
}

/// The status and the body.
pub(crate) fn write_refusal(Refusal { cause, reason }: &Refusal) -> (u16, String) {
    let (status, code) = match cause {
        Cause::Rule(code) => (RULE_STATUS, code.as_str()),
        _ => {
            let row = CAUSES.iter().find(|(listed, ..)| listed == cause);
            row.map(|&(_, status, code)| (status, code)).expect("the table has every cause")
        }
    };
    (status, format!("{code}: {reason}\n"))
}

pub(crate) fn read_refusal(status: u16, body: &[u8]) -> Option<Refusal> {
    let (code, reason) = str::from_utf8(body).ok()?.trim_end().split_once(": ")?;
    let cause = match status {
        RULE_STATUS => Cause::Rule(code.to_owned()),
        _ => CAUSES.into_iter().find(|row| (row.1, row.2) == (status, code))?.0,
    };
    // A stranger wrote the reason, and a new line in it could pass for our own words.
    let reason: String = reason.chars().take(MAX_REASON_CHARS).collect();
    Some(cause.because(safe_text::printable(&reason)))
}

pub(crate) fn write_records(records: &[Vec<u8>]) -> Vec<u8> {
    let mut writer = Writer::with_capacity(records.iter().map(|record| 4 + record.len()).sum());
    for record in records {
        writer.prefixed(record);
    }
    writer.finish()
}

pub(crate) fn read_records(body: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (mut reader, mut records) = (Reader::new(body), Vec::new());
    while reader.remaining() > 0 {
        records.push(reader.prefixed(MAX_RECORD_LEN).ok()?.to_vec());
    }
    Some(records)
}

/// Whether the host of a URL is this machine by its very spelling.
pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub fn fuzz_decoders(bytes: &[u8]) {
    let text = &String::from_utf8_lossy(bytes);
    drop((Posted::read(text), Consistency::read(text), Upload::read(text)));
    drop((text.parse::<crate::Cosignature>(), Checkpoint::from_bytes(bytes)));
    drop(Vec::<LoggedFile>::read(text));
    #[cfg(feature = "store")]
    {
        use push::{Push, Signed, Status};
        drop((Signed::read(bytes), Push::read(bytes), Status::read(text)));
    }
    drop((read_records(bytes), read_refusal(400, bytes)));
}
