//! Tests that play dishonest parties, and so need more than the public interface.

macro_rules! assert_fails {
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
mod damage;
mod detection;
mod encodings;
mod halts;
mod layers;
mod mixers;
#[cfg(feature = "net")]
mod net;
mod offices;
mod pins;
mod receipts;
mod restarts;
mod scene;
mod voters;
