//! The plain decryption mix net (Section 3): layers of encryption, and the step that removes one,
//! without any election around them.
//!
//! ```
//! use tripwire_mixnet::onion::{Layer, LayerKey, Listing, Route, SecretKey, step};
//! use tripwire_mixnet::{Fingerprint, Secret, Suite, system_rng};
//!
//! let mut rng = system_rng();
//! let election = Fingerprint::from_bytes([7; 32]);
//! let secret_key = SecretKey::from_secret(Suite::Lwe1024, &Secret::generate(&mut rng));
//! let layer = Layer::new(election, 1, vec![secret_key.public_key()])?;
//! let route = Route::new(vec![layer], 5)?;
//!
//! let secrets = [Secret::generate(&mut rng), Secret::generate(&mut rng)];
//! let onions = route.seal_many(&secrets, b"helloworld")?;
//!
//! let key = LayerKey::new(election, 1, vec![secret_key])?;
//! let mut output = Vec::new();
//! let outcome = step(&key, &onions, &Listing::of(&onions, route.onion_len()), &mut output)?;
//! assert_eq!(outcome.output.count, 2);
//! assert!(output == b"helloworld" || output == b"worldhello");
//! # Ok::<(), tripwire_mixnet::Error>(())
//! ```

mod gcm;
mod hash;
mod kem;
mod layer;
mod route;
mod secret;
mod step;

pub(crate) use hash::h;
pub use kem::{PublicKey, SecretKey};
pub(crate) use layer::{DemKey, open_dem};
pub use layer::{Layer, LayerKey};
pub use route::Route;
pub(crate) use route::{Filling, GATE};
pub use secret::Secret;
pub(crate) use step::Sorted;
pub use step::{StepOutcome, step};

pub use crate::params::Suite;
pub use crate::storage::Listing;
