//! The server against clients that break its limits, and the client against what is no board.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use bulletin_board::NetworkFault::{Garbled, HttpStatus, Silent, TooLong};
use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::*;
use crate::uploads::Sample;

fn start(server: &Server, bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(bytes.as_ref()).unwrap();
    stream
}

/// The head and the body of all that the server says before it closes.
fn answer(mut stream: TcpStream) -> (String, Vec<u8>) {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let body = bytes.split_off(bytes.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(bytes).unwrap(), body)
}

#[track_caller]
fn assert_says(stream: TcpStream, status: u16, reason: &str) {
    let (head, body) = answer(stream);
    let body = String::from_utf8(body).unwrap();
    assert!(head.starts_with(&format!("HTTP/1.1 {status} ")), "{head}{body}");
    assert!(body.starts_with(reason), "{body}");
}

fn request(line: &str, header: &str) -> String {
    format!("{line} HTTP/1.1\r\nhost: board\r\nconnection: close\r\n{header}\r\n")
}

#[test]
fn oversized_and_slow_requests_hear_why_while_honest_posts_go_on() {
    let directory = TempDir::new().unwrap();
    let mut limits = Limits::default();
    limits.timeout = Duration::from_secs(2);
    let (server, client) = serve(open(&directory, 1), limits);
    let append = |header: &str| request("POST /v1/records", header);

    let idle = start(&server, "");
    let slow_head = start(&server, "POST /v1/records HTTP/1.1\r\nhost: bo");
    let slow_body = start(&server, append("content-length: 5000\r\n") + "abc");
    let dripping = start(&server, append("content-length: 5000\r\n"));
    let mut drip = dripping.try_clone().unwrap();
    thread::spawn(move || {
        while drip.write_all(b"a").is_ok() {
            thread::sleep(Duration::from_millis(100));
        }
    });
    let claimed = start(&server, append("content-length: 99999999999\r\n"));
    let chunk = format!("{MAX_LEN:x}\r\n{}\r\n", "a".repeat(MAX_LEN));
    let chunked = start(&server, append("transfer-encoding: chunked\r\n") + &chunk + &chunk);
    let long_head = start(&server, append(&format!("padding: {}\r\n", "a".repeat(200_000))));

    assert_eq!(client.append(b"honest").unwrap().position, 0);
    assert_eq!(client.append(&[b'a'; MAX_LEN]).unwrap().position, 1);
    assert_eq!(cause(client.append(&[b'a'; MAX_LEN + 1])), Cause::TooLarge);
    assert_eq!(cause(client.append(&vec![b'a'; 8 << 20])), Cause::TooLarge);
    assert_eq!(cause(client.append(&[0xff])), rule("binary"));

    assert_says(claimed, 413, "too-large: the limit is 100000 bytes");
    assert_says(chunked, 413, "too-large: the limit is 100000 bytes");
    assert_says(long_head, 431, "");
    assert_says(slow_head, 408, "too-slow: the request's head took more than 2s");
    assert_says(slow_body, 408, "too-slow: only 3 bytes came in 2s");
    assert_says(dripping, 408, "too-slow: only ");
    assert_eq!((&idle).read(&mut [0]).unwrap(), 0);
    assert_eq!(client.append(b"still honest").unwrap().position, 2);
}

