//! What [`impl_serde!`](crate::impl_serde) expands to. Not a public interface.

pub use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zeroize::Zeroizing;

use crate::Message;

pub fn serialize<M: Message, S: Serializer>(value: &M, to: S) -> Result<S::Ok, S::Error> {
    serdect::slice::serialize_hex_lower_or_bin(&value.to_secret_bytes(), to)
}

pub fn deserialize<'de, M: Message, D: Deserializer<'de>>(from: D) -> Result<M, D::Error> {
    let bytes = Zeroizing::new(serdect::slice::deserialize_hex_or_bin_vec(from)?);
    M::from_bytes(&bytes).map_err(serde::de::Error::custom)
}

/// Implements `Serialize` and `Deserialize` for a [`Message`](crate::Message) through its canonical
/// encoding: hex in text formats and bytes in binary ones, with every check of `from_bytes`.
///
/// It needs this crate's `serde` feature. Write `impl_serde!(PublicKey, Signature)`, or
/// `impl_serde!([D: Domain] Poly<D>)` for a generic type.
#[macro_export]
macro_rules! impl_serde {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> $crate::serde_support::Serialize for $type {
            fn serialize<Ser>(&self, serializer: Ser) -> Result<Ser::Ok, Ser::Error>
            where
                Ser: $crate::serde_support::Serializer,
            {
                $crate::serde_support::serialize(self, serializer)
            }
        }

        impl<'de, $($generics)*> $crate::serde_support::Deserialize<'de> for $type {
            fn deserialize<De>(deserializer: De) -> Result<Self, De::Error>
            where
                De: $crate::serde_support::Deserializer<'de>,
            {
                $crate::serde_support::deserialize(deserializer)
            }
        }
    };
    ($($type:ty),+) => {
        $($crate::impl_serde!([] $type);)+
    };
}
