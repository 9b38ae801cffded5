//! Checking a result with a roster and a few files, and no log.

use lattice_net::Bytes;
use lattice_wire::merkle::{leaf_hash, verify_inclusion};

use crate::Refusal;
use crate::block::result_tree;
use crate::codec::{Digest, file_format, struct_codec};
use crate::header::CertifiedHeader;
use crate::keys::{ChainId, Verifier};
use crate::members::Members;

/// One result of the application, its Merkle path, and a header with a quorum's precommits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    result: Bytes,
    index: u32,
    path: Vec<Digest>,
    certified: CertifiedHeader,
}

struct_codec!(Certificate { result, index, path, certified });
file_format!(Certificate, "log result certificate");

impl Certificate {
    /// One for each of the results that the header commits to.
    pub(crate) fn all(certified: &CertifiedHeader, results: &[Bytes]) -> Vec<Self> {
        let tree = result_tree(results);
        let certify = |(index, result): (u32, &Bytes)| Self {
            result: result.clone(),
            index,
            path: tree.inclusion_proof(index.into(), tree.len()).expect("the leaf is in the tree"),
            certified: certified.clone(),
        };
        (0..).zip(results).map(certify).collect()
    }

    /// The result. It is only a claim until a [`LightClient`] has verified it.
    pub fn result(&self) -> &[u8] {
        &self.result
    }

    /// The height of the header, which is one above that of the block that gave the result.
    pub fn height(&self) -> u64 {
        self.certified.header.height
    }

    /// The log that it is from.
    pub fn chain(&self) -> ChainId {
        self.certified.header.chain()
    }
}

/// New members, with the header in which a quorum of the old ones named them.
///
/// A log's first handover is its first header, in which the founders name themselves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handover {
    pub(crate) certified: CertifiedHeader,
    pub(crate) members: Members,
}

struct_codec!(Handover { certified, members });
file_format!(Handover, "log handover");

impl Handover {
    /// The height of the header. The new members vote from the next.
    pub fn height(&self) -> u64 {
        self.certified.header.height
    }

    /// The log that it is from.
    pub fn chain(&self) -> ChainId {
        self.certified.header.chain()
    }

    /// The new members.
    pub fn members(&self) -> &Members {
        &self.members
    }

    /// Whether these are the members that it claims to be signed by.
    pub fn is_from(&self, members: &Members) -> bool {
        self.certified.header.members == members.digest()
    }

    pub(crate) fn verify(&self, old: &Members, verifier: &Verifier) -> Result<(), Refusal> {
        let header = &self.certified.header;
        let is_new = header.next_members != header.members;
        if header.next_members != self.members.digest() || is_new == (header.height == 1) {
            return Err(Refusal::NotHandedOver);
        }
        self.certified.verify(old, verifier)
    }
}

/// Verifies certificates, from members that it trusts and the handovers since.
///
/// It is sound while fewer than a third of the keys of each set of members have ever been stolen.
#[derive(Clone, Debug)]
pub struct LightClient {
    /// Each set of members, with the height of the handover that named it.
    members: Vec<(u64, Members)>,
    chain: Option<ChainId>,
    verifier: Verifier,
}

impl LightClient {
    /// Trusts these members, who may be the founders or any later ones.
    ///
    /// The same members may have run several logs. The first file that is accepted picks one,
    /// unless [`with_chain`](Self::with_chain) has.
    pub fn new(trusted: Members) -> Self {
        Self { members: vec![(0, trusted)], chain: None, verifier: Verifier::default() }
    }

    /// Accepts only this log.
    #[must_use]
    pub fn with_chain(self, chain: ChainId) -> Self {
        Self { chain: Some(chain), ..self }
    }

    /// Checks signatures with this verifier, as a simulation must.
    #[must_use]
    pub fn with_verifier(self, verifier: Verifier) -> Self {
        Self { verifier, ..self }
    }

    /// Takes the next handover. They must come in the order of their heights.
    pub fn follow(&mut self, handover: &Handover) -> Result<(), Refusal> {
        self.check_chain(handover.chain())?;
        let (since, members) = self.members.last().expect("there are trusted members");
        if handover.height() <= *since {
            return Err(Refusal::OutOfOrder);
        }
        check_succession(*since, &handover.certified)?;
        handover.verify(members, &self.verifier)?;
        self.members.push((handover.height(), handover.members.clone()));
        self.chain = Some(handover.chain());
        Ok(())
    }

    /// Checks a result, and gives the members that certified it.
    pub fn verify(&mut self, certificate: &Certificate) -> Result<&Members, Refusal> {
        self.check_chain(certificate.chain())?;
        let Certificate { result, index, path, certified } = certificate;
        let header = &certified.header;
        let later = self.members.iter().rfind(|(since, _)| *since < header.height);
        let (since, members) = later.unwrap_or(&self.members[0]);
        check_succession(*since, certified)?;
        certified.verify(members, &self.verifier)?;
        let (index, count) = (u64::from(*index), header.result_count.into());
        if !verify_inclusion(&leaf_hash(result), index, count, path, &header.results) {
            return Err(Refusal::NotIncluded);
        }
        self.chain = Some(certificate.chain());
        Ok(members)
    }

    fn check_chain(&self, chain: ChainId) -> Result<(), Refusal> {
        if self.chain.is_some_and(|ours| ours != chain) { Err(Refusal::OtherChain) } else { Ok(()) }
    }
}

/// The same members can vote twice, with others in between. Trusted ones have no known start.
fn check_succession(since: u64, certified: &CertifiedHeader) -> Result<(), Refusal> {
    let header = &certified.header;
    let is_next = since == 0 || header.last_handover == since;
    is_next.then_some(()).ok_or(Refusal::OtherMembers { height: header.height })
}
