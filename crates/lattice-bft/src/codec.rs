//! The encodings that the log's formats are made of.

use lattice_net::{Bytes, Signature};
use lattice_wire::{DecodeError, Reader, Writer};

/// A 256-bit hash.
pub type Digest = [u8; 32];

/// The most bytes in any one field. A link carries no more.
const MAX_FIELD_LEN: usize = lattice_net::StandingMesh::MAX_MESSAGE_LEN;
/// The most elements in any one list.
pub(crate) const MAX_LIST_LEN: usize = 1 << 16;

/// A part of a format.
pub(crate) trait Codec: Sized {
    fn put(&self, writer: &mut Writer);

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError>;

    fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        self.put(&mut writer);
        writer.finish()
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let value = Self::get(&mut reader)?;
        reader.finish().map(|()| value)
    }
}

/// Encodes a struct as its fields, in the order given.
macro_rules! struct_codec {
    ($name:ty { $($field:tt),* }) => {
        impl $crate::codec::Codec for $name {
            fn put(&self, writer: &mut lattice_wire::Writer) {
                $($crate::codec::Codec::put(&self.$field, writer);)*
            }

            fn get(reader: &mut lattice_wire::Reader<'_>) -> Result<Self, lattice_wire::DecodeError> {
                Ok(Self { $($field: $crate::codec::Codec::get(reader)?),* })
            }
        }
    };
}
pub(crate) use struct_codec;

/// Encodes an enum as a tag, and then the variant's fields.
macro_rules! enum_codec {
    ($name:ty { $($tag:literal => $variant:ident $(($($field:ident),*))?),* $(,)? }) => {
        impl $crate::codec::Codec for $name {
            fn put(&self, writer: &mut lattice_wire::Writer) {
                match self {
                    $(Self::$variant $(($($field),*))? => {
                        writer.u8($tag);
                        $($($crate::codec::Codec::put($field, writer);)*)?
                    })*
                    #[allow(unreachable_patterns, reason = "some variants have no encoding")]
                    _ => unreachable!("this variant is never encoded"),
                }
            }

            fn get(reader: &mut lattice_wire::Reader<'_>) -> Result<Self, lattice_wire::DecodeError> {
                match reader.u8()? {
                    $($tag => {
                        $($(let $field = $crate::codec::Codec::get(reader)?;)*)?
                        Ok(Self::$variant $(($($field),*))?)
                    })*
                    tag => Err(lattice_wire::DecodeError::invalid(format!("an unknown tag, {tag}"))),
                }
            }
        }
    };
}
pub(crate) use enum_codec;

/// Gives a type's encoding a header, so that it can be a file.
macro_rules! file_format {
    ($name:ty, $kind:literal) => {
        impl lattice_wire::Message for $name {
            const KIND: lattice_wire::Kind = lattice_wire::Kind::new($kind);
            const VERSION: u8 = 1;

            fn body_len(&self) -> usize {
                $crate::codec::Codec::encode(self).len()
            }

            fn write_body(&self, writer: &mut lattice_wire::Writer) {
                $crate::codec::Codec::put(self, writer);
            }

            fn read_body(
                _: u8,
                reader: &mut lattice_wire::Reader<'_>,
            ) -> Result<Self, lattice_wire::DecodeError> {
                $crate::codec::Codec::get(reader)
            }
        }
    };
}
pub(crate) use file_format;

macro_rules! leaf_codecs {
    ($($name:ty: |$value:ident, $writer:ident| $put:expr, |$reader:ident| $get:expr;)*) => {$(
        impl Codec for $name {
            fn put(&self, $writer: &mut Writer) {
                let $value = self;
                $put;
            }

            fn get($reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                $get
            }
        }
    )*};
}

leaf_codecs! {
    bool: |value, writer| writer.bool(*value), |reader| reader.bool();
    u16: |value, writer| writer.u16(*value), |reader| reader.u16();
    u32: |value, writer| writer.u32(*value), |reader| reader.u32();
    u64: |value, writer| writer.u64(*value), |reader| reader.u64();
    Digest: |value, writer| writer.bytes(value), |reader| reader.array().copied();
    Signature: |value, writer| writer.bytes(value.as_bytes()), |reader| Signature::read(reader);
    Bytes: |value, writer| writer.prefixed(value),
        |reader| reader.prefixed(MAX_FIELD_LEN).map(Bytes::copy_from_slice);
    String: |value, writer| writer.prefixed(value.as_bytes()),
        |reader| reader.text(MAX_LIST_LEN).map(str::to_owned);
}

impl<T: Codec> Codec for Option<T> {
    fn put(&self, writer: &mut Writer) {
        writer.bool(self.is_some());
        self.iter().for_each(|value| value.put(writer));
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.bool()?.then(|| T::get(reader)).transpose()
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn put(&self, writer: &mut Writer) {
        writer.count(self.len());
        self.iter().for_each(|value| value.put(writer));
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        (0..reader.count(MAX_LIST_LEN, 1)?).map(|_| T::get(reader)).collect()
    }
}

impl<A: Codec, B: Codec> Codec for (A, B) {
    fn put(&self, writer: &mut Writer) {
        self.0.put(writer);
        self.1.put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok((A::get(reader)?, B::get(reader)?))
    }
}

/// Prints a newtype of a digest in hex, and encodes it.
macro_rules! digest_newtype {
    ($name:ident) => {
        $crate::codec::struct_codec!($name { 0 });

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&hex::encode(self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self:.8})", stringify!($name))
            }
        }
    };
}
pub(crate) use digest_newtype;
