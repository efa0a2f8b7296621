//! Tests the blocking proxy and launch flags with Chromium and loopback servers that log requests.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::{create_scenario, parse_url};
use crate::{
    guard::{BlockingProxy, build_launch_flags},
    scenario::{Origins, Scenario},
};

/// Sends the same response to every request. Acts as an app or as an upstream proxy.
struct Server {
    port: u16,
    received: Arc<Mutex<Vec<String>>>,
}

impl Server {
    async fn start(status: u16, body: &str) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server =
            Server { port: listener.local_addr().unwrap().port(), received: Arc::default() };
        let head = format!("HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n");
        let response = format!("{head}Content-Length: {}\r\n\r\n{body}", body.len());
        let received = server.received.clone();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let (received, response) = (received.clone(), response.clone());
                tokio::spawn(async move {
                    let mut buffer = [0; 4096];
                    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
                        let chunk = String::from_utf8_lossy(&buffer[..length]).into_owned();
                        let reply = match &chunk {
                            request if request.starts_with("CONNECT") => {
                                format!("HTTP/1.1 {status} X\r\n\r\n")
                            }
                            request if request.contains(" HTTP/1.1\r\n") => response.clone(),
                            _ => String::new(),
                        };
                        received.lock().push(chunk);
                        // Closes on a TLS handshake record, since the client would otherwise wait
                        // until its timeout.
                        if buffer[0] == 0x16 {
                            break;
                        }
                        stream.write_all(reply.as_bytes()).await.ok();
                    }
                });
            }
        });
        server
    }

    fn get_received(&self) -> String {
        self.received.lock().concat()
    }
}

/// Builds a page that keeps loading until it has requested each of `urls`, and shows the results.
fn build_request_page(urls: &[String]) -> String {
    format!(
        "<body><script>for (const address of {urls:?}) {{
            const show = (result) => document.body.append(`[${{result}} ${{address}}]`);
            if (address.startsWith('ws')) {{
                const spin = setInterval(() => fetch('/wait'), 5);
                new WebSocket(address).onclose = () => clearInterval(spin);
            }} else fetch(address, {{ mode: 'no-cors' }}).then(() => show('answered'), () => show('failed'));
        }}</script>"
    )
}

