//! Generators that stretch a 32-byte seed into one stream of bytes.

use std::convert::Infallible;

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes256Enc, Block};
use rand_core::{SeedableRng, TryCryptoRng, TryRng, utils};
use shake::{ExtendableOutput, Shake256, Shake256Reader, Update, XofReader};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::Scratch;

/// The widest AES and BLAKE3 kernels run at full speed only on multiples of this.
const PAGE: usize = 1024;

/// A stream that is made a page at a time, and whose state is wiped on drop.
trait Keystream {
    fn new(seed: &[u8; 32]) -> Self;
    fn fill(&mut self, pages: &mut [[u8; PAGE]]);
}

struct AesCounter {
    cipher: Aes256Enc,
    /// The top half of the 128-bit counter stays zero: 2^68 bytes are out of reach.
    next: u64,
}

impl Keystream for AesCounter {
    fn new(seed: &[u8; 32]) -> Self {
        Self { cipher: Aes256Enc::new(seed.into()), next: 0 }
    }

    fn fill(&mut self, pages: &mut [[u8; PAGE]]) {
        // The counters are encrypted while they are still in the first-level cache.
        for group in pages.chunks_mut(8) {
            let (blocks, _) = group.as_flattened_mut().as_chunks_mut();
            for (block, counter) in blocks.iter_mut().zip(self.next..) {
                *block = u128::from(counter).to_le_bytes();
            }
            self.next += blocks.len() as u64;
            self.cipher.encrypt_blocks(Block::cast_slice_from_core_mut(blocks));
        }
    }
}

impl Keystream for Shake256Reader {
    fn new(seed: &[u8; 32]) -> Self {
        Shake256::default().chain(seed).finalize_xof()
    }

    fn fill(&mut self, pages: &mut [[u8; PAGE]]) {
        self.read(pages.as_flattened_mut());
    }
}

impl Keystream for Zeroizing<blake3::OutputReader> {
    fn new(seed: &[u8; 32]) -> Self {
        Self::new(Zeroizing::new(blake3::Hasher::new_keyed(seed)).finalize_xof())
    }

    fn fill(&mut self, pages: &mut [[u8; PAGE]]) {
        blake3::OutputReader::fill(self, pages.as_flattened_mut());
    }
}

/// Serves reads of any length from a source of pages.
struct Buffered<S> {
    source: S,
    page: Scratch<PAGE>,
    used: usize,
}

impl<S: Keystream> Buffered<S> {
    #[inline]
    fn read(&mut self, out: &mut [u8]) {
        match self.page.0[self.used..].get(..out.len()) {
            Some(buffered) => {
                out.copy_from_slice(buffered);
                self.used += out.len();
            }
            None => self.read_past_page(out),
        }
    }

    fn read_past_page(&mut self, out: &mut [u8]) {
        let (head, rest) = out.split_at_mut(PAGE - self.used);
        head.copy_from_slice(&self.page.0[self.used..]);
        let (pages, tail) = rest.as_chunks_mut();
        self.source.fill(pages);
        self.used = PAGE;
        if !tail.is_empty() {
            self.source.fill(std::slice::from_mut(&mut self.page.0));
            tail.copy_from_slice(&self.page.0[..tail.len()]);
            self.used = tail.len();
        }
    }
}

macro_rules! generator {
    ($(#[$doc:meta])* $name:ident($source:ty)) => {
        $(#[$doc])*
        ///
        /// The bytes do not depend on how reads are split, and integers are the next bytes in
        /// little-endian order. The state is wiped on drop.
        pub struct $name(Buffered<$source>);

        impl $name {
            /// Starts the stream of `seed`. Each purpose needs a seed of its own.
            pub fn new(seed: &[u8; 32]) -> Self {
                Self(Buffered { source: Keystream::new(seed), page: Scratch([0; PAGE]), used: PAGE })
            }
        }

        impl SeedableRng for $name {
            type Seed = [u8; 32];

            fn from_seed(seed: [u8; 32]) -> Self {
                Self::new(&Zeroizing::new(seed))
            }
        }

        impl TryRng for $name {
            type Error = Infallible;

            #[inline]
            fn try_next_u32(&mut self) -> Result<u32, Infallible> {
                utils::next_word_via_fill(self)
            }

            #[inline]
            fn try_next_u64(&mut self) -> Result<u64, Infallible> {
                utils::next_word_via_fill(self)
            }

            #[inline]
            fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
                self.0.read(out);
                Ok(())
            }
        }

        impl TryCryptoRng for $name {}

        impl ZeroizeOnDrop for $name {}

        crate::redacted_debug!($name);
    };
}

generator! {
    /// AES-256 under the seed, of the little-endian 128-bit counters 0, 1, 2 and so on.
    ///
    /// This is the fastest of the three generators on a CPU with AES instructions.
    AesPrg(AesCounter)
}

generator! {
    /// SHAKE256 of the seed.
    ShakePrg(Shake256Reader)
}

generator! {
    /// The extended output of BLAKE3, keyed with the seed, on the empty input.
    Blake3Prg(Zeroizing<blake3::OutputReader>)
}
