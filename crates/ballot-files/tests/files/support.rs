//! Short ways to say what a file should give.

use ballot_files::{BallotFile, Error, Format, Options, Profile, Ranking};

pub(crate) const FORMATS: [Format; 4] = [Format::Blt, Format::PrefLib, Format::Csv, Format::Json];

pub(crate) fn try_open(name: &str, bytes: impl AsRef<[u8]>) -> Result<BallotFile, Error> {
    BallotFile::from_bytes(name, bytes.as_ref(), &Options::default())
}

#[track_caller]
pub(crate) fn open(name: &str, bytes: impl AsRef<[u8]>) -> BallotFile {
    match try_open(name, &bytes) {
        Ok(file) => file,
        Err(error) => panic!("{error}\n{}", String::from_utf8_lossy(bytes.as_ref())),
    }
}

#[track_caller]
pub(crate) fn profile(name: &str, bytes: impl AsRef<[u8]>) -> Profile {
    Profile::read(&open(name, bytes)).unwrap()
}

pub(crate) fn written(profile: &Profile, format: Format) -> String {
    let mut bytes = Vec::new();
    profile.write(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// What `profile` reads back as from `format`. Only BLT changes anything.
pub(crate) fn as_kept(profile: &Profile, format: Format) -> Profile {
    let mut contest = profile.contest().clone();
    if format == Format::Blt {
        if contest.title.is_empty() {
            contest.title = "Untitled".into();
        }
        for text in contest.candidates.iter_mut().chain([&mut contest.title]) {
            *text = text.replace('"', "'");
        }
    }
    let mut kept = Profile::new(contest).unwrap();
    profile.rankings().for_each(|(ranking, count)| kept.add(ranking.clone(), count).unwrap());
    kept
}

/// The ballots in the file's order, as in `2:A>B=C 1:`, with the first candidate as `A`.
pub(crate) fn ballots(file: &BallotFile) -> String {
    let spell = |ranking: &Ranking| {
        let groups = ranking.groups().map(|group| {
            group.map(|index| char::from(b'A' + index as u8).into()).collect::<Vec<String>>()
        });
        groups.map(|letters| letters.join("=")).collect::<Vec<_>>().join(">")
    };
    let ballots = file.ballots().unwrap().map(Result::unwrap);
    let spelled = ballots.map(|ballot| format!("{}:{}", ballot.count, spell(&ballot.ranking)));
    spelled.collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub(crate) fn assert_noted(file: &BallotFile, line: u64, words: &str) {
    let notes = file.notes();
    assert!(
        notes.iter().any(|note| note.line == line && note.message.contains(words)),
        "{notes:?}"
    );
}

/// Each case is a file, the line that its message must name, and words that it must hold.
#[track_caller]
pub(crate) fn assert_refused(name: &str, cases: &[(impl AsRef<[u8]>, u64, &str)]) {
    for (bytes, line, words) in cases {
        let Err(error) = try_open(name, bytes) else { panic!("accepted, despite {words}") };
        let message = error.to_string();
        let is_placed = message.starts_with(&format!("{name}: line {line}: "));
        assert!(is_placed && message.contains(words), "wanted line {line}, {words}: {message}");
    }
}
