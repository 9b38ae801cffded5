//! Whatever a ballot file or a list is read as must survive being written and read again.

use std::collections::BTreeSet;

use ballot_files::{BallotFile, ErrorKind, Format, Headings, Overvote, Profile, TableOptions};
use list_files::{ItemType, List};

pub(crate) fn ballots(input: &[u8]) {
    let formats = [Format::Blt, Format::PrefLib, Format::Csv, Format::Json];
    let by_format = formats.map(Some).into_iter().chain([None]).map(|format| {
        let mut options = ballot_files::Options::default();
        options.format = format;
        options
    });
    let choices: [fn(&mut TableOptions); 4] = [
        |table| (table.headings, table.overvote) = (Headings::Absent, Some(Overvote::End)),
        |table| (table.columns, table.separator) = (vec!["2-3".into()], Some('>')),
        |table| (table.candidates, table.skip_write_ins) = (vec!["A".into(), "B".into()], true),
        |table| (table.headings, table.question) = (Headings::Line(2), Some("Q".into())),
    ];
    let by_choice = choices.map(|choose| {
        let mut options = ballot_files::Options::default();
        options.format = Some(Format::Csv);
        choose(&mut options.table);
        options
    });
    for options in by_format.chain(by_choice) {
        let Ok(file) = BallotFile::from_bytes("input", input, &options) else { continue };
        let profile = Profile::read(&file).expect("opening has checked every ballot");
        for format in formats {
            let mut written = Vec::new();
            if let Err(error) = profile.write(format, &mut written) {
                assert_eq!(error.kind(), ErrorKind::SeatsNeeded);
                continue;
            }
            let file = BallotFile::from_bytes("output", &written, &Default::default()).unwrap();
            let (again, mut contest) = (Profile::read(&file).unwrap(), profile.contest().clone());
            if format == Format::Blt {
                if contest.title.is_empty() {
                    contest.title = "Untitled".into();
                }
                for text in contest.candidates.iter_mut().chain([&mut contest.title]) {
                    *text = text.replace('"', "'");
                }
            }
            assert_eq!(*again.contest(), contest, "as {format:?}");
            assert!(again.rankings().eq(profile.rankings()), "as {format:?}");
        }
    }
}

pub(crate) fn lists(input: &[u8]) {
    let Some((&[item_type, flags], text)) = input.split_first_chunk() else { return };
    let item_type = ItemType::ALL[usize::from(item_type) % ItemType::ALL.len()];
    let mut options = list_files::Options::new(item_type);
    (options.skip_invalid, options.keep_comments) = (flags & 4 != 0, flags & 8 != 0);
    options.column = ["0", "1", "2", "name"][usize::from(flags & 3)].parse().ok();
    (options.addresses.drop_ports, options.addresses.zero_padded) =
        (flags & 16 != 0, flags & 16 != 0);
    options.addresses.host_bits =
        ["", "block", "address"][usize::from(flags >> 5) % 3].parse().ok();
    options.filters.extend("type=a".parse().ok().filter(|_| flags & 128 != 0));
    let Ok(list) = List::read("input", text, &options) else { return };

    assert!(list.iter().all(|item| item_type.text(item).is_some()), "every item is canonical");
    let mut written = Vec::new();
    list.iter().for_each(|item| item_type.write_line(item, &mut written).unwrap());
    let mut options = list_files::Options::new(item_type);
    options.keep_comments = item_type == ItemType::Text;
    let again = List::read("output", &written[..], &options).unwrap();
    assert_eq!(BTreeSet::from_iter(again.iter()), BTreeSet::from_iter(list.iter()));
}
