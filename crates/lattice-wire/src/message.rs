use zeroize::Zeroizing;

use crate::{DecodeError, Header, Kind, Reader, Writer};

/// A key or message with one canonical encoding: a [`Header`], then a body.
///
/// With the `serde` feature, `impl_serde!` adds `serde` support on top of that encoding.
pub trait Message: Sized {
    /// What the header calls this type.
    const KIND: Kind;
    /// The newest format version, from 1.
    const VERSION: u8;

    /// The version that this value is written in. A value that is known by the hash of its
    /// encoding keeps the version that it was read in.
    fn version(&self) -> u8 {
        Self::VERSION
    }

    /// The number of this value's parameter set. Types with a single set keep the default.
    fn parameter_set(&self) -> u8 {
        0
    }

    /// The exact number of bytes that [`write_body`](Self::write_body) writes.
    fn body_len(&self) -> usize;

    /// Writes the body.
    fn write_body(&self, writer: &mut Writer);

    /// Reads a body of the current version, and refuses every non-canonical form.
    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError>;

    /// Reads a body of a version below [`VERSION`](Self::VERSION). A type overrides this when its
    /// format changes, so that stored values still open.
    fn read_older_body(header: Header<'_>, _reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Err(DecodeError::invalid(format!(
            "version {} of {} has no migration",
            header.version,
            Self::KIND
        )))
    }

    /// The encoding. For a secret, use [`to_secret_bytes`](Self::to_secret_bytes).
    fn to_bytes(&self) -> Vec<u8> {
        let length = Header::encoded_len(Self::KIND) + self.body_len();
        let mut writer = Writer::with_capacity(length);
        Header::new(Self::KIND, self.version(), self.parameter_set()).write(&mut writer);
        self.write_body(&mut writer);
        let bytes = writer.finish();
        debug_assert_eq!(bytes.len(), length, "`body_len` of {} is wrong", Self::KIND);
        bytes
    }

    /// The encoding, in a buffer that is wiped on drop.
    fn to_secret_bytes(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(self.to_bytes())
    }

    /// Decodes exactly one value.
    fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let header = Header::expect(&mut reader, Self::KIND, Self::VERSION)?;
        let value = if header.version == Self::VERSION {
            Self::read_body(header.parameter_set, &mut reader)?
        } else {
            Self::read_older_body(header, &mut reader)?
        };
        // A type that ignored the number would otherwise have 256 encodings.
        if value.parameter_set() != header.parameter_set {
            return Err(DecodeError::UnknownParameterSet(header.parameter_set));
        }
        reader.finish()?;
        Ok(value)
    }
}
