//! A relay on loopback that counts a board's answers, and lets a test change them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use super::Served;
use crate::net::{Location, Remote};

type Hook = dyn Fn(&str, &mut Vec<u8>) + Send + Sync;
/// Each path after `/v1/`, with the bytes of its answer, headers and all.
type Traffic = Vec<(String, usize)>;

pub(super) struct Wiretap {
    address: SocketAddr,
    traffic: Arc<Mutex<Traffic>>,
    is_dropped: Arc<AtomicBool>,
}

impl Wiretap {
    pub(super) fn on(served: &Served) -> Self {
        Self::changing(served, |_, _| ())
    }

    /// Changes the text of each answer whose path starts so.
    pub(super) fn editing(
        served: &Served,
        start: &'static str,
        edit: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self::changing(served, move |path, body| {
            if path.starts_with(start) {
                *body = edit(str::from_utf8(body).unwrap()).into();
            }
        })
    }

    /// Leaves out the lines that hold `word`.
    pub(super) fn dropping(served: &Served, start: &'static str, word: &'static str) -> Self {
        Self::editing(served, start, move |text| {
            text.split_inclusive('\n').filter(|line| !line.contains(word)).collect()
        })
    }

    pub(super) fn changing(
        served: &Served,
        hook: impl Fn(&str, &mut Vec<u8>) + Send + Sync + 'static,
    ) -> Self {
        let board = served.server.as_ref().unwrap().address();
        let (listener, hook) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(hook));
        let address = listener.local_addr().unwrap();
        let tap = Self { address, traffic: Arc::default(), is_dropped: Arc::default() };
        let (traffic, is_dropped) = (tap.traffic.clone(), tap.is_dropped.clone());
        thread::spawn(move || {
            for client in listener.incoming().take_while(|_| !is_dropped.load(Ordering::SeqCst)) {
                let (hook, traffic) = (hook.clone(), traffic.clone());
                thread::spawn(move || relay(&client?, board, &*hook, &traffic));
            }
        });
        tap
    }

    pub(super) fn location(&self) -> Location {
        Location::Url(format!("http://{}", self.address))
    }

    pub(super) fn remote(&self) -> Remote {
        self.location().remote().unwrap()
    }

    /// What has passed since the last call.
    pub(super) fn take(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock().unwrap())
    }

    pub(super) fn take_bytes(&self) -> usize {
        self.take().iter().map(|(_, bytes)| bytes).sum()
    }

    /// The rest of each such path, sorted.
    pub(super) fn take_paths(&self, start: &str) -> Vec<String> {
        let rest = |(path, _): (String, _)| path.strip_prefix(start).map(str::to_owned);
        let mut paths = Vec::from_iter(self.take().into_iter().filter_map(rest));
        paths.sort();
        paths
    }
}

impl Drop for Wiretap {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::SeqCst);
        drop(TcpStream::connect(self.address));
    }
}

fn relay(
    mut client: &TcpStream,
    board: SocketAddr,
    hook: &Hook,
    traffic: &Mutex<Traffic>,
) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let path = head.first().and_then(|line| line.split(' ').nth(1)?.strip_prefix("/v1/"));
    let path = path.ok_or(io::ErrorKind::InvalidData)?;
    // An answer in HTTP/1.0 has no chunks.
    let mut upstream = TcpStream::connect(board)?;
    write!(upstream, "{}\r\n\r\n", head.join("\r\n").replacen("HTTP/1.1", "HTTP/1.0", 1))?;
    io::copy(&mut reader.take(length.unwrap_or(0)), &mut upstream)?;

    let (mut reader, mut body) = (BufReader::new(upstream), Vec::new());
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head =
        Vec::from_iter(lines.filter(|line| !line.starts_with("content-length"))).join("\r\n");
    reader.read_to_end(&mut body)?;
    hook(path, &mut body);
    let head = format!("{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    traffic.lock().unwrap().push((path.to_owned(), head.len() + body.len()));
    client.write_all(&[head.as_bytes(), &body].concat())
}
