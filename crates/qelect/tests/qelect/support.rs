use qelect::local::{Group, Report};
use qelect::rand_core::SeedableRng;
use qelect::{Committee, PartyId};
use rand_chacha::ChaCha20Rng;

pub(crate) fn rng(seed: u64) -> ChaCha20Rng {
    ChaCha20Rng::seed_from_u64(seed)
}

pub(crate) fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

pub(crate) fn committee(parties: u16) -> Committee {
    Committee::new(parties).unwrap()
}

pub(crate) fn group(committee: Committee, seed: u64) -> Group {
    Group::generate(committee, &mut rng(seed)).unwrap()
}

/// The winner, after checking that it alone recognised the token and that its claim stood.
pub(crate) fn sole_leader(report: &Report) -> PartyId {
    let leader = report.outcome.leader().expect("nobody cheated");
    assert_eq!(report.recognised_by, [leader.party()]);
    let [claim] = report.claims[..] else { panic!("{} claims", report.claims.len()) };
    assert_eq!(claim.confirm(&report.outcome), Some(leader));
    leader.party()
}
