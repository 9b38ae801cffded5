//! Votes and certificates that fall short by one thing, beside one that does not.

use lattice_net::LinkEvent;
use malachitebft_core_types::{
    NilOrVal, PolkaCertificate, Round, RoundCertificate, RoundCertificateType, VoteType,
};

use super::cheats::{inject, record};
use super::liars::await_fetch;
use super::support::*;
use crate::Error;
use crate::codec::Codec;
use crate::consensus::Gossip;
use crate::header::{BlockHash, Phase, VOTE_LABEL, vote_digest};
use crate::message::Packet;

/// How the votes for round 5 are presented.
#[derive(Clone, Copy, Debug)]
enum Form {
    Loose,
    Polka,
    Skip,
    /// Prevotes that pass for a quorum of precommits.
    Precommits,
}

/// Whether process 0 enters round 5 on prevotes that each name one member and are signed by one.
fn is_moved_by(form: Form, voters: &[(usize, usize)]) -> bool {
    let mut net = running(1, 4);
    let heard = record(&mut net);
    advance(&mut net, 0..4, 1);
    net.partition(&[0]);
    net.run_for(10 * SECOND);
    net.tell(0, keys(3).id(), LinkEvent::Up);

    let is_vote = |packet| match packet {
        Ok(Packet::Consensus(Gossip::Vote(vote))) => Some(vote),
        _ => None,
    };
    let mut vote = heard.take().iter().find_map(|bytes| is_vote(Packet::decode(bytes))).unwrap();
    let (chain, round, block) =
        (replica(&net, 0).chain().unwrap(), Round::new(5), BlockHash([1; 32]));
    (vote.message.height.0, vote.message.round) = (height(&net, 0) + 1, round);
    (vote.message.kind, vote.message.block) = (VoteType::Prevote, NilOrVal::Val(block));
    let height = vote.height;
    let votes = Vec::from_iter(voters.iter().map(|&(named, signer)| {
        vote.message.voter = keys(named).id();
        vote.signature = keys(signer).sign(VOTE_LABEL, chain, &vote.digest());
        vote.clone()
    }));
    let entry =
        |kind| Gossip::Round(RoundCertificate::new_from_votes(height, round, kind, votes.clone()));
    let gossip = match form {
        Form::Loose => votes.iter().cloned().map(Gossip::Vote).collect(),
        Form::Polka => {
            vec![Gossip::Polka(PolkaCertificate::new(height, round, block, votes.clone()))]
        }
        Form::Skip => vec![entry(RoundCertificateType::Skip)],
        Form::Precommits => vec![entry(RoundCertificateType::Precommit)],
    };
    gossip.into_iter().for_each(|gossip| inject(&mut net, Packet::Consensus(gossip).encode()));
    replica(&net, 0).status().round == 5
}

#[test]
fn only_enough_true_votes_of_different_members_move_a_round() {
    let (one, two, three) = ((1, 1), (2, 2), (3, 3));
    for (form, enough) in
        [(Form::Loose, vec![two]), (Form::Skip, vec![two]), (Form::Polka, vec![one, two])]
    {
        let with = |last| [&enough[..], &[last]].concat();
        assert!(is_moved_by(form, &with(three)), "{form:?}");
        // Too few, one twice, a forgery and a stranger.
        for voters in [enough.clone(), with(two), with((3, 2)), with((5, 5))] {
            assert!(!is_moved_by(form, &voters), "{form:?} {voters:?}");
        }
    }
    assert!(!is_moved_by(Form::Precommits, &[one, two, three]));
}

#[test]
fn a_certified_block_that_does_not_follow_from_our_state_stops_us() {
    let mut net = Net::new(2);
    for index in 0..4 {
        net.add(program(index, first(4), |config| config.snapshot_interval = 256));
    }
    advance(&mut net, 0..4, 1);
    net.partition(&[0]);
    advance(&mut net, 1..4, 10);
    let heard = record(&mut net);
    net.heal();
    let block = || match Packet::decode(heard.borrow().last()?) {
        Ok(Packet::Blocks(blocks)) => blocks.into_iter().next(),
        _ => None,
    };
    assert!(net.run_until(AGES, |_| block().is_some()));
    let (mut block, stuck) = (block().unwrap(), height(&net, 0));
    net.partition(&[0]);
    await_fetch(&mut net, 3);

    let certified = &mut block.certified;
    certified.header.state[0] ^= 1;
    let digest =
        vote_digest(Phase::Precommit, stuck + 1, certified.round, Some(certified.header.hash()));
    for (number, signature) in &mut certified.precommits {
        *signature =
            keys(usize::from(*number) - 1).sign(VOTE_LABEL, certified.header.domain, &digest);
    }
    inject(&mut net, Packet::Blocks(vec![block]).encode());
    assert!(matches!(net.error(0), Some(Error::Diverged { height }) if *height == stuck + 1));
}
