//! Between a ballot file's header and a manifest's ballot style.

use ballot_files::{BallotFile, Header, Profile, Ranking};
use tripwire_mixnet::archive::ArchiveMut;
use tripwire_mixnet::ranked::{BallotStyle, Contest, Kind};
use tripwire_mixnet::{LocalElection, system_rng};

use crate::failure::Failure;

/// All that is needed to write the file again.
pub(crate) fn style_of(header: &Header) -> BallotStyle {
    let mut contest = Contest::new(&header.contest.title, &header.contest.candidates);
    contest.seats = header.contest.seats;
    contest.withdrawn.clone_from(&header.contest.withdrawn);
    contest.kind = match header.contest.kind {
        ballot_files::Kind::Ranked => Kind::Ranked,
        ballot_files::Kind::Choose { min, max } => Kind::Choose { min, max },
        ballot_files::Kind::YesNo => Kind::YesNo,
    };
    contest.ties = header.has_ties && contest.kind == Kind::Ranked;
    let mut style = BallotStyle::new(vec![contest]);
    style.source_format = header.format.to_string().to_lowercase();
    style
}

/// A kind as a ballot file states it.
pub(super) fn filed(kind: Kind) -> ballot_files::Kind {
    match kind {
        Kind::Choose { min, max } => ballot_files::Kind::Choose { min, max },
        Kind::YesNo => ballot_files::Kind::YesNo,
        _ => ballot_files::Kind::Ranked,
    }
}

/// Lets one voter cast each of a file's ballots.
pub(crate) fn cast_file(
    election: &mut LocalElection<impl ArchiveMut>,
    file: &BallotFile,
) -> Result<(), Failure> {
    let style = style_of(file.header());
    let candidates = file.header().contest.candidates.len();
    let encode = |ballot: Result<ballot_files::Ballot, _>| -> Result<_, Failure> {
        let ballot = ballot?;
        let message = style.encode(&ballot.ranking.to_ranks(candidates), style.encoded_len())?;
        Ok(std::iter::repeat_n(message, ballot.count as usize))
    };
    let mut failure = None;
    let messages = (file.ballots()?.map(encode))
        .map_while(|copies| copies.map_err(|error| failure = Some(error)).ok());
    election.cast(messages.flatten(), &mut system_rng())?;
    failure.map_or(Ok(()), Err)
}

/// One contest's ballots among the messages that `read` shows, and the number of spoilt ones.
pub(crate) fn profile_of(
    read: impl FnOnce(&mut dyn FnMut(&[u8])) -> Result<(), Failure>,
    style: &BallotStyle,
    index: usize,
    seats: Option<u16>,
) -> Result<(Profile, u64), Failure> {
    let own = &style.contests[index];
    let first: usize = style.contests[..index].iter().map(|other| other.candidates.len()).sum();
    let mut contest = ballot_files::Contest::new(&own.title, &own.candidates);
    (contest.kind, contest.seats) = (filed(own.kind), seats);
    contest.withdrawn.clone_from(&own.withdrawn);
    let mut profile = Profile::new(contest)?;
    let (mut added, mut spoilt) = (Ok(()), 0);
    read(&mut |message| match style.decode(message) {
        None => spoilt += 1,
        Some(_) if added.is_err() => {}
        Some(ranks) => {
            let ranking = Ranking::from_ranks(&ranks[first..][..own.candidates.len()]);
            added = ranking.and_then(|ranking| profile.add(ranking, 1));
        }
    })?;
    added?;
    Ok((profile, spoilt))
}
