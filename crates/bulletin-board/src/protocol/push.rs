//! What a board sends its mirror, and what the mirror says of itself.
//!
//! A push is a version byte, the board's key, the head after its length, the board's signature on
//! the head, and then the records, each after its length. The head's checkpoint fixes the records.
//! The signature is needed as a mirror cannot tell from a record what file or mark it has.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use lattice_wire::{Reader, Writer};

use crate::attachment::is_name;
use crate::protocol::Text;

use crate::{
    Attachment, Cause, Checkpoint, LoggedFile, MAX_RECORD_LEN, Refusal, SigningKey, VerifyingKey,
};

/// The note with the longest held checkpoint.
pub(crate) const HELD: &str = "HELD";

const VERSION: u8 = 1;
const LABEL: &[u8] = b"bulletin-board push/v1\n\0";
/// The most bytes of records in a push that has more than one.
pub(crate) const PUSH_LEN: usize = 4 << 20;
/// The most held checkpoints in a push.
pub(crate) const MAX_NOTES: usize = 4;
const MAX_HEAD_LEN: usize = (MAX_NOTES + 2) * Checkpoint::MAX_LEN;
#[cfg(feature = "server")]
pub(crate) const MAX_PUSH_LEN: usize = MAX_RECORD_LEN + MAX_HEAD_LEN + 4096;

/// The head of a push. With neither a checkpoint nor an offer, it is a greeting.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Push {
    /// The size that the mirror is thought to have.
    pub(crate) old: u64,
    /// Over the log with this push's records.
    pub(crate) checkpoint: Option<Checkpoint>,
    /// Whether the log has no other mirror.
    pub(crate) is_alone: bool,
    /// The mark that the checkpoint is for.
    pub(crate) mark: Option<String>,
    /// Held checkpoints, by the names of their notes.
    pub(crate) held: Vec<(String, Checkpoint)>,
    /// The files of this push's records.
    pub(crate) files: Vec<LoggedFile>,
    /// A file whose pieces the board wants to send.
    pub(crate) offer: Option<Attachment>,
}

/// A push whose signature is that of `board`.
pub(crate) struct Signed<'a> {
    pub(crate) board: VerifyingKey,
    pub(crate) push: Push,
    pub(crate) records: Vec<&'a [u8]>,
}

impl<'a> Signed<'a> {
    pub(crate) fn write(push: &Push, key: &SigningKey, records: &[&[u8]]) -> Vec<u8> {
        let head = push.write();
        let length = records.iter().map(|record| 4 + record.len()).sum::<usize>() + head.len();
        let mut writer = Writer::with_capacity(length + 4096);
        writer.u8(VERSION).bytes(key.verifying_key().as_raw()).prefixed(&head);
        writer.bytes(&key.sign(&[LABEL, &head].concat()));
        records.iter().for_each(|record| _ = writer.prefixed(record));
        writer.finish()
    }

    /// All that comes before the records, once the start of a body holds it.
    #[cfg(feature = "server")]
    pub(crate) fn head_of(start: &[u8]) -> Result<Option<&[u8]>, Refusal> {
        const BEFORE: usize = 1 + VerifyingKey::LEN;
        let Some(Ok(length)) = start.get(BEFORE..).map(|rest| Reader::new(rest).u32()) else {
            return Ok(None);
        };
        if start[0] != VERSION || length as usize > MAX_HEAD_LEN {
            return Err(malformed());
        }
        Ok(start.get(..BEFORE + size_of::<u32>() + length as usize + SigningKey::SIGNATURE_LEN))
    }

