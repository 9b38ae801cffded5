//! Proxies and gateways between the command and its board.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::election::*;
use crate::harness::Process;

/// It is loopback to the system, which needs no DNS for it, but a name to the client.
const NAME: &str = "127.1";
const VARIABLES: [&str; 4] = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"];

type Client = BufReader<TcpStream>;

/// A server that leads only to the election's board, and notes what each client asks of it.
pub(crate) struct Relay {
    pub(crate) url: String,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Relay {
    /// `greet` gives what was asked, and what to send on unless the connection is to end.
    fn start(
        test: &TestElection,
        mut greet: impl FnMut(&mut Client) -> (String, Option<String>) + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (board, heard) =
            (test.board_url.replace("http://", ""), Arc::<Mutex<Vec<_>>>::default());
        let noted = heard.clone();
        thread::spawn(move || {
            for client in listener.incoming() {
                let mut client = BufReader::new(client.unwrap());
                let (asked, onward) = greet(&mut client);
                noted.lock().unwrap().push(asked);
                let Some(onward) = onward else {
                    thread::spawn(move || io::copy(&mut client, &mut io::sink()));
                    continue;
                };
                let mut board = TcpStream::connect(&board).unwrap();
                board.write_all(onward.as_bytes()).unwrap();
                pipe(board.try_clone().unwrap(), client.get_ref().try_clone().unwrap());
                pipe(client, board);
            }
        });
        Self { url, heard }
    }

    /// A gateway that answers so many requests of this method with this status.
    pub(crate) fn refusing(
        test: &TestElection,
        method: &'static str,
        status: u16,
        times: usize,
    ) -> Self {
        let mut left = 0..times;
        Self::start(test, move |client| {
            let head = read_head(client);
            if head.starts_with(method) && left.next().is_some() {
                say(client, format!("HTTP/1.1 {status} No\r\n{LAST}content-length: 0\r\n\r\n"));
                return (head, None);
            }
            (head.clone(), Some(format!("{head}{LAST}\r\n")))
        })
    }

    /// A gateway that never answers a request with this text, and says when it has had one.
    #[cfg(target_os = "linux")]
    pub(crate) fn stalling(
        test: &TestElection,
        text: &'static str,
    ) -> (Self, std::sync::mpsc::Receiver<()>) {
        let (stalled, news) = std::sync::mpsc::channel();
        let relay = Self::start(test, move |client| {
            let head = read_head(client);
            let onward = (!head.contains(text)).then(|| format!("{head}{LAST}\r\n"));
            if onward.is_none() {
                let _ = stalled.send(());
            }
            (head, onward)
        });
        (relay, news)
    }

    /// A proxy for SOCKS 4a, SOCKS 5 and `CONNECT`, which notes the name that it is to resolve.
    fn proxy(test: &TestElection) -> Self {
        Self::start(test, |client| {
            let name = match client.fill_buf().unwrap()[0] {
                4 => socks4a(client),
                5 => socks5(client),
                _ => {
                    let head = read_head(client);
                    say(client, "HTTP/1.1 200 OK\r\n\r\n");
                    head.split([' ', ':']).nth(1).unwrap().to_owned()
                }
            };
            (name, Some(String::new()))
        })
    }

    pub(crate) fn heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }
}

const LAST: &str = "connection: close\r\n";

fn pipe(mut from: impl Read + Send + 'static, mut to: TcpStream) {
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write)
    });
}

fn say(client: &mut Client, bytes: impl AsRef<[u8]>) {
    client.get_mut().write_all(bytes.as_ref()).unwrap();
}

fn read_head(client: &mut Client) -> String {
    let lines = client.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    lines.map(|line| line + "\r\n").collect()
}

fn take(client: &mut Client, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    client.read_exact(&mut bytes).unwrap();
    bytes
}

fn counted(client: &mut Client) -> String {
    let length = take(client, 1)[0];
    String::from_utf8(take(client, length.into())).unwrap()
}

fn socks4a(client: &mut Client) -> String {
    assert_eq!(take(client, 9)[4..], [0, 0, 0, 1, 0], "the client resolved the name");
    let name = client.split(0).next().unwrap().unwrap();
    say(client, [0, 90, 0, 0, 0, 0, 0, 0]);
    String::from_utf8(name).unwrap()
}

