//! Tests that play dishonest parties, and so need more than the public interface.

macro_rules! assert_fails {
    ($result:expr, $variant:ident($found:ident) if $holds:expr) => {
        match $result {
            Err(crate::Error::$variant($found)) if $holds => {}
            other => panic!("expected {}, found {:?}", stringify!($holds), other.err()),
        }
    };
    ($result:expr, $($error:tt)+) => {
        match $result {
            Err(crate::Error::$($error)+) => {}
            other => panic!("expected {}, found {:?}", stringify!($($error)+), other.err()),
        }
    };
}

macro_rules! assert_misuse {
    ($result:expr, $($misuse:tt)+) => { assert_fails!($result, Invalid(crate::Misuse::$($misuse)+)) };
}

mod board;
mod committee;
mod complaints;
mod damage;
mod detection;
mod encodings;
mod forgery;
mod halts;
mod layers;
mod mixers;
#[cfg(feature = "net")]
mod net;
mod offices;
mod pins;
mod receipts;
mod recovered;
mod recovery;
mod restarts;
mod saved;
mod scene;
mod sealed;
mod short;
mod suspensions;
mod terms;
mod voters;
mod watched;
