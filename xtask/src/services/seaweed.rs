//! A fresh SeaweedFS with its S3 gateway and one bucket.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::daemon::{Daemon, data_directory};
use super::{LOOPBACK, folder_of, free_ports, password};

const BUCKET: &str = "lattice";
const KEY_ID: &str = "lattice";
/// Each has a port for HTTP and one for gRPC.
const SERVERS: [&str; 4] = ["filer", "s3", "master", "volume"];
const OPTIONS: [&str; 12] = [
    "-dir=.",
    "-master.telemetry=false",
    "-master.peers=none",
    "-master.volumeSizeLimitMB=1024",
    "-volume.max=10000",
    "-volume.minFreeSpace=64MiB",
    "-filer",
    "-filer.localSocket=filer.sock",
    "-s3",
    "-s3.config=s3.json",
    "-s3.localSocket=s3.sock",
    "-s3.port.iceberg=0",
];

/// Also gives the variables that lead to the bucket.
pub(super) fn start() -> anyhow::Result<(Daemon, [(&'static str, String); 6])> {
    let weed = folder_of(&["weed"])?.join("weed");
    let (data, secret) = (data_directory("lattice-seaweed-")?, password()?);
    let keys = format!(r#"[{{"accessKey": "{KEY_ID}", "secretKey": "{secret}"}}]"#);
    let identity = format!(r#"{{"name": "tests", "credentials": {keys}, "actions": ["Admin"]}}"#);
    fs::write(data.path().join("s3.json"), format!(r#"{{"identities": [{identity}]}}"#))?;

    let ports @ [filer, _, s3, ..] = free_ports::<{ 2 * SERVERS.len() }>()?;
    let mut arguments = vec!["-logdir=.".to_owned(), "server".to_owned()];
    arguments.extend(OPTIONS.map(str::to_owned));
    arguments.extend(["ip", "ip.bind", "s3.ip.bind"].map(|flag| format!("-{flag}={LOOPBACK}")));
    let mut sockets = Vec::new();
    for (name, [http, grpc]) in SERVERS.iter().zip(ports.as_chunks().0) {
        arguments.extend([format!("-{name}.port={http}"), format!("-{name}.port.grpc={grpc}")]);
        // No option moves these.
        sockets.push(format!("/tmp/seaweedfs-{name}-grpc-{grpc}.sock"));
    }
    let mut server = Daemon::start(&weed, &arguments, "KILL", data, &sockets, None)?;
    // A bucket is a folder. A file in it makes it, and shows that a volume takes writes.
    let first_file = format!("PUT /buckets/{BUCKET}/ready");
    server.wait_until(|| succeeds(filer, &first_file, "yes") && succeeds(s3, "GET /status", ""))?;
    let variables = [
        ("LATTICE_TEST_FILES", format!("s3://{BUCKET}/tests")),
        ("AWS_ENDPOINT_URL", format!("http://{LOOPBACK}:{s3}")),
        ("AWS_ALLOW_HTTP", "true".to_owned()),
        ("AWS_REGION", "us-east-1".to_owned()),
        ("AWS_ACCESS_KEY_ID", KEY_ID.to_owned()),
        ("AWS_SECRET_ACCESS_KEY", secret),
    ];
    Ok((server, variables))
}

fn succeeds(port: u16, request: &str, body: &str) -> bool {
    let ask = || {
        let (mut stream, mut answer) = (TcpStream::connect((LOOPBACK, port))?, [0; 10]);
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        let head = format!("host: {LOOPBACK}\r\ncontent-length: {}", body.len());
        stream.write_all(format!("{request} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())?;
        stream.read_exact(&mut answer).map(|()| answer)
    };
    ask().is_ok_and(|answer| answer == *b"HTTP/1.1 2")
}