    pub(crate) fn read(body: &'a [u8]) -> Result<Self, Refusal> {
        let mut reader = Reader::new(body);
        let mut start = || {
            reader.u8().ok().filter(|&version| version == VERSION)?;
            let board = VerifyingKey::from_raw(reader.array().ok()?);
            let head = reader.prefixed(MAX_HEAD_LEN).ok()?;
            Some((board, head, reader.array::<{ SigningKey::SIGNATURE_LEN }>().ok()?))
        };
        let (board, head, signature) = start().ok_or_else(malformed)?;
        if !board.verifies(&[LABEL, head].concat(), signature) {
            return Err(Refusal::rule("signature", "the board did not sign this push"));
        }
        let (push, mut records) = (Push::read(head).ok_or_else(malformed)?, Vec::new());
        // So many empty records would take more memory as slices than as bytes.
        while reader.remaining() > 0 && records.len() <= PUSH_LEN / size_of::<u32>() {
            records.push(reader.prefixed(MAX_RECORD_LEN).map_err(|_| malformed())?);
        }
        if reader.remaining() == 0 { Ok(Self { board, push, records }) } else { Err(malformed()) }
    }
}

fn malformed() -> Refusal {
    Cause::BadRequest.because("this is not a push of version 1")
}

impl Push {
    fn write(&self) -> Vec<u8> {
        let offer = self.offer.clone().map(|file| LoggedFile { position: 0, file });
        let checkpoint = self.checkpoint.as_ref().map(Text::write).unwrap_or_default();
        let texts = [
            checkpoint,
            self.mark.clone().unwrap_or_default(),
            self.files.write(),
            Vec::from_iter(offer).write(),
        ];
        let held = self.held.iter().flat_map(|(name, held)| [name.clone(), held.write()]);
        let mut writer = Writer::with_capacity(8192);
        writer.u64(self.old).u8(self.is_alone.into());
        texts.into_iter().chain(held).for_each(|text| _ = writer.prefixed(text.as_bytes()));
        writer.finish()
    }

    pub(crate) fn read(head: &[u8]) -> Option<Self> {
        let (mut reader, mut texts) = (Reader::new(head), Vec::new());
        let (old, is_alone) = (reader.u64().ok()?, reader.u8().ok()? == 1);
        while reader.remaining() > 0 {
            texts.push(str::from_utf8(reader.prefixed(Checkpoint::MAX_LEN).ok()?).ok()?);
        }
        let (&[checkpoint, mark, files, offer], held) = texts.split_first_chunk()?;
        let (held, []) = held.as_chunks() else { return None };
        let note = |&[name, held]: &[&str; 2]| {
            Some((name.to_owned(), Checkpoint::read(held)?))
                .filter(|_| is_name(name) || name == HELD)
        };
        Some(Self {
            old,
            checkpoint: if checkpoint.is_empty() { None } else { Some(Text::read(checkpoint)?) },
            is_alone,
            mark: is_name(mark).then(|| mark.to_owned()),
            held: held.iter().map(note).collect::<Option<_>>()?,
            files: Text::read(files)?,
            offer: Vec::<LoggedFile>::read(offer)?.pop().map(|it| it.file),
        })
    }
}

/// A mirror's own key, and the checkpoint over all that it has.
#[derive(Clone)]
pub(crate) struct Status {
    pub(crate) key: VerifyingKey,
    pub(crate) last: Option<Checkpoint>,
    /// A shorter one, whose time may be higher. It is the board's word, since a mirror that could
    /// name any time could spoil the board's clock for good.
    pub(crate) latest: Option<Checkpoint>,
}

/// No checkpoint has this line.
const BEFORE_LATEST: &str = "latest time\n";

impl Text for Status {
    fn write(&self) -> String {
        let last = self.last.as_ref().map(Text::write).unwrap_or_default();
        let latest = self.latest.as_ref().map(|it| format!("{BEFORE_LATEST}{it}"));
        let latest = latest.unwrap_or_default();
        format!("mirror {}\n{last}{latest}", BASE64.encode(self.key.as_raw()))
    }

    fn read(text: &str) -> Option<Self> {
        let (key, last) = text.strip_prefix("mirror ")?.split_once('\n')?;
        let (last, latest) = last.split_once(BEFORE_LATEST).unwrap_or((last, ""));
        Some(Self {
            latest: if latest.is_empty() { None } else { Some(Text::read(latest)?) },
            key: VerifyingKey::from_raw(BASE64.decode(key).ok()?.as_array()?),
            last: if last.is_empty() { None } else { Some(Text::read(last)?) },
        })
    }
}
