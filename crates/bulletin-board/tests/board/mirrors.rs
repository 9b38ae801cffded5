//! No receipt is lost with a board, or with a minority of its mirrors.

use std::ops::Range;
use std::thread;

use bulletin_board::*;

use crate::notices::{ORIGIN, all_records, cause, head, key, rule};
use crate::sites::*;

/// Runs each of these on SQLite and local files, and on PostgreSQL and S3.
macro_rules! on_all_storage {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {
            $(#[test] fn $test() { super::$test(bulletin_board::Storage::default) })*
        }
        #[cfg(feature = "large")]
        mod on_services {
            $(#[test] #[ignore = "needs `cargo xtask test-services`"]
            fn $test() { super::$test(crate::postgres::storage) })*
        }
    };
}

on_all_storage![
    a_board_that_is_wiped_after_each_post_loses_nothing,
    posts_from_many_threads_are_all_held,
    without_a_majority_nothing_is_shown_or_admitted,
    a_record_of_a_minority_is_fetched_or_given_up,
    a_wiped_mirror_is_filled_again,
    a_board_is_restored_from_the_longest_copy,
    of_two_boards_with_one_key_only_one_gets_receipts,
];

pub(crate) fn post(board: &Board<Mirrored>, text: &str) -> Posted {
    board.append(text.into()).unwrap()
}

/// Posts a file of one piece, whose bytes are its name.
pub(crate) fn post_file(board: &Board<Mirrored>, name: &str) -> Posted {
    let file = Attachment::of(name, name.as_bytes(), 1);
    board.file_store().import(&file, std::io::Cursor::new(name)).unwrap();
    post(board, &format!("file {name} {} 1 {}", file.count, hex::encode(file.root)))
}

fn whole(name: &str) -> Range<u64> {
    0..name.len() as u64
}

fn size_of(board: &dyn Published) -> u64 {
    board.checkpoint().unwrap().map_or(0, |head| head.statement.size)
}

#[track_caller]
fn fault<T: std::fmt::Debug>(answer: Result<T, Error>) -> MirrorFault {
    let Err(Error::Usage(UsageError::Mirror(fault))) = answer else { panic!("{answer:?}") };
    fault
}

fn a_board_that_is_wiped_after_each_post_loses_nothing(kind: Kind) {
    let long = format!("long {}", "a".repeat(999));
    for mirrors in [1, 3].map(|count| Mirrors::new(count, kind)) {
        let mut receipts = Vec::new();
        for text in ["a", "roll", "mark noon", &long, "map", &long[1..], "mark dusk", ""] {
            let site = Site::new(kind);
            // The second start reads what the first one fetched.
            drop(mirrors.open(&site));
            let board = mirrors.open(&site);
            receipts.iter().for_each(|receipt| mirrors.assert_honoured(&board, receipt));
            match text {
                "roll" | "map" => receipts.push(post_file(&board, text)),
                "" => {
                    assert_eq!(board.read_file("map", whole("map")).unwrap(), b"map");
                    assert_eq!(all_records(&board)[3], long.as_bytes());
                    assert!(post(&board, &long).repeated);
                    for (mark, size) in [("noon", 3), ("dusk", 7)] {
                        let marked = board.marked(mark).unwrap().unwrap();
                        assert!(mirrors.hold(&marked) && marked.statement.size == size);
                    }
                }
                _ => receipts.push(post(&board, text)),
            }
        }
    }
}

