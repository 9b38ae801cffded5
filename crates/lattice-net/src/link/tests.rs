//! A link against a peer that writes frames of its own choosing.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use lattice_wire::PartyId;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::frame::FrameKind::{Credit, Data, End, Leave, Ping, Pong, Stop};
use super::frame::{FrameHeader, FrameKind, HEADER_LEN, MAX_DATA_LEN};
use super::{FIRST_WINDOW, Link, Mailbox, Substream};
use crate::limits::MAX_REASON_LEN;
use crate::{Fault, Tag, lock};

const TIMEOUT: Duration = Duration::from_secs(60);

fn drive(pipe: DuplexStream) -> (Arc<Link>, JoinHandle<Fault>) {
    let link = Link::new(PartyId::from_number(2).unwrap(), Arc::default());
    (link.clone(), tokio::spawn(link.drive(pipe, TIMEOUT, None)))
}

/// A link, and the other end of its connection.
struct Rig {
    link: Arc<Link>,
    driver: JoinHandle<Fault>,
    wire: DuplexStream,
}

impl Rig {
    fn new() -> Self {
        let (near, wire) = duplex(8192);
        let (link, driver) = drive(near);
        Self { link, driver, wire }
    }

    /// Gives the substream's number too, which the grant shows.
    async fn open(&mut self, window: usize) -> (Substream, u64) {
        let substream = self.link.open("test", "substream");
        substream.grant(window);
        (substream, self.read().await.substream)
    }

    async fn read(&mut self) -> FrameHeader {
        let mut bytes = [0; HEADER_LEN];
        self.wire.read_exact(&mut bytes).await.unwrap();
        FrameHeader::decode(&bytes).unwrap().0
    }

    /// The link may have hung up, which its fault then shows.
    async fn header(&mut self, kind: FrameKind, substream: u64, value: usize) {
        let header = FrameHeader { kind, substream, value: value as u32 };
        let _ = self.wire.write_all(&header.encode()).await;
    }

    async fn data(&mut self, substream: u64, bytes: &[u8]) {
        self.header(Data, substream, bytes.len()).await;
        let _ = self.wire.write_all(bytes).await;
    }

