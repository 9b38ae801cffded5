//! Signed tree heads: C2SP `tlog-checkpoint` notes with the ML-DSA-44 signatures of C2SP
//! `tlog-cosignature`, and what two of them prove together.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use sha2::{Digest, Sha256};

use crate::{DecodeError, Hash, SigningKey, VerifyingKey};

const LABEL: &[u8; 12] = b"subtree/v1\n\0";
const ML_DSA_44_KEY_TYPE: u8 = 0x06;
const KEY_ID_LEN: usize = 4;
const LINE_PREFIX: &str = "\u{2014} ";

/// What a checkpoint says: the log of this origin has this size and root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// The log's name, under which its board signs too. See [`Statement::sign`] for the limits.
    pub origin: String,
    /// The number of records.
    pub size: u64,
    /// The RFC 9162 root over them.
    pub root: Hash,
}

impl Statement {
    /// Signs under `name`. A `time` other than zero also says that the log was no longer then.
    ///
    /// # Panics
    /// Unless the origin and `name` have 1 to 255 bytes, with no space, control character or `+`.
    pub fn sign(&self, name: &str, key: &SigningKey, time: u64) -> Cosignature {
        let time = time.min(i64::MAX as u64);
        let message = self.message(name, time).expect("the origin and the name are well formed");
        let (key_id, signature) = (key_id(name, &key.verifying_key()), key.sign(&message));
        Cosignature { name: name.to_owned(), time, key_id, signature }
    }

    /// Whether `line` is the signature of this key under this name.
    #[must_use]
    pub fn is_signed(&self, line: &Cosignature, name: &str, key: &VerifyingKey) -> bool {
        let verifies = |message: Vec<u8>| key.verifies(&message, &line.signature);
        line.claims(name, key) && self.message(name, line.time).is_some_and(verifies)
    }

    /// Signatures cover the values and not their spelling, so only one spelling may pass.
    fn parse(text: &str) -> Option<Self> {
        let mut lines = text.splitn(3, '\n');
        let origin = lines.next().filter(|origin| is_name(origin))?.to_owned();
        let digits = lines.next()?;
        let size = digits.parse().ok().filter(|size: &u64| size.to_string() == digits)?;
        Some(Self { origin, size, root: BASE64.decode(lines.next()?).ok()?.try_into().ok()? })
    }

    fn message(&self, name: &str, time: u64) -> Option<Vec<u8>> {
        let fields: [&[u8]; 9] = [
            LABEL,
            &[name.len() as u8],
            name.as_bytes(),
            &time.to_be_bytes(),
            &[self.origin.len() as u8],
            self.origin.as_bytes(),
            &0u64.to_be_bytes(),
            &self.size.to_be_bytes(),
            &self.root,
        ];
        (is_name(name) && is_name(&self.origin)).then(|| fields.concat())
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    text.len() <= 255 && is_key_name(text)
}

fn is_key_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '+')
}

/// The name, and the key ID with the signature, of a C2SP `signed-note` line of any algorithm.
fn split_line(line: &str) -> Option<(&str, Vec<u8>)> {
    let (name, encoded) = line.strip_prefix(LINE_PREFIX)?.split_once(' ')?;
    let bytes = BASE64.decode(encoded).ok()?;
    (is_key_name(name) && bytes.len() > KEY_ID_LEN).then_some((name, bytes))
}

fn key_id(name: &str, key: &VerifyingKey) -> [u8; KEY_ID_LEN] {
    let named = Sha256::new().chain_update(name).chain_update([b'\n', ML_DSA_44_KEY_TYPE]);
    *named.chain_update(key.as_raw()).finalize().first_chunk().expect("a digest has 32 bytes")
}

/// One signature line of a checkpoint. It is shown and parsed as that line, without the newline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "witness")]
pub struct Cosignature {
    /// The name that the signer claims.
    pub name: String,
    /// The POSIX time that the signer claims, or zero.
    pub time: u64,
    key_id: [u8; KEY_ID_LEN],
    signature: Vec<u8>,
}

impl Cosignature {
    /// Whether it bears this name and this key's ID. If not, it is another signer's line.
    #[must_use]
    pub fn claims(&self, name: &str, key: &VerifyingKey) -> bool {
        self.name == name && self.key_id == key_id(name, key)
    }
}

impl fmt::Display for Cosignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = [&self.key_id[..], &self.time.to_be_bytes(), &self.signature].concat();
        write!(f, "{LINE_PREFIX}{} {}", self.name, BASE64.encode(bytes))
    }
}

impl std::str::FromStr for Cosignature {
    type Err = DecodeError;