/// RFC 1928, with the password of RFC 1929 if the client offers one.
fn socks5(client: &mut Client) -> String {
    take(client, 1);
    if counted(client).contains('\x02') {
        say(client, [5, 2]);
        take(client, 1);
        assert_eq!([counted(client), counted(client)], ["ada", "p@ss"]);
        say(client, [1, 0]);
    } else {
        say(client, [5, 0]);
    }
    assert_eq!(take(client, 4), [5, 1, 0, 3], "the client resolved the name");
    let name = counted(client);
    take(client, 2);
    say(client, [5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
    name
}

/// Runs `status` on the board behind `direct`, by a name, and gives what it said.
#[track_caller]
fn status(test: &TestElection, direct: &Relay, settings: &[(&str, &str)], expected: i32) -> String {
    let mut command = test.command(&format!("status {}", direct.url.replace("127.0.0.1", NAME)));
    for variable in VARIABLES {
        command.env_remove(variable).env_remove(variable.to_lowercase());
    }
    Process::spawn(command.envs(settings.iter().copied())).ends_with(expected).stderr
}

#[test]
fn every_kind_of_proxy_is_used_and_resolves_the_name() {
    let test = TestElection::new("");
    let (direct, proxy) = (Relay::refusing(&test, "", 0, 0), Relay::proxy(&test));
    let schemes = [
        "socks5://",
        "socks5h://",
        "socks4://",
        "socks4a://",
        "socks5://ada:p%40ss@",
        "http://",
        "",
    ];
    let variables =
        ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
    for (scheme, variable) in schemes.into_iter().zip(variables.into_iter().cycle()) {
        let url = proxy.url.replace("http://", scheme);
        status(&test, &direct, &[("ALL_PROXY", ""), (variable, &url), ("NO_PROXY", "other")], 4);
        assert_eq!((proxy.heard(), direct.heard()), (vec![NAME.to_owned()], vec![]), "{url}");
    }
}

#[cfg(unix)]
#[test]
fn the_board_is_reached_directly_only_on_request() {
    let test = TestElection::new("");
    let (direct, proxy) = (Relay::refusing(&test, "", 0, 0), Relay::proxy(&test));
    let port = proxy.url.rsplit(':').next().unwrap();
    for bad in ["socks6://127.0.0.1:PORT", "socks5://me:se cret@127.0.0.1:PORT", "socks5://"] {
        let said = status(&test, &direct, &[("ALL_PROXY", &bad.replace("PORT", port))], 2);
        assert!(
            said.contains("ALL_PROXY is not a proxy's URL") && !said.contains("cret"),
            "{said}"
        );
    }
    let closed = Relay::start(&test, |client| {
        say(client, [5, 0xff]);
        (String::new(), None)
    });
    let said = status(&test, &direct, &[("ALL_PROXY", &closed.url.replace("http", "socks5"))], 3);
    assert!(said.contains("through the proxy in ALL_PROXY"), "{said}");
    assert!(direct.heard().is_empty());

    status(&test, &direct, &[("ALL_PROXY", &proxy.url), ("no_proxy", &format!("a, {NAME}"))], 4);
    assert!(proxy.heard().is_empty() && !direct.heard().is_empty());
}

#[test]
fn a_gateways_passing_errors_are_outlasted() {
    let test = TestElection::voting("");
    for (voter, status) in VOTERS.into_iter().zip(502..) {
        let gateway = Relay::refusing(&test, "POST", status, 2);
        test.run(&vote(voter, "alder").replace("$BOARD", &gateway.url), 0);
    }
    assert_eq!(test.json("status $BOARD", 4)["ballots"], 3);
}

#[test]
fn a_tunnel_that_fails_for_now_is_asked_for_again() {
    let test = TestElection::new("");
    let mut answers = ["503 Later", "200 OK"].into_iter();
    let proxy = Relay::start(&test, move |client| {
        let (head, answer) = (read_head(client), answers.next().unwrap());
        say(client, format!("HTTP/1.1 {answer}\r\n\r\n"));
        (head, answer.starts_with("200").then(String::new))
    });
    status(&test, &Relay::refusing(&test, "", 0, 0), &[("ALL_PROXY", &proxy.url)], 4);
    assert_eq!(proxy.heard().len(), 2);
}

#[test]
fn a_voter_believes_in_no_earlier_ballot_that_it_did_not_sign() {
    let test = TestElection::voting(REVOTING);
    test.vote("ada", "alder");
    let liar = Relay::start(&test, |client| {
        let head = read_head(client);
        if !head.contains("/latest/") {
            return (String::new(), Some(head + LAST + "\r\n"));
        }
        say(client, format!("HTTP/1.1 200 OK\r\n{LAST}content-length: 4\r\n\r\n6 1\n"));
        (head, None)
    });
    let again = vote("bo", "birch").replace("$BOARD", &liar.url) + " --again";
    test.refuses(&again, 3, "no ballot of this voter");
    assert!(!test.exists("bo/ballot-1.bundle"));
}

#[test]
fn a_board_that_is_reserved_for_nobody_takes_no_manifest_through_a_proxy() {
    let test = TestElection::new("");
    test.all(&INIT);
    let edits: [fn(String) -> String; 3] = [
        |head| head + "x-forwarded-for: 127.0.0.1\r\n",
        |head| head.replace("127.0.0.1", "board.example"),
        |head| head.replace("HTTP/1.1", "HTTP/1.0"),
    ];
    let proxies = edits.map(|edit| {
        Relay::start(&test, move |client| {
            (String::new(), Some(edit(read_head(client)) + LAST + "\r\n"))
        })
    });
    for proxy in &proxies {
        test.refuses(&SETUP[0].replace("$BOARD", &proxy.url), 2, "serve it with --administrator");
    }
    test.run(SETUP[0], 0);
    test.run(&SETUP[1].replace("$BOARD", &proxies[0].url), 0);
}