    async fn fault(&self) -> Option<Fault> {
        sleep(Duration::from_millis(1)).await;
        self.link.fault()
    }
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

fn too_large(len: usize, limit: usize) -> Fault {
    Fault::TooLarge { len: len as u64, limit: limit as u64 }
}

fn allocating_little(test: impl Future<Output = ()>) {
    let runtime = runtime();
    let allocated = allocation_counter::measure(|| runtime.block_on(test)).bytes_total;
    assert!(allocated < 64 << 10, "{allocated} bytes");
}

#[test]
fn a_frame_past_its_limit_or_credit_is_refused_before_allocation() {
    let most = u32::MAX as usize;
    for (kind, window, len, limit) in [
        (Data, 1 << 30, most, MAX_DATA_LEN),
        (Data, 1 << 30, MAX_DATA_LEN + 1, MAX_DATA_LEN),
        (Data, 100_000, 100_001, 100_000),
        (Leave, 1 << 30, most, MAX_REASON_LEN),
        (Leave, 1 << 30, MAX_REASON_LEN + 1, MAX_REASON_LEN),
    ] {
        allocating_little(async {
            let mut rig = Rig::new();
            let (_lane, id) = rig.open(window).await;
            rig.header(kind, id, len).await;
            assert_eq!(rig.fault().await, Some(too_large(len, limit)));
        });
    }
}

#[test]
fn a_message_past_its_limit_is_refused_before_allocation() {
    allocating_little(async {
        let mut rig = Rig::new();
        let (substream, id) = rig.open(1 << 20).await;
        rig.data(id, &[&[0; 10][..], &[0xff; 6]].concat()).await;
        let fetched = Mailbox::eager(substream, 1 << 20).fetch(Tag::default(), 1 << 30).await;
        assert_eq!(fetched, Err(too_large(u32::MAX as usize, 1 << 30)));
    });
}

#[tokio::test(start_paused = true)]
async fn a_substream_that_we_have_not_opened_takes_one_first_window() {
    let mut rig = Rig::new();
    rig.data(7, &[0; FIRST_WINDOW]).await;
    assert_eq!(rig.fault().await, None);
    rig.data(7, &[0]).await;
    assert_eq!(rig.fault().await, Some(too_large(1, 0)));
}

#[tokio::test(start_paused = true)]
async fn too_many_substreams_are_refused() {
    for kind in [Data, Credit, End, Stop] {
        let mut rig = Rig::new();
        let _ours = rig.open(1 << 20).await;
        for substream in 0..1024 {
            rig.header(kind, substream, 0).await;
        }
        assert_eq!(rig.fault().await, None);
        rig.header(kind, 1024, 0).await;
        assert!(matches!(rig.fault().await, Some(Fault::Malformed(_))));
    }
}

#[tokio::test(start_paused = true)]
async fn an_unknown_frame_or_one_after_the_end_is_refused() {
    let frame = |kind| FrameHeader { kind, substream: 1, value: 0 }.encode();
    for bad in [[7; HEADER_LEN], [0xff; HEADER_LEN], frame(Data), frame(End)] {
        let mut rig = Rig::new();
        rig.header(End, 1, 1).await;
        assert_eq!(rig.fault().await, None);
        rig.wire.write_all(&bad).await.unwrap();
        assert!(matches!(rig.fault().await, Some(Fault::Malformed(_))));
    }
}

#[tokio::test(start_paused = true)]
async fn grants_do_not_pile_up_for_a_peer_that_sends_and_never_reads() {
    let mut rig = Rig::new();
    let (substream, id) = rig.open(2 * FIRST_WINDOW).await;
    for _ in 0..40_000 {
        rig.data(id, &[0; FIRST_WINDOW / 4]).await;
        if poll_fn(|cx| substream.poll_read(cx, usize::MAX, FIRST_WINDOW)).await.is_err() {
            break;
        }
    }
    assert_eq!(rig.fault().await, Some(Fault::NotReading));
}

#[tokio::test(start_paused = true)]
async fn a_quiet_link_lasts_while_its_peer_answers_and_no_longer() {
    let mut rig = Rig::new();
    for _ in 0..10 {
        assert_eq!(rig.read().await.kind, Ping);
        rig.header(Ping, 0, 0).await;
        assert_eq!(rig.read().await.kind, Pong);
    }
    let last_word = Instant::now();
    assert_eq!(rig.driver.await.unwrap(), Fault::Silent);
    assert!((TIMEOUT..TIMEOUT * 13 / 10).contains(&last_word.elapsed()));
}

#[tokio::test(start_paused = true)]
async fn leaving_succeeds_only_once_the_peer_has_closed_too() {
    let (answered, ignored) = (Rig::new(), Rig::new());
    answered.link.leave("");
    ignored.link.leave("");
    drop(answered.wire);
    assert_eq!(answered.link.ended().await, Ok(()));
    assert_eq!(ignored.link.ended().await, Err(Fault::Silent));
}

#[tokio::test(start_paused = true)]
async fn substreams_are_forgotten_once_both_ends_are_done() {
    let (near, far) = duplex(8192);
    let links = [near, far].map(|pipe| drive(pipe).0);
    for index in 0..1500 {
        let open = |link: &Arc<Link>| Mailbox::eager(link.open("test", "again"), 1 << 20);
        let (writer, reader) = (open(&links[index % 2]), open(&links[1 - index % 2]));
        writer.post(Tag::default(), "word".into(), None).unwrap();
        if index % 3 > 0 {
            assert_eq!(reader.fetch(Tag::default(), 4).await.unwrap(), "word");
        }
    }
    sleep(Duration::from_secs(1)).await;
    for link in links {
        assert_eq!((link.fault(), lock(&link.state).substreams.len()), (None, 0));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_frames_end_in_a_fault_and_never_in_a_panic(
        frames in prop::collection::vec(
            (
                prop_oneof![30 => Just(0_u8), 30 => 1..7_u8, 1 => any::<u8>()],
                0..3_u64,
                prop_oneof![30 => 0..30_u32, 3 => 0..20_000_u32, 1 => any::<u32>()],
                prop_oneof![Just(0), any::<u8>()],
                0..12_u8,
            ),
            0..40,
        ),
    ) {
        runtime().block_on(async {
            let mut rig = Rig::new();
            let (substream, id) = rig.open(2 * FIRST_WINDOW).await;
            let mailbox = Arc::new(Mailbox::eager(substream, 2 * FIRST_WINDOW));
            let (shared, mut ours) = (mailbox.clone(), Some(mailbox));
            let reader = tokio::spawn(async move { while shared.fetch(Tag::default(), 100).await.is_ok() {} });
            for (kind, substream, value, filler, our_move) in frames {
                let len = if matches!(kind, 0 | 4) { value.min(20_000) as usize } else { 0 };
                let frame = [&[kind][..], &(id ^ substream).to_le_bytes(), &value.to_le_bytes(), &vec![filler; len]];
                let _ = rig.wire.write_all(&frame.concat()).await;
                match (our_move, &ours) {
                    (0, _) => ours = None,
                    (1..4, Some(ours)) => drop(ours.post(Tag::default(), vec![0; 9000].into(), None)),
                    _ => tokio::task::yield_now().await,
                }
            }
            drop(rig.wire);
            assert_ne!(rig.driver.await.unwrap(), Fault::Cancelled);
            reader.await.unwrap();
        });
    }
}
