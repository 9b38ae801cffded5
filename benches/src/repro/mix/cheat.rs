//! A whole election whose mix server drops items. The library has no such server, so this one
//! rewrites and signs its own list, from the documented format.

use std::io::Write;

use anyhow::{Context, bail};
use aws_lc_rs::signature::{ML_DSA_44_SIGNING, PqdsaKeyPair};
use lattice_core::rand_core::Rng;
use lattice_core::system_rng;
use sha3::{Digest, Sha3_256};
use tripwire_mixnet::archive::{Archive, ArchiveMut, FileName, Memory};
use tripwire_mixnet::audit::{Evidence, Fault};
use tripwire_mixnet::onion::Listing;
use tripwire_mixnet::roles::{
    Administrator, Auditor, AuditorSecrets, Authority, Election, MixServer, ServerSecrets, Vote,
};
use tripwire_mixnet::{
    Audit, Board, Error, Manifest, MemoryLedger, Milestone, Officials, Party, Record, RecordType,
    Secret, Terms, Verdict, VerifyingKey,
};

use crate::mix::secrets;

const AUDITOR: Party = Party::auditor(0);
const SERVER: Party = Party::server(0);
/// These elections have no opening or closing time.
const NOW: u64 = 1;

/// Whether the audit accepts an election, with fresh secrets and one auditor, in which the server
/// drops `dropped` items at random. Any other outcome than that or blame of the server is an error.
pub(super) fn escapes(terms: &Terms, voters: usize, dropped: usize) -> anyhow::Result<bool> {
    let rng = &mut system_rng();
    let [board, administrator, authority] = [(); 3].map(|()| Secret::generate(rng));
    let (mut election_id, mut server_secret) = ([0; 32], [0; 32]);
    rng.fill_bytes(&mut election_id);
    rng.fill_bytes(&mut server_secret);
    let auditor = AuditorSecrets::generate(rng);
    let server =
        ServerSecrets { signing: Secret::from_array(server_secret), mixing: Secret::generate(rng) };
    let key = VerifyingKey::from_secret;
    let officials = Officials {
        board: key(&board),
        administrator: key(&administrator),
        authority: key(&authority),
        auditors: vec![key(&auditor.signing)],
        servers: vec![key(&server.signing)],
    };
    let manifest = Manifest::new(election_id, terms.clone(), officials.clone())?;
    let (id, ledger) = (manifest.id(), MemoryLedger::new);
    let board = &mut Board::new(Memory::new(), &board, id)?;
    let mut administrator = Administrator::new(&administrator, id, ledger());
    let mut authority = Authority::new(&authority, id, officials, ledger());
    let mut auditor = Auditor::new(auditor, id, ledger())?;
    let mut server = MixServer::new(server, id, ledger())?;

    let credentials = secrets(voters);
    board.post(&administrator.manifest(manifest)?, NOW)?;
    post_file(board, RecordType::Roll, Party::AUTHORITY, |log, file| {
        authority.roll(log, &credentials, file)
    })?;
    board.post(&auditor.keys(board.store())?, NOW)?;
    board.post(&server.keys(board.store())?, NOW)?;
    board.post(&administrator.start(board.store())?, NOW)?;
    post_file(board, RecordType::Wires, AUDITOR, |log, file| auditor.wires(log, file))?;

    let election = Election::read(board.store(), authority.fingerprint(board.store())?)?;
    let (message, onion_secrets) = (&vec![1; terms.message_len], secrets(voters));
    let vote = |(credential, onion_secret)| Vote { credential, sequence: 0, message, onion_secret };
    let votes: Vec<_> = credentials.iter().zip(&onion_secrets).map(vote).collect();
    for answer in board.post_all(&election.ballots(&votes)?, NOW)? {
        answer?;
    }
    board.post(&administrator.close(board.store())?, NOW)?;
    for at in [Milestone::Start, Milestone::Close] {
        board.add_cosignature(at, auditor.cosign(board.store(), at, NOW)?)?;
    }

    post_file(board, RecordType::List, AUDITOR, |log, file| auditor.mix(log, file))?;
    let mut list = Vec::new();
    let honest = server.mix(board.store(), &mut list)?;
    let mut items: Vec<_> = list.chunks(list.len() / (voters + terms.tripwires as usize)).collect();
    let item_len = items[0].len();
    for _ in 0..dropped {
        items.remove((rng.next_u64() % items.len() as u64) as usize);
    }
    let list = items.concat();
    let record = resign(&honest, &Listing::of(&list, item_len), dropped as u64, &server_secret)?;
    post_file(board, RecordType::List, SERVER, |_, file| {
        Ok(file.write_all(&list).map(|()| record)?)
    })?;

    board.post(&auditor.open(board.store())?, NOW)?;
    match auditor.release(board.store(), &Evidence::default()) {
        Err(Error::Blame(_)) => {}
        release => {
            board.post(&release?, NOW)?;
            post_file(board, RecordType::Result, Party::ADMINISTRATOR, |log, file| {
                administrator.result(log, file)
            })?;
            let line = auditor.cosign(board.store(), Milestone::Result, NOW)?;
            board.add_cosignature(Milestone::Result, line)?;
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

fn post_file(
    board: &mut Board<Memory>,
    kind: RecordType,
    author: Party,
    step: impl FnOnce(&dyn Archive, &mut dyn Write) -> Result<Record, Error>,
) -> Result<u64, Error> {
    let mut file = board.store().draft(FileName::Items(kind, author))?;
    let record = step(board.store(), &mut file)?;
    board.post_file(&record, file, NOW)
}

/// The honest `list` record with another output, whose missing items are called rejects.
fn resign(
    honest: &Record,
    output: &Listing,
    rejected: u64,
    secret: &[u8; 32],
) -> anyhow::Result<Record> {
    let (count, item_len) = (output.count.to_le_bytes(), (output.item_len as u32).to_le_bytes());
    let body = [&count[..], &item_len, &output.root, &rejected.to_le_bytes(), &[0; 8]].concat();
    let mut bytes = honest.as_bytes().to_vec();
    let unsigned_len = bytes.len() - ML_DSA_44_SIGNING.signature_len();
    let (unsigned, signature) = bytes.split_at_mut(unsigned_len);
    unsigned[unsigned_len - body.len()..].copy_from_slice(&body);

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