async fn dump_dom(scenario: &Scenario, proxy_flags: &[String]) -> String {
    let names = ["chromium-headless-shell", "chromium", "google-chrome"];
    let browser = std::env::var_os("QA_BROWSER").map(Into::into);
    let browser = browser.or_else(|| names.iter().find_map(|name| which::which(name).ok()));
    let profile = tempfile::tempdir().unwrap();
    let default_proxy = BlockingProxy::deny_all().await.unwrap();
    let output = tokio::process::Command::new(browser.expect("Chromium is installed"))
        .args(["--headless", "--no-sandbox", "--dump-dom", "--virtual-time-budget=5000"])
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .args(build_launch_flags(std::slice::from_ref(scenario), &default_proxy))
        .args(proxy_flags)
        .arg(scenario.url.as_str())
        .kill_on_drop(true)
        .output();
    let output = tokio::time::timeout(Duration::from_secs(60), output).await.unwrap().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Loads `scenario`. The later flags take precedence and simulate a context's proxy settings.
async fn visit_scenario(scenario: &Scenario) -> (String, Vec<String>) {
    let blocking_proxy = BlockingProxy::open(scenario).await.unwrap();
    let flags = [
        format!("--proxy-server={}", blocking_proxy.get_server_url()),
        format!("--proxy-bypass-list={}", blocking_proxy.format_bypass_list()),
    ];
    (dump_dom(scenario, &flags).await, blocking_proxy.take_denied_origins())
}

async fn start_requesting_app(urls: &[String]) -> (Server, Scenario) {
    let app = Server::start(200, &build_request_page(urls)).await;
    let scenario = Scenario::new(parse_url(&format!("http://127.0.0.1:{}", app.port)));
    (app, scenario)
}

#[tokio::test]
async fn chromium_reaches_only_allowed_origins() {
    let (listed, foreign) = (Server::start(200, "").await, Server::start(200, "").await);
    let (listed_port, foreign_port) = (listed.port, foreign.port);
    let allowed = format!("http://cdn.localhost:{listed_port}");
    let denied = [
        format!("http://127.0.0.1:{foreign_port}"),
        format!("http://127.0.0.1:{listed_port}"),
        format!("http://cdn.localhost:{foreign_port}"),
        format!("https://cdn.localhost:{listed_port}"),
    ];
    let sockets = [
        format!("ws://cdn.localhost:{listed_port}/live"),
        format!("ws://localhost:{foreign_port}"),
    ];
    let (_app, mut scenario) =
        start_requesting_app(&[&denied[..], &sockets, std::slice::from_ref(&allowed)].concat())
            .await;
    scenario.origins = Origins::Listed(vec![parse_url(&allowed)]);

    let (page, recorded) = visit_scenario(&scenario).await;
    assert!(page.contains(&format!("[answered {allowed}]")), "{page}");
    assert!(listed.get_received().contains("GET /live"));
    for origin in &denied {
        assert!(page.contains(&format!("[failed {origin}]")), "{page}");
        assert_eq!(
            recorded.iter().filter(|recorded_origin| *recorded_origin == origin).count(),
            1,
            "{recorded:?}"
        );
    }
    assert!(recorded.contains(&format!("http://localhost:{foreign_port}")), "{recorded:?}");
    assert_eq!(foreign.get_received(), "");

    scenario.origins = Origins::Any;
    let (page, recorded) = visit_scenario(&scenario).await;
    assert!(page.contains(&format!("[answered {}]", denied[0])), "{page}");
    assert!(foreign.get_received().contains("Upgrade: websocket"));
    assert_eq!(recorded, [""; 0]);
}

#[tokio::test]
async fn resolves_only_allowed_hosts_without_proxy() {
    let other = Server::start(200, "").await;
    let [listed, unlisted] =
        ["a", "b"].map(|subdomain| format!("http://{subdomain}.localhost:{}", other.port));
    let (_app, mut scenario) = start_requesting_app(&[listed.clone(), unlisted.clone()]).await;
    scenario.origins = Origins::Listed(vec![parse_url(&listed)]);
    let page = dump_dom(&scenario, &["--proxy-bypass-list=*".into()]).await;
    assert!(page.contains(&format!("[answered {listed}]")), "{page}");
    assert!(page.contains(&format!("[failed {unlisted}]")), "{page}");
}

#[tokio::test]
async fn blocks_default_context_traffic() {
    let (app, scenario) = start_requesting_app(&[]).await;
    dump_dom(&scenario, &[]).await;
    assert_eq!(app.get_received(), "");
}

fn create_proxied_scenario(proxy: &Server, app_url: &str) -> Scenario {
    let mut scenario = Scenario::new(parse_url(app_url));
    scenario.access.proxy = Some(parse_url(&format!("http://ann:p%40ss@127.0.0.1:{}", proxy.port)));
    scenario
}

#[tokio::test]
async fn forwards_only_allowed_traffic_upstream() {
    let tried = [
        "http://app.test/next",
        "http://other.test/",
        "https://app.test:80/",
        "ws://app.test/live",
    ];
    let proxy = Server::start(200, &build_request_page(&tried.map(Into::into))).await;
    let (page, denied) = visit_scenario(&create_proxied_scenario(&proxy, "http://app.test")).await;
    assert!(page.contains("[answered http://app.test/next]"), "{page}");
    assert!(page.contains("[failed http://other.test/]"), "{page}");
    assert!(denied.contains(&"https://app.test:80".into()), "{denied:?}");
    let received = proxy.get_received();
    let credentials = "Proxy-Authorization: Basic YW5uOnBAc3M=\r\n";
    assert!(
        received.contains(&format!("GET http://app.test/ HTTP/1.1\r\n{credentials}")),
        "{received}"
    );
    assert!(
        received.contains(&format!("app.test:80\r\n{credentials}"))
            && received.contains("GET /live")
    );
    assert!(!received.contains("other.test") && !received.contains('\x16'), "{received}");
}

async fn connect_to_proxy(blocking_proxy: &BlockingProxy) -> std::io::Result<TcpStream> {
    TcpStream::connect(blocking_proxy.get_server_url().trim_start_matches("http://")).await
}

async fn send_request(blocking_proxy: &BlockingProxy, request: &str) -> String {
    let mut stream = connect_to_proxy(blocking_proxy).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.ok();
    response
}

#[tokio::test]
async fn does_not_forward_pipelined_request() {
    let proxy = Server::start(200, "").await;
    let blocking_proxy =
        BlockingProxy::open(&create_proxied_scenario(&proxy, "http://app.test")).await.unwrap();
    let first = "POST http://app.test/ HTTP/1.1\r\nContent-Length: 3\r\n\r\na=1";
    send_request(&blocking_proxy, &format!("{first}GET http://other.test/ HTTP/1.1\r\n\r\n")).await;
    while !proxy.get_received().contains("a=1") {
        tokio::task::yield_now().await;
    }
    assert!(
        proxy.get_received().ends_with("Connection: close\r\n\r\na=1"),
        "{}",
        proxy.get_received()
    );
}

#[tokio::test]
async fn reports_upstream_rejection_as_proxy_failure() {
    let proxy = Server::start(407, "Who are you?").await;
    let blocking_proxy =
        BlockingProxy::open(&create_proxied_scenario(&proxy, "http://app.test")).await.unwrap();
    assert_eq!(send_request(&blocking_proxy, "GET http://app.test/ HTTP/1.1\r\n\r\n").await, "");
    let failure = blocking_proxy.take_proxy_failure().unwrap();
    assert!(failure.contains("407") && !failure.contains("ann"), "{failure}");
    assert_eq!(blocking_proxy.take_denied_origins(), [""; 0]);

    let mut socks = create_scenario();
    socks.access.proxy = Some(parse_url("socks5://127.0.0.1:1"));
    assert!(BlockingProxy::open(&socks).await.err().unwrap().to_string().contains("http://"));
}

#[tokio::test]
async fn closes_connections_on_drop() {
    let blocking_proxy = BlockingProxy::deny_all().await.unwrap();
    let mut waiting = connect_to_proxy(&blocking_proxy).await.unwrap();
    assert_eq!(send_request(&blocking_proxy, "nonsense\r\n\r\n").await, "");
    drop(blocking_proxy);
    assert!(waiting.read_u8().await.is_err());
}

#[tokio::test]
async fn brackets_ipv6_literal_only_in_bypass_list() {
    let scenario = Scenario::new(parse_url("http://[::1]:3000"));
    let blocking_proxy = BlockingProxy::open(&scenario).await.unwrap();
    assert_eq!(
        blocking_proxy.format_bypass_list(),
        "<-loopback>;http://[::1]:3000;ws://[::1]:3000"
    );
    let rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE ::1";
    assert!(build_launch_flags(&[scenario], &blocking_proxy).contains(&rules.to_owned()));
}