    fn from_str(line: &str) -> Result<Self, DecodeError> {
        let parse = || {
            let (name, bytes) = split_line(line)?;
            let (&key_id, rest) = bytes.split_first_chunk()?;
            let (&time, signature) = rest.split_first_chunk()?;
            let time = i64::from_be_bytes(time).try_into().ok()?;
            let line = Self { name: name.to_owned(), time, key_id, signature: signature.to_vec() };
            (is_name(name) && signature.len() == SigningKey::SIGNATURE_LEN).then_some(line)
        };
        parse().ok_or_else(|| DecodeError::invalid("a signature line is malformed"))
    }
}

/// A board's signed word on the size and root of its log, with any cosignatures.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "signed tree head", alias = "STH")]
pub struct Checkpoint {
    /// What is signed.
    pub statement: Statement,
    /// The first line in the log's own name. Anyone can add such a line, so read its time only
    /// from the result of [`Checkpoint::signed_by`].
    pub board: Cosignature,
    /// The other ML-DSA-44 lines, whose signers claim to have seen the same log.
    pub cosignatures: Vec<Cosignature>,
}

impl Checkpoint {
    /// The length of the longest checkpoint, which has room for 32 cosignatures.
    pub const MAX_LEN: usize = 128 << 10;

    /// The board's checkpoint at the POSIX time `time`. It panics as [`Statement::sign`] does.
    pub fn sign(statement: Statement, board: &SigningKey, time: u64) -> Self {
        let board = statement.sign(&statement.origin, board, time);
        Self { statement, board, cosignatures: Vec::new() }
    }

    /// Whether this board signed it. The lines of other keys are ignored.
    #[must_use]
    pub fn is_from(&self, board: &VerifyingKey) -> bool {
        self.line_of(board).is_some()
    }

    /// The same checkpoint with this board's line in [`Checkpoint::board`], if it signed.
    pub fn signed_by(&self, board: &VerifyingKey) -> Option<Self> {
        let own = self.line_of(board)?;
        let cosignatures = self.lines().filter(|&line| line != own).cloned().collect();
        Some(Self { statement: self.statement.clone(), board: own.clone(), cosignatures })
    }

    /// As `signed-note` advises, one bad line of a known key spoils the whole note.
    fn line_of(&self, board: &VerifyingKey) -> Option<&Cosignature> {
        let origin = &self.statement.origin;
        let claimed = || self.lines().filter(|line| line.claims(origin, board));
        let are_valid = claimed().all(|line| self.statement.is_signed(line, origin, board));
        claimed().next().filter(|_| are_valid)
    }

    fn lines(&self) -> impl Iterator<Item = &Cosignature> {
        std::iter::once(&self.board).chain(&self.cosignatures)
    }

    /// Parses a note of at most [`Checkpoint::MAX_LEN`] bytes, whose signature lines may come in any
    /// order. Those of other algorithms are dropped. No signature is checked.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let parse = || {
            let note = str::from_utf8(bytes).ok().filter(|note| note.len() <= Self::MAX_LEN)?;
            let (text, signatures) = note.strip_suffix('\n')?.split_once("\n\n")?;
            let statement = Statement::parse(text)?;
            let mut cosignatures = Vec::<Cosignature>::new();
            for line in signatures.split('\n') {
                match line.parse() {
                    Ok(line) => cosignatures.push(line),
                    Err(_) => _ = split_line(line)?,
                }
            }
            let own = cosignatures.iter().position(|line| line.name == statement.origin)?;
            Some(Self { statement, board: cosignatures.remove(own), cosignatures })
        };
        parse().ok_or_else(|| DecodeError::invalid("it is not a checkpoint in canonical form"))
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Statement { origin, size, root } = &self.statement;
        writeln!(f, "{origin}\n{size}\n{}\n", BASE64.encode(root))?;
        self.lines().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// An RFC 9162 consistency proof, with the older root that it starts from. If that is not the root
/// that the board signed earlier, the proof shows a fork, where a failed proof would show nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consistency {
    /// The root at the older size.
    pub old_root: Hash,
    /// The proof.
    pub path: Vec<Hash>,
}

/// Two checkpoints that one board signed, and that no honest log has both of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "equivocation", alias = "fork", alias = "split view")]
pub struct Conflict {
    /// The one that the reader had.
    pub held: Checkpoint,
    /// The one that the board shows now. If it is the shorter, it is also the later: a truncation.
    pub shown: Checkpoint,
    /// If `shown` is the longer, the proof that it begins with another log than `held`.
    pub proof: Option<Consistency>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (held, shown) = (self.held.statement.size, self.shown.statement.size);
        if shown < held {
            write!(f, "the board signed a log of {held} records, and later one of only {shown}")
        } else {
            write!(f, "the board signed two logs that differ in their first {held} records")
        }
    }
}