fn posts_from_many_threads_are_all_held(kind: Kind) {
    let (mirrors, site) = (Mirrors::new(3, kind), Site::new(kind));
    let board = mirrors.open(&site);
    let author = |thread: usize| {
        let marks = (0..2).map(|at| format!("mark m{thread}-{at}"));
        for text in marks.chain((0..12).map(|at| format!("{thread} {at}"))) {
            mirrors.assert_honoured(&board, &post(&board, &text));
        }
    };
    thread::scope(|scope| (0..8).for_each(|at| _ = scope.spawn(move || author(at))));
    let noon = board.marked("m3-1").unwrap().unwrap();
    let line = noon.statement.sign("witness", &key(1), 0);
    board.cosign("m3-1", &line).unwrap();
    assert_eq!(board.ask("echo/it").unwrap().unwrap(), "echo it");

    for mirror in mirrors.0.iter().map(Standby::client) {
        eventually(|| mirror.marked("m3-1").unwrap().filter(|it| it.cosignatures.contains(&line)));
        eventually(|| (size_of(&mirror) == 112).then_some(()));
        assert!(mirrors.hold(&head(&mirror)) && all_records(&mirror) == all_records(&board));
        assert!(mirrors.hold(&eventually(|| mirror.marked("m0-0").unwrap())));
        assert_eq!(mirror.key().unwrap(), key(0).verifying_key());
        assert_eq!(cause(mirror.ask("echo")), rule("mirror"));
        assert_eq!(cause(mirror.append(b"a")), Cause::ReadOnly);
    }
    drop(board);
    // What a stopped board shows is held, and a wiped one gets its cosignatures back.
    assert!(mirrors.hold(&head(&site.read(3))) && size_of(&site.read(3)) == 112);
    let site = Site::new(kind);
    assert!(mirrors.open(&site).marked("m3-1").unwrap().unwrap().cosignatures.contains(&line));
}

fn without_a_majority_nothing_is_shown_or_admitted(kind: Kind) {
    let (mut mirrors, site) = (Mirrors::new(3, kind), Site::new(kind));
    let board = mirrors.open(&site);
    mirrors.0[0].stop();
    let receipt = post(&board, "a");
    mirrors.0[1].stop();
    for text in ["mark b", "c", "mark b"] {
        assert_eq!(cause(board.append(text.into())), Cause::Unmirrored);
    }
    assert_eq!(cause(board.ask("echo")), Cause::Unmirrored);
    assert_eq!(cause(board.records(1..2)), Cause::NotFound);
    assert_eq!((head(&board), board.marked("b").unwrap()), (receipt.checkpoint, None));
    assert!(post(&board, "a").repeated);
    assert_eq!(mirrors.0[2].client().marked("b").unwrap(), None);

    // Nobody waits for `b` any more, and `c` was never admitted.
    mirrors.0[0].start();
    assert!(mirrors.hold(&eventually(|| board.marked("b").unwrap())));
    assert_eq!(eventually(|| board.append("d".into()).ok()).position, 2);
}

fn a_record_of_a_minority_is_fetched_or_given_up(kind: Kind) {
    for is_skipped in [false, true] {
        let (mut mirrors, site) = (Mirrors::new(3, kind), Site::new(kind));
        let board = mirrors.open(&site);
        let receipt = post(&board, "a");
        mirrors.0[..2].iter_mut().for_each(Standby::stop);
        assert_eq!(cause(board.append("b".into())), Cause::Unmirrored);
        eventually(|| mirrors.0[2].client().records(1..2).ok());
        drop(board);
        assert_eq!(size_of(&site.read(3)), 1);
        let wiped = Site::new(kind);
        assert!(matches!(mirrors.try_open(&wiped, &[]), Err(Error::Network { .. })));
        let too_many = MirrorFault::NoMajority { skipped: 2, all: 3 };
        assert_eq!(fault(mirrors.try_open(&wiped, &[0, 1])), too_many);
        mirrors.0[..2].iter_mut().for_each(Standby::start);

        let board = mirrors.try_open(&wiped, if is_skipped { &[2] } else { &[] }).unwrap();
        mirrors.assert_honoured(&board, &receipt);
        let receipt = post(&board, "c");
        assert_eq!(receipt.position, if is_skipped { 1 } else { 2 });
        drop(board);
        if is_skipped {
            assert!(matches!(fault(mirrors.try_open(&wiped, &[])), MirrorFault::Fork(..)));
            mirrors.0[2].wipe(kind);
        }
        // The first directory has `b`, which gives way if it was never held.
        let board = mirrors.open(&site);
        mirrors.assert_honoured(&board, &receipt);
        assert_eq!(all_records(&board).concat(), if is_skipped { &b"ac"[..] } else { b"abc" });
    }
}

