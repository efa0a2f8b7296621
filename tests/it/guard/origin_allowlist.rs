//! Nothing reaches an origin outside the fence.

use std::{net::UdpSocket, sync::Arc};

use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::CryptoProvider},
};

use super::*;

in_both_browsers!(
    blocks_foreign_origin_on_all_channels_in_run_and_spec,
    open_fence_allows_all_channels,
);

/// A foreign origin over HTTP, another over HTTPS, and a UDP socket for WebRTC to call.
struct ForeignServers {
    plain: App,
    secure: App,
    secure_port: u16,
    udp: UdpSocket,
    _tls: tokio::runtime::Runtime,
}

impl ForeignServers {
    fn start() -> ForeignServers {
        let (plain, secure) = (App::start(), App::start());
        let tls = tokio::runtime::Runtime::new().unwrap();
        let listener = tls.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let secure_port = listener.local_addr().unwrap().port();
        tls.spawn(terminate_tls(listener, secure.server.port()));
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        udp.set_nonblocking(true).unwrap();
        ForeignServers { plain, secure, secure_port, udp, _tls: tls }
    }

    fn run_explore(&self, own: Option<&OwnBrowser>, app: &App, origins: Value) -> ExploreRun {
        let url = format!(
            "{}/guard/channels.html?to={}/hit&to=https://127.0.0.1:{}/hit&udp={}",
            app.url(),
            self.plain.url(),
            self.secure_port,
            self.udp.local_addr().unwrap().port()
        );
        let scenario = json!({
            "url": url, "origins": origins, "disposable": true, "ignore_https_errors": true,
            "goals": build_channel_goals("Fire"),
        });
        ExploreRun::from_scenario_in_browser(own, &scenario, &[])
    }

    /// Returns the number of TCP connections to each origin, and whether a datagram arrived.
    fn count_connections(&self) -> (usize, usize, bool) {
        let has_datagram = self.udp.recv(&mut [0; 1500]).is_ok();
        (self.plain.server.connection_count(), self.secure.server.connection_count(), has_datagram)
    }
}

/// Connects to `port` before the handshake, so that even a bare connection is counted there.
async fn terminate_tls(listener: TcpListener, port: u16) {
    let certified_key = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = certified_key.signing_key.serialize_der().try_into().unwrap();
    qa::test_api::tls::install_crypto_provider();
    let config =
        ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certified_key.cert.der().clone()], key).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    while let Ok((outer, _)) = listener.accept().await {
        let handshake = acceptor.accept(outer);
        tokio::spawn(async move {
            let mut inner = TcpStream::connect(("127.0.0.1", port)).await?;
            tokio::io::copy_bidirectional(&mut handshake.await?, &mut inner).await
        });
    }
}

fn blocks_foreign_origin_on_all_channels_in_run_and_spec(own: Option<&OwnBrowser>) {
    let (app, foreign) = (App::start(), ForeignServers::start());
    let run = foreign.run_explore(own, &app, json!([]));
    let assert_untouched = || match own {
        // The extension stops requests, but neither bare connections nor WebRTC.
        Some(_) => {
            let requests = [foreign.plain.server.requests(), foreign.secure.server.requests()];
            assert!(requests.iter().all(Vec::is_empty), "{requests:?}");
        }
        None => assert_eq!(foreign.count_connections(), (0, 0, false)),
    };
    assert_untouched();
    run.assert_outcome("channels", "passed", "");
    for control in parse_name_set(NAVIGATION_CONTROLS) {
        run.assert_outcome(&control, "blocked", qa::test_api::guard::FENCE_RULE);
    }
    let printed = format!("{}{}", run.output.stdout, run.output.stderr);
    let suggestion = printed.lines().find(|line| line.contains("origins: [")).expect(&printed);
    assert!(suggestion.contains(&foreign.plain.url()), "{suggestion}");
    assert_eq!(run.report["findings"], json!([]));

    run.replay_specs(&[]);
    assert_untouched();
}

fn open_fence_allows_all_channels(own: Option<&OwnBrowser>) {
    let (app, foreign) = (App::start(), ForeignServers::start());
    foreign.run_explore(own, &app, json!("any"));
    assert_all_reached(
        &parse_name_set(&format!("{CHANNELS} {NAVIGATION_CONTROLS}")),
        &foreign.plain.collect_received("/hit/"),
    );
    // `ignore_https_errors` is set on pages, which these workers do not belong to.
    assert_all_reached(
        &(&parse_name_set(CHANNELS) - &parse_name_set("shared-worker service-worker")),
        &foreign.secure.collect_received("/hit/"),
    );
}

#[test]
fn channels_that_no_scenario_can_permit_work_in_a_plain_browser() {
    let (app, foreign) = (App::start(), ForeignServers::start());
    let port = foreign.udp.local_addr().unwrap().port();
    let url = format!("{}/guard/channels.html?to=/hit&udp={port}", app.url());
    let workspace = Workspace::new();
    workspace.write("playwright.config.ts", "export default {};");
    workspace.write(
        "plain.spec.ts",
        format!(
            "import {{ test }} from '@playwright/test';
            test.use({{ launchOptions: {{ executablePath: process.env.QA_BROWSER }} }});
            test('fires', async ({{ page }}) => {{
              await page.goto('{url}');
              await page.getByRole('button', {{ name: 'Fire' }}).click();
              await page.getByText('All fired').waitFor();
              await page.getByText('Onward').click();
              await page.waitForTimeout(500);
            }});"
        ),
    );
    workspace.run_playwright(".", &[], &[]).assert_exit_code(0);
    assert!(foreign.count_connections().2, "no datagram came");
    assert_all_reached(
        &parse_name_set("speculation prerender unload-beacon unload-fetch"),
        &app.collect_received("/hit/"),
    );
}
