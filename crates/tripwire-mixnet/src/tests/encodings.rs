//! Stored formats: golden files, hostile input, and the ranked encoding.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use sha2::{Digest, Sha256};

use super::committee::{Committee, GRACE, names};
use super::scene::*;
use crate::archive::{Directory, FileName};
use crate::audit::Complaint;
use crate::board::record::{BallotBody, Body, HEADER_LEN};
use crate::onion::{PublicKey, SecretKey};
use crate::ranked::{BallotStyle, Contest};
use crate::*;

fn style() -> BallotStyle {
    let mut council = Contest::new("Council", ["Ada", "Brian", "Chloé"]);
    (council.seats, council.withdrawn, council.ties) = (Some(2), vec![1], true);
    let contests = vec![council, Contest::new("Levy", ["Yes", "No"])];
    BallotStyle { source_format: "blt".to_owned(), ..BallotStyle::new(contests) }
}

/// An election that uses every field of the manifest, up to its close.
fn golden_scene(suite: Suite) -> Scene {
    let terms = Terms {
        suite,
        revoting: Revoting::LAST,
        opens_at: Some(1000),
        closes_at: Some(2000),
        ..Terms::ranked(style(), 1).into_version_1()
    };
    let parties = Parties { auditors: 1, servers: 1, voters: 2 };
    let mut scene = Scene::new(terms, parties, 1).until(RecordType::Close, ADMINISTRATOR);
    for (voter, sequence, ranks) in
        [(0, 0, [0; 5]), (0, 1, [1, 0, 1, 2, 1]), (1, 0, [2, 1, 3, 0, 0])]
    {
        let message = style().encode(&ranks, 11).unwrap();
        scene
            .board
            .post(&scene.ballot(&scene.election(), voter, sequence, &message), 1000)
            .unwrap();
    }
    scene.now = 2000;
    scene
}

#[test]
fn the_golden_export_verifies_and_is_made_again() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/export-v1");
    let export = Directory::open(&folder).unwrap();
    let Verdict::Accept(report) = Audit::new().verify(&export).unwrap() else { panic!() };
    let mut ballots = Vec::new();
    report
        .read_messages(&export, |message| ballots.push(style().decode(message).unwrap()))
        .unwrap();
    ballots.sort();
    assert_eq!(ballots, [[1, 0, 1, 2, 1], [2, 1, 3, 0, 0]]);

    // Signatures are randomised, so the log and its checkpoints differ from run to run.
    let mut scene = golden_scene(Suite::MlKem768);
    assert_eq!(scene.accepted().0.fingerprint, report.fingerprint);
    assert_eq!(&scene.manifest, report.manifest());
    for (entry, bytes) in scene.board.store().entries() {
        let stored = std::fs::read(folder.join(entry.to_string())).unwrap();
        assert_eq!(stored.len(), bytes.len(), "{entry}");
        assert!(stored == bytes || !matches!(entry, FileName::Items(..)), "{entry}");
    }
}

fn complaint() -> Complaint {
    Complaint { layer: 2, kem_message: [3; 32], item: vec![4; 5] }
}

#[test]
fn encodings_keep_their_golden_digests() {
    let secret = Secret::from_array([1; 32]);
    let mut encodings = vec![
        ("secret".to_owned(), secret.to_bytes()),
        ("verifying-key".to_owned(), VerifyingKey::from_secret(&secret).to_bytes()),
        ("complaint".to_owned(), complaint().to_bytes()),
    ];
    for &suite in Suite::ALL {
        let mut scene = golden_scene(suite);
        scene.accepted();
        let key = SecretKey::from_secret(suite, &secret).public_key();
        encodings.push((format!("public-key-{suite}"), key.to_bytes()));
        encodings.push((format!("manifest-{suite}"), scene.manifest.to_bytes()));
        encodings.push((format!("list-{suite}"), scene.file(RecordType::List, AUDITOR_1).to_vec()));
    }
    let line =
        |(name, bytes): (_, Vec<u8>)| format!("{}  {name}\n", hex::encode(Sha256::digest(bytes)));
    let digests: String = encodings.into_iter().map(line).collect();
    assert_eq!(digests, include_str!("../../tests/golden/digests-v1.txt"));
}