fn a_wiped_mirror_is_filled_again(kind: Kind) {
    let (mut mirrors, site) = (Mirrors::new(1, kind), Site::new(kind));
    let board = mirrors.open(&site);
    post_file(&board, "roll");
    let noon = post(&board, "mark noon").checkpoint.statement;
    let line = noon.sign("witness", &key(2), 0);
    board.cosign("noon", &line).unwrap();
    // More than one push holds.
    (0..50).for_each(|at| _ = post(&board, &format!("long {at} {}", "a".repeat(99_000))));
    mirrors.0[0].wipe(kind);
    let receipt = eventually(|| board.append("last".into()).ok());

    let mirror = mirrors.0[0].client();
    mirrors.assert_honoured(&mirror, &receipt);
    assert_eq!(mirror.read_file("roll", whole("roll")).unwrap(), b"roll");
    assert!(mirror.marked("noon").unwrap().unwrap().cosignatures.contains(&line));
    assert!(all_records(&mirror) == all_records(&board));
}

fn a_board_is_restored_from_the_longest_copy(kind: Kind) {
    let (mut mirrors, site) = (Mirrors::new(1, kind), Site::new(kind));
    let board = mirrors.open(&site);
    post_file(&board, "roll");
    post(&board, "mark noon");
    let (url, early) = (replica_at(&mirrors.0[0].url).unwrap(), Site::new(kind));
    let early = early.restore(1, &[&*url]).map(|board| (board.into_replica(), early)).unwrap();
    let receipt = post_file(&board, "map");
    drop(board);

    let restored = Site::new(kind);
    drop(restored.restore(1, &[&*early.0, &*url]).unwrap());
    mirrors.0[0].stop();
    let board = restored.read(1);
    mirrors.assert_honoured(&board, &receipt);
    assert!(mirrors.hold(&board.marked("noon").unwrap().unwrap()));
    assert_eq!(board.read_file("map", whole("map")).unwrap(), b"map");
    assert_eq!(cause(board.append("a".into())), Cause::ReadOnly);

    let (others, forked) = (Mirrors::new(1, kind), Site::new(kind));
    post(&others.open(&forked), "another beginning");
    let (own, fork) = (mirrors.0[0].open().into_replica(), forked.read(1).into_replica());
    let conflict = MirrorFault::Fork(own.name(), fork.name());
    assert_eq!(fault(Site::new(kind).restore(1, &[&*fork, &*own])), conflict);
    drop(board);
    assert!(matches!(fault(restored.restore(1, &[&*fork])), MirrorFault::Fork(..)));
}

fn of_two_boards_with_one_key_only_one_gets_receipts(kind: Kind) {
    let (mirrors, sites) = (Mirrors::new(1, kind), [kind; 2].map(Site::new));
    post(&mirrors.open(&sites[0]), "a");
    let boards = sites.each_ref().map(|site| mirrors.open(site));
    let answers = thread::scope(|scope| {
        let race = |at: usize| {
            let board = &boards[at];
            scope.spawn(move || board.append(format!("from {at}").into()))
        };
        [0, 1].map(race).map(|thread| thread.join().unwrap())
    });
    let ([Ok(receipt), Err(error)] | [Err(error), Ok(receipt)]) = answers else { panic!() };
    assert_eq!(error.cause(), Some(&Cause::Unmirrored));
    drop(boards);
    sites.iter().for_each(|site| mirrors.assert_honoured(&mirrors.open(site), &receipt));
}

