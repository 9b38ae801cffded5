//! Whatever a ballot file or a list is read as must survive being written and read again.

use std::collections::BTreeSet;

use ballot_files::{BallotFile, ErrorKind, Format, Profile};
use list_files::{ItemType, List};

pub(crate) fn ballots(input: &[u8]) {
    let formats = [Format::Blt, Format::PrefLib, Format::Csv, Format::Json];
    for format in formats.map(Some).into_iter().chain([None]) {
        let mut options = ballot_files::Options::default();
        options.format = format;
        let Ok(file) = BallotFile::from_bytes("input", input, &options) else { continue };
        let profile = Profile::read(&file).expect("opening has checked every ballot");
        for format in formats {
            let mut written = Vec::new();
            if let Err(error) = profile.write(format, &mut written) {
                assert_eq!(error.kind(), ErrorKind::SeatsNeeded);
                continue;
            }
            let file = BallotFile::from_bytes("output", &written, &Default::default()).unwrap();
            assert_eq!(Profile::read(&file).unwrap(), profile, "as {format:?}");
        }
    }
}

pub(crate) fn lists(input: &[u8]) {
    let Some((&[item_type, flags], text)) = input.split_first_chunk() else { return };
    let item_type = ItemType::ALL[usize::from(item_type) % ItemType::ALL.len()];
    let mut options = list_files::Options::new(item_type);
    (options.skip_invalid, options.keep_comments) = (flags & 4 != 0, flags & 8 != 0);
    options.column = ["0", "1", "2", "name"][usize::from(flags & 3)].parse().ok();
    let Ok(list) = List::read("input", text, &options) else { return };

    let line = |item| item_type.text(item).expect("every item is canonical") + "\n";
    let written: String = list.iter().map(line).collect();
    let mut options = list_files::Options::new(item_type);
    options.keep_comments = item_type == ItemType::Text;
    let again = List::read("output", written.as_bytes(), &options).unwrap();
    assert_eq!(BTreeSet::from_iter(again.iter()), BTreeSet::from_iter(list.iter()));
}