/// Builds the signed message and the key ID from the text of C2SP `tlog-cosignature` alone.
#[test]
fn checkpoints_follow_the_cosignature_standard() {
    use aws_lc_rs::signature::{ML_DSA_44, UnparsedPublicKey};
    use base64::prelude::{BASE64_STANDARD, Engine};

    let scene = Scene::before(RecordType::Wires, AUDITOR_1);
    let text = bytes_of(scene.board.store(), FileName::Checkpoint(Milestone::Start));
    let lines: Vec<_> = str::from_utf8(text).unwrap().lines().collect();
    assert_eq!((lines.len(), lines[1], lines[3]), (7, "7", ""));
    let officials = scene.manifest.officials();
    for (line, key) in
        lines[4..].iter().zip([&officials.board].into_iter().chain(&officials.auditors))
    {
        let ["—", name, encoded] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let bytes = BASE64_STANDARD.decode(encoded).unwrap();
        let key_id = Sha256::digest([name.as_bytes(), b"\n\x06", key.as_raw()].concat());
        assert_eq!((&bytes[..4], &bytes[4..12]), (&key_id[..4], &1000u64.to_be_bytes()[..]));
        let mut message = b"subtree/v1\n\0".to_vec();
        message.extend([name.len() as u8].iter().chain(name.as_bytes()).chain(&bytes[4..12]));
        message.extend([lines[0].len() as u8].iter().chain(lines[0].as_bytes()));
        message.extend(
            7u128.to_be_bytes().into_iter().chain(BASE64_STANDARD.decode(lines[2]).unwrap()),
        );
        UnparsedPublicKey::new(&ML_DSA_44, key.as_raw()).verify(&message, &bytes[12..]).unwrap();
    }
}

/// Runs every decoder. Whatever one accepts, it must encode to the same bytes.
fn decode_all(bytes: &[u8]) -> usize {
    fn again<M: Message>(bytes: &[u8]) -> Option<Vec<u8>> {
        M::from_bytes(bytes).ok().map(|value| value.to_bytes())
    }
    use RecordType::*;
    let kinds = [
        Roll, Start, Wires, Close, Gate, List, Open, Release, Result, Abort, Summons, Share, Proxy,
        Amend,
    ];
    let bodies = [1, 2].into_iter().flat_map(|version| {
        kinds.map(|kind| Body::decode(version, kind, bytes).ok().map(|body| body.encode()))
    });
    let others = [
        again::<crate::Manifest>(bytes),
        again::<PublicKey>(bytes),
        again::<VerifyingKey>(bytes),
        again::<Secret>(bytes),
        again::<roles::Keyring>(bytes),
        again::<Complaint>(bytes),
        BallotBody::decode(bytes).ok().map(|body| body.encode()),
        Record::try_from(bytes.to_vec()).ok().map(Vec::from),
        Checkpoint::from_bytes(bytes).ok().map(|checkpoint| {
            // Only the lines of strangers may be lost, and the order of the others.
            let (text, given) = (checkpoint.to_string(), str::from_utf8(bytes).unwrap());
            assert!(text.lines().take(4).eq(given.lines().take(4)));
            assert!(text.lines().all(|line| given.lines().any(|other| other == line)));
            bytes.to_vec()
        }),
    ];
    bodies.chain(others).flatten().inspect(|encoded| assert!(encoded == bytes)).count()
}

fn samples() -> &'static [Vec<u8>] {
    static SAMPLES: std::sync::LazyLock<Vec<Vec<u8>>> = std::sync::LazyLock::new(|| {
        let mut scene = golden_scene(Suite::MlKem768);
        scene.accepted();
        let key = SecretKey::from_secret(Suite::MlKem768, &scene.secret()).public_key();
        let mut samples = vec![key.to_bytes(), complaint().to_bytes(), scene.secret().to_bytes()];
        samples.push(scene.abort(SERVER_1).into());
        samples
            .push(bytes_of(scene.board.store(), FileName::Checkpoint(Milestone::Close)).to_vec());
        samples.extend(scene.board.log.posts.iter().map(|post| post.body.encode()));
        let mut committee = Committee::new(
            Terms {
                amendments: 1,
                recovery: 3,
                grace: GRACE as u32,
                suite: Suite::MlKem768,
                ..Terms::ranked(style(), 1)
            },
            2,
        );
        committee.attend();
        committee
            .take(Party::AUTHORITY, roles::Step::Amend { serial: 0, voters: &names(1) })
            .unwrap();
        committee.vote("voter 0", &style().encode(&[1, 0, 0, 1, 2], 11).unwrap()).unwrap();
        committee.take(AUDITOR_1, roles::Step::Close).unwrap();
        committee.absent.push(SERVER_1);
        _ = committee.finish();
        let log = &committee.board.log;
        let kinds = RecordType::NAMES.map(|(kind, _)| log.sole(kind));
        samples.extend(kinds.into_iter().flatten().chain(&log.amends).map(|it| it.body.encode()));
        samples.push(committee.keyring(AUDITOR_1).to_bytes());
        samples.retain(|sample| decode_all(sample) > 0);
        assert!(samples.len() >= 30);
        samples
    });
    &SAMPLES
}