#[test]
fn a_backup_from_after_any_post_is_harmless_and_so_is_a_commit_that_was_never_pushed() {
    let (mut mirrors, site) = (Mirrors::new(1, Storage::default), Site::new(Storage::default));
    let (mut backups, mut last) = (Vec::new(), None);
    for text in ["a", "mark noon", "b"] {
        last = Some(post(&mirrors.open(&site), text));
        backups.push(site.copy());
    }
    backups
        .iter()
        .for_each(|it| mirrors.assert_honoured(&mirrors.open(it), last.as_ref().unwrap()));

    let board = mirrors.open(&site);
    mirrors.0[0].stop();
    assert_eq!(cause(board.append("mark dusk".into())), Cause::Unmirrored);
    drop(board);
    mirrors.0[0].start();
    assert!(mirrors.hold(&mirrors.open(&site).marked("dusk").unwrap().unwrap()));
}

#[test]
fn a_board_is_served_only_with_the_mirrors_that_its_log_names() {
    let (mirrors, site) = (Mirrors::new(3, Storage::default), Site::new(Storage::default));
    post(&mirrors.open(&site), "a");
    let open = |urls: &[&str], signer| {
        let (mut options, fresh) = (Options::default(), Site::new(Storage::default));
        options.mirrors = urls.iter().map(|&url| url.to_owned()).collect();
        let directory = if signer == 0 { &site.directory } else { &fresh.directory };
        fault(Board::open_with(directory, key(signer), Mirrored(3), || 1, &options))
    };
    let (stranger, twin) = (Standby::new(7, Storage::default), Standby::new(0, Storage::default));
    let (first, second) = (&*mirrors.0[0].url, &*mirrors.0[1].url);
    assert_eq!(open(&[], 0), MirrorFault::Count { named: 3, given: 0 });
    assert_eq!(open(&[first, second, first], 0), MirrorFault::Count { named: 3, given: 2 });
    assert_eq!(open(&[first, second, &stranger.url], 0), MirrorFault::Unnamed(stranger.url));
    assert!(matches!(open(&[first, second, &twin.url], 0), MirrorFault::Twice(..)));
    assert_eq!(open(&[first], 1), MirrorFault::OtherBoard(first.to_owned()));
    let other = Site::new(Storage::default);
    let (_server, board) =
        crate::notices::serve(crate::notices::open(&other.directory, 1), Limits::default());
    assert_eq!(open(&[board.url()], 0), MirrorFault::NotAMirror(board.url().to_owned()));
}

#[test]
fn a_checkpoint_is_held_only_with_the_valid_lines_of_a_majority() {
    let statement = Statement { origin: ORIGIN.into(), size: 1, root: [3; 32] };
    let other = Statement { size: 2, ..statement.clone() };
    let [board, one, two, three] = [0, 1, 2, 3].map(|number| key(number).verifying_key());
    let line = |number| statement.sign_as_mirror(&key(number), 0);
    let held = |cosignatures: &[Cosignature], mirrors: &[VerifyingKey]| {
        let mut checkpoint = Checkpoint::sign(statement.clone(), &key(0), 1);
        checkpoint.cosignatures = cosignatures.to_vec();
        assert_eq!(checkpoint.held(&key(4).verifying_key(), mirrors), None);
        checkpoint.held(&board, mirrors).map(|held| held.cosignatures.len())
    };
    let all = [one.clone(), two.clone(), three];
    assert_eq!(held(&[line(1)], &[]), Some(0));
    assert_eq!(held(&[line(4), other.sign_as_mirror(&key(1), 0), line(1), line(3)], &all), Some(2));
    for short in
        [line(1), line(4), other.sign_as_mirror(&key(2), 0), statement.sign("a", &key(2), 0)]
    {
        assert_eq!(held(&[line(1), short], &all), None);
    }
    assert_eq!(held(&[line(1)], &[one.clone(), one, two]), None);
}