#[test]
fn stalled_connections_give_way_to_new_ones() {
    let directory = TempDir::new().unwrap();
    let mut limits = Limits::default();
    (limits.connections, limits.timeout) = (4.try_into().unwrap(), Duration::from_secs(3600));
    let (server, client) = serve(open(&directory, 1), limits);
    let mut stalled = Vec::new();
    for round in 0..5 {
        stalled.extend((0..4).map(|_| start(&server, "POST /v1/rec")));
        assert_eq!(client.append(format!("honest {round}").as_bytes()).unwrap().position, round);
    }
    for mut stream in stalled.drain(..16) {
        let closed = stream.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(closed, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{closed:?}");
    }
}

#[test]
fn records_and_files_are_read_in_ranges() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::long("map"));
    let (server, client) = serve(open(&directory, 1), Limits::default());
    let records: Vec<_> = (b'a'..b'n').map(|letter| vec![letter; MAX_LEN]).collect();
    records.iter().for_each(|record| drop(client.append(record).unwrap()));
    assert_eq!(client.records(2..4).unwrap(), records[2..4]);
    assert_eq!(client.records(0..u64::MAX).unwrap(), records[..11]);
    assert_eq!(all_records(&client), records);
    assert_eq!(cause(client.records(13..14)), Cause::NotFound);

    map.send(&client).unwrap();
    let file = &map.bytes;
    let get = |range: &str| answer(start(&server, request("GET /v1/files/map", range)));
    let end = file.len();
    for (range, status, expected) in [
        ("", "200 OK", &file[..]),
        ("range: bytes=3-9\r\n", "bytes 3-9/8389000", &file[3..10]),
        ("range: bytes=100-\r\n", "206 Partial", &file[100..]),
        ("range: bytes=-4\r\n", "206 Partial", &file[end - 4..]),
        ("range: bytes=8388999-18446744073709551615\r\n", "206 Partial", &file[end - 1..]),
        ("range: bytes=8389000-\r\n", "416 Range", &[]),
        ("range: lines=1-2\r\n", "200 OK", &file[..]),
    ] {
        let (head, body) = get(range);
        assert!(head.contains(status) && head.contains("nosniff"), "{range}{head}");
        assert!(body == expected, "{range}");
    }
    let digests = request("GET /v1/digests/map", "range: bytes=32-95\r\n");
    assert_eq!(answer(start(&server, digests)).1, map.digests()[32..96]);
    std::fs::remove_file(map.path(&directory, crate::uploads::items(2))).unwrap();
    assert_eq!(cause(client.read_file("map", 5 << 20..end as u64)), Cause::Missing);
    for (line, status, reason) in [
        ("GET /v1/files/map", 404, "missing: the board lacks items-2 of the file map"),
        ("GET /v1/files", 200, "map 13 8389 1000 "),
        ("POST /v1/recheck/map/items-3", 404, "not-found: the file map has no items-3"),
        ("POST /v1/recheck/map/items-+1", 400, "bad-request: a piece is"),
        ("GET /v1/files/..%2Fboard.sqlite", 404, "not-found: "),
        ("GET /v1/records/one/2", 400, "bad-request: the path needs a number"),
        ("GET /v2/checkpoint", 400, "bad-request: a board has no such path"),
        ("PUT /v1/uploads/00/items-0", 400, "bad-request: a token is 64 hex digits"),
        ("POST /v1/checkpoint/noon", 400, "bad-request: a signature line is malformed"),
    ] {
        assert_says(start(&server, request(line, "")), status, reason);
    }
}

#[test]
fn a_page_of_any_origin_may_read_answers_and_refusals() {
    let directory = TempDir::new().unwrap();
    let (server, _) = serve(open(&directory, 1), Limits::default());
    let origin = "origin: https://vote.example.org\r\n";
    let post = |len| request("POST /v1/records", &format!("{origin}content-length: {len}\r\n"));
    for (sent, status) in [
        (request("GET /v1/checkpoint", origin), 404),
        (post(5) + "hello", 200),
        (request("GET /v1/checkpoint", origin), 200),
        (post(MAX_LEN + 1), 413),
        (request("GET /v2/checkpoint", origin), 400),
        (request("DELETE /v1/records", origin), 405),
    ] {
        let (head, _) = answer(start(&server, sent));
        assert!(head.starts_with(&format!("HTTP/1.1 {status} ")), "{head}");
        for header in ["allow-origin: *", "expose-headers: date"] {
            assert!(head.contains(&format!("\naccess-control-{header}\r")), "{head}");
        }
        assert!(head.contains("\ndate: ") && !head.contains("allow-credentials"), "{head}");
    }
}