#[test]
fn a_huge_claimed_length_reserves_no_memory() {
    for sample in samples() {
        let ends = (0..sample.len().min(120)).chain(sample.len().saturating_sub(120)..sample.len());
        for at in ends {
            let hostile = [&sample[..at], &[0xff; 4], &[0; 12]].concat();
            let used = allocation_counter::measure(|| _ = decode_all(&hostile));
            assert!(used.bytes_max < 64 << 10, "{} bytes at {at}", used.bytes_max);
        }
    }
}

#[test]
fn a_record_has_a_known_version_and_bounded_lengths() {
    let mut scene = Scene::before(RecordType::Roll, Party::AUTHORITY);
    let roll = |item_len| Body::Roll(onion::Listing { count: 0, item_len, root: [0; 32] });
    let bytes = Vec::from(scene.forge(Party::AUTHORITY, &roll(32), |_| ()));
    let error = |parts: &[&[u8]]| Record::try_from(parts.concat()).unwrap_err();
    assert!(matches!(error(&[&[3], &bytes[1..]]), DecodeError::UnknownVersion { found: 3, .. }));
    assert!(error(&[&[1, RecordType::Escrow as u8], &bytes[2..]]).to_string().contains("type 14"));
    assert_eq!(error(&[&bytes, &[0]]), DecodeError::TrailingBytes(1));
    let endless = error(&[&bytes[..HEADER_LEN - 4], &[0xff; 4]]);
    assert!(matches!(endless, DecodeError::TooLong { .. }));
    for item_len in [0, 1 << 30] {
        assert!(Body::decode(1, RecordType::Roll, &roll(item_len).encode()).is_err());
    }
}

#[test]
fn no_route_is_empty_and_no_wires_catch_a_change_of_nothing() {
    assert!(onion::Route::new(Vec::new(), 3).is_err());
    assert_eq!((sizing::tripwires(100, 0, 0.5), sizing::changes(0, 100, 0.5)), (None, None));
}

#[test]
fn a_ballot_has_no_rank_to_spare_and_fits_its_message() {
    assert!(style().encode(&[0; 5], 11).is_ok());
    assert!(style().encode(&[0; 5], 10).is_err() && style().encode(&[0; 6], 13).is_err());
}

#[test]
fn a_manifest_keeps_to_its_limits() {
    let officials = Scene::new(terms(), PARTIES, 1).manifest.officials().clone();
    let contest = |edit: fn(&mut Contest)| {
        let mut style = style();
        edit(&mut style.contests[0]);
        Terms::ranked(style, 1)
    };
    for terms in [
        Terms { tripwires: 0, ..terms() },
        Terms { message_len: 0, ..terms() },
        Terms { message_len: MAX_MESSAGE_LEN + 1, ..terms() },
        Terms { min_ballots: 0, ..terms() },
        Terms { revoting: Revoting::Last { cap: 0 }, ..terms() },
        Terms { opens_at: Some(5), closes_at: Some(5), ..terms() },
        Terms { style: Some(style()), ..terms() },
        Terms::ranked(BallotStyle::new(Vec::new()), 1),
        contest(|contest| contest.candidates.clear()),
        contest(|contest| *contest = Contest::new("Nobody", [""; 0])),
        contest(|contest| contest.candidates = vec!["a".repeat(4096); 2100]),
        Terms::ranked(BallotStyle { source_format: "a".repeat(5000), ..style() }, 1),
        Terms::ranked(BallotStyle { title: "a".repeat(4097), ..style() }, 1),
        Terms::ranked(BallotStyle { description: "a".repeat(16_385), ..style() }, 1),
        Terms::ranked(BallotStyle { title: "a".into(), ..style() }, 1).into_version_1(),
        Terms::ranked(BallotStyle { description: "a".into(), ..style() }, 1).into_version_1(),
        contest(|contest| contest.description = "a".into()).into_version_1(),
        contest(|contest| contest.description = "a".repeat(16_385)),
        contest(|contest| contest.seats = Some(4)),
        contest(|contest| contest.withdrawn = vec![3]),
        contest(|contest| contest.withdrawn = vec![1, 1]),
        contest(|contest| contest.title = "a".repeat(5000)),
    ] {
        assert!(Manifest::new([0; 32], terms.clone(), officials.clone()).is_err(), "{terms:?}");
    }
    for officials in [
        Officials { auditors: Vec::new(), ..officials.clone() },
        Officials { servers: Vec::new(), ..officials.clone() },
        Officials { servers: officials.auditors.clone(), ..officials },
    ] {
        assert!(Manifest::new([0; 32], terms(), officials).is_err());
    }
}

