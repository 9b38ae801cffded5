//! A whole election whose mix server drops items. The library has no such server, so this one
//! rewrites and signs its own list, from the documented format.

use std::io::Write;

use anyhow::{Context, bail};
use aws_lc_rs::signature::{ML_DSA_44_SIGNING, PqdsaKeyPair};
use lattice_core::rand_core::Rng;
use lattice_core::system_rng;
use sha3::{Digest, Sha3_256};
use tripwire_mixnet::archive::{ArchiveMut, FileName, Memory};
use tripwire_mixnet::audit::{Evidence, Fault};
use tripwire_mixnet::onion::Listing;
use tripwire_mixnet::roles::{Election, Keyring, Office, Step, Vote};
use tripwire_mixnet::{
    Audit, Board, Error, Manifest, MemoryLedger, Message, Officials, Party, Record, Role, Secret,
    Terms, Verdict, VerifyingKey,
};

use crate::mix::secrets;

const SERVER: Party = Party::server(0);
/// These elections have no opening or closing time.
const NOW: u64 = 1;

/// Whether the audit accepts an election, with fresh secrets and one auditor, in which the server
/// drops `dropped` items at random. Any other outcome than that or blame of the server is an error.
pub(super) fn escapes(terms: &Terms, voters: usize, dropped: usize) -> anyhow::Result<bool> {
    let rng = &mut system_rng();
    let roles = [Role::Administrator, Role::Authority, Role::Auditor, Role::Server];
    let keyrings = roles.map(|role| Keyring::generate(role, rng).expect("each is an office"));
    let [administrator, authority, auditor, server] =
        keyrings.each_ref().map(Keyring::verifying_key);
    let (board_secret, mut election_id) = (Secret::generate(rng), [0; 32]);
    rng.fill_bytes(&mut election_id);
    let (board, auditors, servers) =
        (VerifyingKey::from_secret(&board_secret), vec![auditor], vec![server]);
    let officials = Officials { board, administrator, authority, auditors, servers };
    let manifest = Manifest::new(election_id, terms.clone(), officials)?;
    let board = &mut Board::new(Memory::new(), &board_secret, manifest.id())?;
    let [administrator, authority, auditor, server] = &mut keyrings.each_ref().map(|keyring| {
        Office::new(keyring, &manifest, MemoryLedger::new()).expect("the manifest names it")
    });

    let names: Vec<_> = (0..voters).map(|number| number.to_string()).collect();
    take(board, administrator, Step::Manifest)?;
    take(board, authority, Step::Roll(&names))?;
    take(board, auditor, Step::Keys)?;
    take(board, server, Step::Keys)?;
    take(board, administrator, Step::Start)?;
    take(board, auditor, Step::Wires)?;

    let issued = authority.credentials(&names, board.store())?;
    let election = Election::read(board.store(), issued.first().context("no voters")?.election)?;
    let (message, onion_secrets) = (&vec![1; terms.message_len], secrets(voters));
    let vote = |(credential, onion_secret)| Vote { credential, sequence: 0, message, onion_secret };
    let votes: Vec<_> = issued.iter().map(|it| &it.secret).zip(&onion_secrets).map(vote).collect();
    for answer in board.post_all(&election.ballots(&votes)?, NOW)? {
        answer?;
    }
    take(board, auditor, Step::Close)?;

    take(board, auditor, Step::Gate)?;
    take(board, auditor, Step::Mix)?;
    let mut list = Vec::new();
    let honest = server.act(Step::Mix, board.store(), NOW, &mut list)?.record.context("no list")?;
    let mut items: Vec<_> = list.chunks(list.len() / (voters + terms.tripwires as usize)).collect();
    let item_len = items[0].len();
    for _ in 0..dropped {
        items.remove((rng.next_u64() % items.len() as u64) as usize);
    }
    let list = items.concat();
    let record = resign(&honest, &Listing::of(&list, item_len), dropped as u64, &keyrings[3])?;
    post(board, &record, &list)?;

    take(board, auditor, Step::Open)?;
    match take(board, auditor, Step::Release(&Evidence::default())) {
        Err(Error::Blame(_)) => {}
        release => {
            release?;
            take(board, auditor, Step::Result)?;
            take(board, auditor, Step::Cosign)?;
        }
    }
    match Audit::new().fingerprint(election.fingerprint()).verify(board.store())? {
        Verdict::Accept(report) if report.valid == (voters - dropped) as u64 => Ok(true),
        Verdict::Blame(blame) if (blame.party, blame.fault) == (SERVER, Fault::WireLost) => {
            Ok(false)
        }
        other => bail!("a server that dropped {dropped} item(s) got the verdict {other:?}"),
    }
}

fn take(board: &mut Board<Memory>, office: &mut Office, step: Step<'_>) -> Result<(), Error> {
    let mut file = Vec::new();
    let made = office.act(step, board.store(), NOW, &mut file)?;
    made.cosignatures.into_iter().try_for_each(|(at, line)| board.add_cosignature(at, line))?;
    made.record.map_or(Ok(()), |record| post(board, &record, &file))
}

fn post(board: &mut Board<Memory>, record: &Record, file: &[u8]) -> Result<(), Error> {
    let Some(name) = FileName::file_of(record.record_type(), record.author()) else {
        return board.post(record, NOW).map(drop);
    };
    let mut draft = board.store().draft(name)?;
    draft.write_all(file)?;
    board.post_file(record, draft, NOW).map(drop)
}

/// The honest `list` record with another output, whose missing items are called rejects.
fn resign(
    honest: &Record,
    output: &Listing,
    rejected: u64,
    server: &Keyring,
) -> anyhow::Result<Record> {
    let (count, item_len) = (output.count.to_le_bytes(), (output.item_len as u32).to_le_bytes());
    let body = [&count[..], &item_len, &output.root, &rejected.to_le_bytes(), &[0; 8]].concat();
    let mut bytes = honest.as_bytes().to_vec();
    let unsigned_len = bytes.len() - ML_DSA_44_SIGNING.signature_len();
    let (unsigned, signature) = bytes.split_at_mut(unsigned_len);
    unsigned[unsigned_len - body.len()..].copy_from_slice(&body);

    // A server's keyring ends with its signing, mixing and escrow secrets, and a checksum.
    let keyring = server.to_secret_bytes();
    let secret = &keyring[keyring.len() - 128..][..32];
    let seed = Sha3_256::new().chain_update(b"\x07signing").chain_update(secret).finalize();
    let key = PqdsaKeyPair::from_seed(&ML_DSA_44_SIGNING, &seed).context("the server's key")?;
    key.sign(unsigned, signature).context("signing the list")?;
    Ok(bytes.try_into()?)
}

#[cfg(test)]
mod tests {
    use tripwire_mixnet::Suite;

    use super::escapes;

    #[test]
    fn a_server_escapes_if_it_drops_nothing_and_not_if_it_must_hit_a_wire() {
        let terms = crate::mix::terms(Suite::MlKem768, 3);
        assert!(escapes(&terms, 2, 0).unwrap());
        assert!(!escapes(&terms, 2, 3).unwrap());
    }
}
