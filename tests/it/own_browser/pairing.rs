//! The extension and its paired qa authenticate each other, and reject any other peer.

use std::{net::TcpStream, os::unix::fs::PermissionsExt};

use axum::{
    Router,
    extract::{WebSocketUpgrade, ws},
    routing::any,
};
use tokio_tungstenite::tungstenite::{
    Message,
    client::IntoClientRequest,
    {self},
};

use super::*;
use crate::support::find_free_port;

const PAIR: [&str; 2] = ["extension", "--pair"];
const PAIRING_FILE: &str = ".qa-home/own-browser.json";

#[test]
fn either_side_can_deny_or_revoke_pairing() {
    let own = OwnBrowser::unpaired();
    let answer = |button| {
        let qa = QaProcess::start(&own.workspace, &PAIR);
        own.wait_for_popup_text(&qa.wait_for_output("Pairing code: ")[..7]);
        own.click_button(button);
        qa.wait_for_exit()
    };
    assert!(answer("Deny").assert_exit_code(3).stderr.contains("denied"));
    answer("Allow").assert_exit_code(0);
    assert!(!own.workspace.run_qa(&PAIR).assert_exit_code(0).stderr.contains("Pairing code"));

    own.workspace.run_qa(&["extension", "--revoke"]).assert_exit_code(0);
    answer("Allow").assert_exit_code(0);

    let app = start_staging_app();
    let scenario =
        json!({ "url": format!("{}/guard/done.html", app.url()), "goals": ["Go to /never"] });
    let qa = start_explore(&own.workspace, "out", &scenario);
    wait_until("the step", || has_received_request(&app, "/never"));
    own.click_button("Revoke");
    assert!(qa.wait_for_exit().stderr.contains("revoked"));
    answer("Deny").assert_exit_code(3);
}

#[test]
fn extension_rejects_peer_without_key() {
    let own = OwnBrowser::paired();
    for is_paired in [true, false] {
        let (sender, receiver) = std::sync::mpsc::channel();
        let mock_peer = async move |upgrade: WebSocketUpgrade| {
            upgrade.on_upgrade(async move |mut socket| {
                socket.recv().await;
                let greeting = json!({ "nonce": "n", "isPaired": is_paired }).to_string();
                socket.send(ws::Message::text(greeting)).await.unwrap();
                for message in [
                    json!({ "protocol": 1, "command": "qa explore" }),
                    json!({ "id": 1, "method": "Target.createBrowserContext", "params": { "origins": null } }),
                ] {
                    socket.send(ws::Message::binary(message.to_string())).await.ok();
                }
                let mut replies = 0;
                while let Some(Ok(ws::Message::Binary(_))) = socket.recv().await {
                    replies += 1;
                }
                sender.send(replies).ok();
            })
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind(("127.0.0.1", own.port)));
        runtime.spawn(
            axum::serve(listener.unwrap(), Router::new().fallback(any(mock_peer))).into_future(),
        );
        // The only message is its encrypted version number.
        assert!(receiver.recv_timeout(std::time::Duration::from_secs(60)).unwrap() <= 1);
        own.wait_for_popup_text("Ready");
    }
    own.workspace.run_qa(&PAIR).assert_exit_code(0);
}

#[test]
fn rejects_extension_impersonation() {
    let (own, site) = (OwnBrowser::paired(), Server::with_fixtures());
    // The real extension polls another port, so this qa keeps waiting.
    let (workspace, port) = (Workspace::new(), find_free_port());
    let mut installation = own.workspace.read_json(PAIRING_FILE);
    installation["port"] = json!(port);
    workspace.write(PAIRING_FILE, installation.to_string());
    let mut qa = QaProcess::start(&workspace, &PAIR);
    wait_until("qa to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let mut page = own.chrome.open_tab(&format!("{}/guard/done.html", site.url()));
    let tries = format!(
        "Promise.all([
          new Promise((resolve) => Object.assign(new WebSocket('ws://127.0.0.1:{port}/'),
            {{ onopen: () => resolve('open'), onerror: () => resolve('refused') }})),
          fetch('{}').then(() => 'read', () => 'refused'),
          typeof chrome.runtime,
        ])",
        own.popup_url.replace("popup.html", "settings.js")
    );
    assert_eq!(page.evaluate(&tries), json!(["refused", "refused", "undefined"]));

    for pairing in [&installation["pairing"]["id"], &Value::Null] {
        let mut request = format!("ws://127.0.0.1:{port}/").into_client_request().unwrap();
        let origin = own.popup_url.trim_end_matches("/popup.html");
        request.headers_mut().insert("origin", origin.parse().unwrap());
        let (mut socket, _) = tungstenite::connect(request).unwrap();
        socket
            .send(Message::text(json!({ "nonce": "n", "pairing": pairing }).to_string()))
            .unwrap();
        assert!(socket.read().unwrap().is_text());
        socket.send(Message::binary(json!({ "protocol": 1 }).to_string())).unwrap();
        assert!(socket.read().is_err(), "qa answered");
    }
    assert!(qa.child.try_wait().unwrap().is_none(), "a stranger ended qa's wait");
}

#[test]
fn version_mismatch_reports_side_to_update() {
    for (protocol, in_terminal, in_popup) in [
        ("0 * ", "the extension is older than this qa", "This extension is older than qa"),
        ("1 + ", "Update qa", "Update qa"),
    ] {
        let own = OwnBrowser::with_extension(|workspace| {
            let settings = workspace.read("extension/settings.js");
            let altered = settings.replace("PROTOCOL = ", &format!("PROTOCOL = {protocol}"));
            workspace.write("extension/settings.js", altered);
        });
        let output = own.workspace.run_qa(&PAIR).assert_exit_code(3);
        assert!(output.stderr.contains(in_terminal), "{output:?}");
        own.wait_for_popup_text(in_popup);
    }
}

#[test]
fn writes_extension_privately_without_overwriting_other_files() {
    let workspace = Workspace::new();
    let app = Server::with_fixtures();
    let output = workspace
        .run_qa(&["explore", &app.url(), "--own-browser", "--offline"])
        .assert_exit_code(3);
    assert!(format!("{output:?}").contains("qa extension --out"), "{output:?}");

    workspace.write("mine/manifest.json", "{}");
    workspace.run_qa(&["extension", "--out", "mine"]).assert_exit_code(2);
    assert_eq!(workspace.read("mine/manifest.json"), "{}");

    let [first, second] = [(); 2].map(|()| {
        workspace.run_qa(&["extension", "--out", "extension"]).assert_exit_code(0);
        workspace.read("extension/settings.js")
    });
    assert_eq!(first, second);
    for file in ["extension/settings.js", PAIRING_FILE] {
        assert_eq!(workspace.path(file).metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    workspace.write(PAIRING_FILE, "{ \"secret\": \"hunter2");
    let output = workspace.run_qa(&PAIR).assert_exit_code(3);
    assert!(output.stderr.contains("damaged") && !output.stderr.contains("hunter2"), "{output:?}");
}