#[test]
fn a_manifest_keeps_its_texts_and_names_the_one_that_differs() {
    type Edit = fn(&mut BallotStyle);
    let officials = Scene::new(terms(), PARTIES, 1).manifest.officials().clone();
    let edits: [(Edit, _); 6] = [
        (|it| it.title = "é".repeat(2048), "the election's title"),
        (|it| it.description = "a\n".repeat(8192), "the election's description"),
        (|it| it.contests[1].description = "Why".into(), "the description of contest 2"),
        (
            |it| it.contests[1].kind = ranked::Kind::YesNo,
            "the kind or number of choices of contest 2",
        ),
        (|it| it.contests[0].candidates.reverse(), "the candidates of contest 1"),
        (|it| it.contests.truncate(1), "the number of contests"),
    ];
    for (edit, name) in edits {
        let mut edited = style();
        edit(&mut edited);
        let manifest = Manifest::new([0; 32], Terms::ranked(edited, 1), officials.clone()).unwrap();
        assert_eq!(Manifest::from_bytes(&manifest.to_bytes()).unwrap(), manifest);
        manifest.require_same(manifest.terms(), &officials).unwrap();
        let compared = manifest.require_same(&Terms::ranked(style(), 1), &officials);
        assert_fails!(compared, Differs(it) if it.to_string() == name);
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trips_and_names_the_verdict() {
    fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq>(value: &T) {
        assert!(
            serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap() == *value
        );
    }
    let mut scene = Scene::before(RecordType::Release, AUDITOR_2);
    round_trip(&scene.manifest);
    round_trip(scene.manifest.terms());
    round_trip(scene.board.checkpoint().unwrap());
    round_trip(&scene.abort(SERVER_1));
    round_trip(&scene.board.log.fingerprint().unwrap());
    round_trip(&complaint());

    let secret = scene.secret();
    scene.cheat(AUDITOR_2, &Body::Release(secret), Vec::new());
    let json = serde_json::to_value(scene.verdict()).unwrap();
    assert_eq!((&json["verdict"], &json["rule"]), (&"blame".into(), &7.into()));
    assert_eq!(json["party"], serde_json::json!({ "role": "auditor", "number": 2 }));
    assert_eq!(json["fault"], "released_key");
}

#[test]
fn moving_a_secret_leaves_no_copy_behind() {
    let mut secrets = vec![Secret::from_array([77; 32])];
    let place = secrets[0].expose().as_ptr();
    let moved = secrets.remove(0);
    assert_eq!(moved.expose().as_ptr(), place);
}

#[test]
fn a_count_beyond_all_memory_is_an_error() {
    assert!(matches!(storage::reserve::<[u8; 32]>(1 << 56), Err(Error::Storage(_))));
}

#[test]
fn secrets_print_nothing() {
    assert_eq!(format!("{:?}", Secret::from_array([77; 32])), "Secret { .. }");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1024,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn decoders_are_canonical_and_never_panic(
        sample: Index,
        edits in vec((any::<Index>(), 0..3, any::<u8>()), 1..4),
        cut in proptest::option::weighted(0.2, any::<Index>()),
    ) {
        let mut bytes = sample.get(samples()).clone();
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len() + 1)));
        let length = bytes.len();
        for (at, zone, value) in edits.into_iter().filter(|_| length > 0) {
            // The structure of most encodings is near their ends.
            let near = at.index(length.min(100));
            bytes[[near, length - 1 - near, at.index(length)][zone as usize]] = value;
        }
        decode_all(&bytes);
    }

    #[test]
    fn a_ballot_is_valid_when_its_ranks_have_no_gap(ranks in vec(0..4u16, 5), padding in 0..3usize) {
        let gapless = |ranks: &[u16]| ranks.iter().all(|&rank| rank <= 1 || ranks.contains(&(rank - 1)));
        let valid = gapless(&ranks[..3]) && gapless(&ranks[3..]) && ranks[3..] != [1, 1];
        let bytes = ranks.iter().flat_map(|rank| rank.to_le_bytes());
        let mut message: Vec<u8> = [1].into_iter().chain(bytes).chain(vec![0; padding]).collect();
        prop_assert_eq!(style().encode(&ranks, 11 + padding).ok(), valid.then(|| message.clone()));
        prop_assert_eq!(style().decode(&message), valid.then_some(ranks));
        prop_assert_eq!(style().decode(&message[..10]), None);
        message.push(1);
        prop_assert_eq!(style().decode(&message), None);
    }

    #[test]
    fn delta_is_its_product_and_sizing_is_least(ballots in 1..500u64, wires in 1..300u64, changed in 1..40u64) {
        let factor = |i| ballots.saturating_sub(i) as f64 / (ballots + wires).saturating_sub(i).max(1) as f64;
        let product: f64 = (0..changed).map(factor).product();
        prop_assert!((sizing::delta(ballots, wires, changed) - product).abs() <= product * 1e-9);
        let enough = u64::from(sizing::tripwires(ballots, changed, 0.05).unwrap());
        prop_assert!(sizing::delta(ballots, enough, changed) <= 0.05);
        prop_assert!(enough == 1 || sizing::delta(ballots, enough - 1, changed) > 0.05);
    }
}
