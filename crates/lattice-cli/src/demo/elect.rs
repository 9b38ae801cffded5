//! `lattice demo elect`

use qelect::local::Group;
use qelect::{Committee, Leader, PartyId, system_rng};

use super::Demo;
use crate::elect::local::{slowest, verified_leader};
use crate::failure::Failure;

const STAKES: [u64; 8] = [30, 20, 15, 15, 10, 5, 5, 0];

pub(super) fn run(demo: &mut Demo<'_>) -> Result<(), Failure> {
    demo.say("Secret leader election (a variant of Qelect): 8 validators, of whom any 5 suffice")?;
    let committee = Committee::new(STAKES.len() as u16)?;
    let mut group = demo.step("all make a key with no dealer, and test it", || {
        Ok(Group::generate(committee, &mut system_rng())?)
    })?;
    let leader = elect(demo, &mut group, &STAKES)?;
    demo.check(
        "one validator recognised the result, and the audit upheld its claim",
        leader.claimed(),
    )?;
    demo.check("the leader has a stake", STAKES[leader.party().index()] > 0)?;

    demo.say("  Parties 1 to 3 go offline, and party 1 gets all the stake.")?;
    let offline = Vec::from_iter(PartyId::all(3));
    offline.iter().try_for_each(|&party| group.set_online(party, false))?;
    let leader = elect(demo, &mut group, &[1, 0, 0, 0, 0, 0, 0, 0])?;
    let is_missed = leader.party() == offline[0] && !leader.claimed();
    demo.check("the other five finish, and nobody can claim in its place", is_missed)?;

    demo.step("the three return and catch up", || {
        Ok(offline.iter().try_for_each(|&party| group.set_online(party, true))?)
    })?;
    let leader = elect(demo, &mut group, &STAKES)?;
    demo.check("all eight agree on the next leader", leader.claimed())
}

fn elect(demo: &mut Demo<'_>, group: &mut Group, stakes: &[u64]) -> Result<Leader, Failure> {
    let report = group.elect(stakes)?;
    let (slot, leader) = (report.outcome.slot(), verified_leader(&report)?);
    let online = slowest(&report.costs, |costs| costs.online().time);
    demo.record(
        &format!("slot {slot}: one validator mixes, decrypts and checks the claim"),
        online,
    )?;
    let audit = slowest(&report.costs, |costs| costs.audit().time);
    demo.record(&format!("slot {slot}: its audit finds that {} won", leader.party()), audit)?;
    Ok(leader)
}
