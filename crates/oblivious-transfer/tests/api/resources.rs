use std::thread;

use lattice_core::Backend;
use oblivious_transfer::Mode;

use crate::pair::*;

#[test]
fn everything_runs_on_a_small_stack() {
    let run = || {
        for backend in Backend::available() {
            let mut pair = Pair::seeded(Mode::SoftSpoken, [backend; 2], 1);
            let mut batch = pair.cots(100);
            check_random_ots(&mut batch, 50, 9);
            check_random_ots(&mut batch, 50, 100);
            let voles = pair.voles(10);
            voles.0.hash_at(&[3], &[4], &mut [0]);
            check_voles(&voles, 128);
        }
        let mut pair = Pair::new(Mode::SoftSpoken).reversed(Mode::Silent);
        check_cots(pair.cots(100));
        check_voles(&pair.voles(100), 128);
    };
    thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_silent_batch_holds_under_four_bits_for_each_cot() {
    let mut pair = Pair::new(Mode::Silent);
    drop(pair.cots(1));
    let mut batch = None;
    let memory = allocation_counter::measure(|| batch = Some(pair.cots(8_000_000)));
    assert!(memory.bytes_current < 2 * 8_000_000 / 2, "{memory:?}");
}

#[test]
fn debug_output_shows_no_secret() {
    let mut pair = Pair::new(Mode::SoftSpoken);
    let shown =
        format!("{:?} {:?} {:?} {:?}", pair.cots(3), pair.voles(2), pair.sender, pair.receiver);
    assert_eq!(
        shown,
        "(SenderCots { len: 3, .. }, ReceiverCots { len: 3, .. }) \
         (SenderVoles { len: 2, .. }, ReceiverVoles { len: 2, .. }) \
         Sender { mode: SoftSpoken, .. } Receiver { mode: SoftSpoken, .. }"
    );
}

#[test]
fn a_batch_is_spent_on_another_thread() {
    fn shareable<T: Send + Sync>(value: T) -> T {
        value
    }
    let mut pair = shareable(Pair::new(Mode::Silent));
    let batch = shareable(pair.cots(10_000));
    let worker = thread::spawn(|| check_cots(batch));
    assert_eq!(check_cots(pair.cots(10_000)), worker.join().unwrap());
}
