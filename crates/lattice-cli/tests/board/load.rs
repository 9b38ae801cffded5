//! A board under a cap on its memory, with many clients that stall.

use std::io::Write;
use std::net::TcpStream;

use super::election::*;
use crate::harness::*;

#[test]
fn stalled_bodies_neither_exhaust_the_board_nor_keep_others_out() {
    let dir = Scratch::new();
    let board = serve_within(&dir, "-v 2097152", "board");
    let address = board.remote.url().trim_start_matches("http://");
    // A buffer that doubles has taken 8 MiB by then.
    let body = vec![0; (4 << 20) + 1];
    let stall = |_| {
        let mut stream = TcpStream::connect(address).unwrap();
        let head =
            format!("POST /v1/records HTTP/1.1\r\nhost: {address}\r\ncontent-length: 8388608");
        write!(stream, "{head}\r\n\r\n").and_then(|()| stream.write_all(&body)).unwrap();
        stream
    };
    let _stalled: Vec<_> = (0..400).map(stall).collect();
    let (_, ballots) = open_vote(&dir, &board.remote, 1);
    assert_eq!(board.remote.post(&ballots[0]).unwrap().position, 6);
}