/// A client of something that gives this answer to one request, and then says nothing more.
fn client_of(answer: String) -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(&format!("http://{}/", listener.local_addr().unwrap())).unwrap();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let _ = stream.read(&mut [0; 4096]);
        let _ = stream.write_all(answer.as_bytes());
        let _ = stream.read_to_end(&mut Vec::new());
    });
    client
}

fn answering(status: &str, body: &str) -> Client {
    client_of(format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len()))
}

#[track_caller]
fn fault<T: std::fmt::Debug>(answer: Result<T, Error>) -> NetworkFault {
    let Err(Error::Network { fault, .. }) = answer else { panic!("{answer:?}") };
    fault
}

#[test]
fn the_client_bounds_and_doubts_every_answer() {
    let ask = |status, body: &str| answering(status, body).checkpoint();
    assert_eq!(fault(ask("200 OK", "<html>")), Garbled);
    assert_eq!(fault(ask("200 OK", &"a".repeat(200_000))), TooLong);
    assert_eq!(fault(ask("404 Not Found", "<html>")), HttpStatus(404));
    assert_eq!(fault(ask("302 Found\r\nlocation: /elsewhere", "")), HttpStatus(302));
    let refusal = ask("422 No", "code: one\n\x1b[2Jtwo").unwrap_err();
    assert_eq!(refusal.to_string(), r"one\n\u{1b}[2Jtwo");

    for start in ["", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"] {
        let mut client = client_of(start.to_owned());
        client.set_timeout(Duration::from_millis(200));
        assert_eq!(fault(client.key()), Silent(Duration::from_millis(200)));
    }
}

#[test]
fn the_client_takes_neither_more_nor_less_than_it_asked_for() {
    let answering = |body: &str| answering("200 OK", body);
    let record = "\x01\0\0\0a";
    assert_eq!(answering(record).records(0..1).unwrap(), [b"a"]);
    for count in [0, 2] {
        assert_eq!(fault(answering(&record.repeat(count)).records(0..1)), Garbled);
        assert_eq!(fault(answering(&"a".repeat(count)).read_file("map", 0..1)), Garbled);
    }
    assert!(matches!(
        answering("").read_file("map", 0..0),
        Err(Error::Usage(UsageError::ReadLength))
    ));

    let statement = Statement { origin: ORIGIN.into(), size: 1, root: [3; 32] };
    let checkpoint = Checkpoint::sign(statement, &key(0), 1);
    let posted = |word| answering(&format!("{word} 0\n\n{checkpoint}")).append(b"a");
    assert!(posted("known").unwrap().repeated && fault(posted("lost")) == Garbled);
    let map = Sample::new("map", b"a", 1);
    let id = map.file.folder().replace("map.v2-", "");
    for runs in
        ["items-1 1", "items-0 9999999999", "items-0 1\nitems-0 1", "items-0 1\ndigests-0 1"]
    {
        assert_eq!(fault(map.send(&answering(&format!("{id} {id}\n{runs}\n")))), Garbled);
    }
    let outside = format!("../map 0 1 1 {}=\n", "A".repeat(43));
    assert_eq!(fault(answering(&outside).files()), Garbled);
}

#[test]
fn only_a_plain_base_is_a_url() {
    for good in ["http://127.0.0.1:1", " http://[::1]:8750/ ", "https://localhost/boards/7"] {
        assert_eq!(Client::new(good).unwrap().url(), good.trim().trim_end_matches('/'));
    }
    let bad = "board localhost:80 ftp://localhost http:// http://localhost:99999 \
               http://localhost/?a http://localhost/#a http://me:secret@localhost \
               http://me:secret@localhost:1 http://localhost/?key=secret http://me:secret?@localhost";
    for bad in bad.split(' ').chain([""]) {
        let Err(Error::Usage(UsageError::Url(shown))) = Client::new(bad) else { panic!("{bad}") };
        assert!(!shown.contains("secret"), "{shown}");
    }
}
