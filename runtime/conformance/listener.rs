//! A case's own loopback server. It notes what arrives, and answers HTTP.

use std::{io, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinHandle,
};

pub(super) struct Listener {
    pub port: u16,
    received: Arc<Mutex<Vec<String>>>,
    datagrams: std::net::UdpSocket,
    task: JoinHandle<()>,
    /// A Unix socket with no path, named after the port.
    _abstract: Option<std::os::unix::net::UnixListener>,
}

impl Listener {
    /// On one port for both TCP and UDP.
    pub async fn start() -> io::Result<Self> {
        let (streams, datagrams) = loop {
            let streams = TcpListener::bind("127.0.0.1:0").await?;
            match std::net::UdpSocket::bind(streams.local_addr()?) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                datagrams => break (streams, datagrams?),
            }
        };
        datagrams.set_nonblocking(true)?;
        let (port, received) = (streams.local_addr()?.port(), Arc::<Mutex<Vec<String>>>::default());
        let log = received.clone();
        let task = tokio::spawn(async move {
            while let Ok((stream, _)) = streams.accept().await {
                log.lock().push(String::new());
                let number = log.lock().len() - 1;
                tokio::spawn(answer(stream, log.clone(), number));
            }
        });
        Ok(Self {
            port,
            received,
            datagrams,
            task,
            _abstract: crate::base::system::listen_without_path(&format!("skillcell-case-{port}"))?,
        })
    }

    /// What came over each connection and in each datagram.
    pub fn received(&self) -> Vec<String> {
        let mut buffer = [0; 1024];
        let datagrams = std::iter::from_fn(|| {
            self.datagrams.recv(&mut buffer).ok().map(|count| String::from_utf8_lossy(&buffer[..count]).into())
        });
        self.received.lock().iter().cloned().chain(datagrams).collect()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// `/redirect/URL` redirects, `/bytes/N` sends so many, `/slow` never answers and `/gzip` claims that encoding.
/// Any other path gives the request back, in the body and in a header.
async fn answer(mut stream: TcpStream, log: Arc<Mutex<Vec<String>>>, number: usize) -> io::Result<()> {
    let (mut request, mut buffer) = (String::new(), vec![0; 1 << 16]);
    let whole = |request: &str| {
        let (head, body) = request.split_once("\r\n\r\n")?;
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        Some(body.len() >= length.unwrap_or(0))
    };
    while whole(&request) != Some(true) {
        let count @ 1.. = stream.read(&mut buffer).await? else { return Ok(()) };
        request += &String::from_utf8_lossy(&buffer[..count]);
        log.lock()[number].clone_from(&request);
    }
    let path = request.split(' ').nth(1).unwrap_or_default();
    let (status, header, body) = match path.trim_start_matches('/').split_once('/').unwrap_or((path, "")) {
        ("redirect", url) => (302, format!("location: {url}"), String::new()),
        ("bytes", count) => (200, "content-type: text/plain".into(), "x".repeat(count.parse().unwrap_or(0))),
        ("/gzip", _) => (200, "content-encoding: gzip".into(), String::new()),
        ("/slow", _) => {
            tokio::time::sleep(Duration::from_secs(30)).await;
            return Ok(());
        }
        _ => (
            200,
            format!("x-echo: {}", crate::text::one_line(request.split("\r\n\r\n").next().unwrap_or_default())),
            request.clone(),
        ),
    };
    stream
        .write_all(
            format!("HTTP/1.1 {status} Fine\r\n{header}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes(),
        )
        .await
}
