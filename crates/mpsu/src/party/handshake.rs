//! The start of a run: an echo broadcast of the settings, each party's bound and its part of the
//! salt.

use std::sync::Arc;

use futures_util::future::join_all;
use lattice_core::rand_core::Rng;
use lattice_net::{Bytes, Fault, RunId};
use lattice_wire::{Blake3, Reader, Transcript, Writer};

use crate::endpoint::Comm;
use crate::params::{VERSION, check_bound};
use crate::{Error, Plan, Recipients, Settings};

const MAX_HELLO_LEN: usize = 4096;
const MAX_TERM_LEN: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Prepare,
    /// A union, perhaps with the batch that an earlier run prepared.
    Union(Option<RunId>),
}

/// The settings by name, in the order in which they are compared.
fn terms(settings: &Settings, parties: usize, purpose: Purpose) -> [(&'static str, String); 9] {
    let (task, batch) = match purpose {
        Purpose::Prepare => ("prepare", None),
        Purpose::Union(batch) => ("run", batch),
    };
    let bounds = match settings.agreed_bounds(parties) {
        Some(bounds) if bounds.iter().all(|&bound| bound == bounds[0]) => bounds[0].to_string(),
        Some(bounds) => format!("{bounds:?}"),
        None => "one of each party's choice".into(),
    };
    let recipients = match settings.recipients {
        Recipients::Leader => "the leader",
        Recipients::Everyone => "everyone",
    };
    [
        ("protocol version", VERSION.to_string()),
        ("task", task.into()),
        ("prepared batch", batch.map_or("none".into(), |batch| batch.to_string())),
        ("variant", settings.variant.to_string()),
        ("item type", settings.item_type.clone()),
        ("maximum length", settings.max_length.to_string()),
        ("maximum number of items", bounds),
        ("recipients of the union", recipients.into()),
        ("use of silent OT", settings.silent_ot.to_string()),
    ]
}

/// The plan and the salt. Our set must be fixed by now, since the salt decides how it hashes.
pub(crate) async fn agree(
    comm: &Comm<'_>,
    settings: &Settings,
    purpose: Purpose,
    bound: usize,
) -> Result<(Arc<Plan>, [u8; 32]), Error> {
    let parties = comm.endpoint.parties().len();
    let terms = terms(settings, parties, purpose);
    let mut nonce = [0; 32];
    comm.rng("salt").fill_bytes(&mut nonce);
    let mut hello = Writer::new();
    for (_, value) in &terms {
        hello.prefixed(value.as_bytes());
    }
    hello.u32(bound as u32).bytes(&nonce);
    let hello = Bytes::from(hello.finish());

    let greet = async |peer: usize| {
        // A peer that has already seen a mismatch and left has still said what it is.
        let sent = comm.send(peer, hello.clone()).await;
        let theirs = comm.receive_up_to(peer, MAX_HELLO_LEN).await?;
        let bound = read(&theirs, &terms).map_err(|fault| comm.endpoint.blame(peer, fault))?;
        let is_agreed = settings.agreed_bounds(parties).is_none_or(|all| all[peer] == bound);
        if check_bound(bound).is_err() || !is_agreed {
            return Err(comm.malformed(peer, "its bound is out of range"));
        }
        sent.map(|()| (bound, theirs))
    };
    let (mut bounds, mut hellos) = (vec![bound; parties], vec![hello.clone(); parties]);
    let mut failures = Vec::new();
    for (peer, greeting) in comm.peers().zip(join_all(comm.peers().map(greet)).await) {
        match greeting {
            Ok(greeting) => (bounds[peer], hellos[peer]) = greeting,
            Err(error) => failures.push(error),
        }
    }
    let is_mismatch =
        |error: &Error| matches!(error, Error::Peer { fault: Fault::Mismatch { .. }, .. });
    if let Some(error) = failures.into_iter().min_by_key(|error| !is_mismatch(error)) {
        return Err(error);
    }
    let mut salt = Transcript::<Blake3>::new("mpsu salt");
    salt.field(comm.endpoint.network.group().run().as_bytes());
    for hello in &hellos {
        salt.field(hello);
    }
    let salt = salt.digest();
    echo(comm, &salt).await?;
    tracing::info!(variant = %settings.variant, ?bounds, "agreed on the settings of a union");
    Ok((Arc::new(Plan::new(settings, &bounds)?), salt))
}

/// Compares a digest of all hellos with every peer's. Under different salts no items would match,
/// and the leader would see each one as often as it is held.
async fn echo(comm: &Comm<'_>, salt: &[u8; 32]) -> Result<(), Error> {
    let ours = Transcript::<Blake3>::new("mpsu hello echo").field(salt).digest();
    let compare = async |peer: usize| {
        let sent = comm.send(peer, ours.to_vec()).await;
        if *comm.receive(peer, ours.len()).await? == ours { sent } else { Err(Error::Inconsistent) }
    };
    let failures = join_all(comm.peers().map(compare)).await.into_iter().filter_map(Result::err);
    failures.min_by_key(|error| !matches!(error, Error::Inconsistent)).map_or(Ok(()), Err)
}

/// The bound in a peer's hello, if its terms are ours.
pub(crate) fn read(hello: &[u8], terms: &[(&str, String)]) -> Result<usize, Fault> {
    let mut reader = Reader::new(hello);
    for (field, ours) in terms {
        let theirs = reader.text(MAX_TERM_LEN)?;
        if theirs != ours {
            let shown = safe_text::printable;
            let field = (*field).to_owned();
            return Err(Fault::Mismatch { field, ours: shown(ours), theirs: shown(theirs) });
        }
    }
    let (bound, _nonce) = (reader.u32()? as usize, reader.array::<32>()?);
    Ok(reader.finish().map(|()| bound)?)
}
