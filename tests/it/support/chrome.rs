use std::{
    net::TcpStream,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{
    Message, WebSocket,
    stream::MaybeTlsStream,
    {self},
};

use super::{Workspace, create_http_client, wait_until};

/// A browser that qa did not launch. The test controls it through its debugging port.
pub struct Chrome {
    child: Child,
    pub endpoint: String,
}

/// A CDP connection to one tab, or to the browser itself.
pub struct CdpClient(WebSocket<MaybeTlsStream<TcpStream>>);

impl Chrome {
    pub fn start(executable: &Path, workspace: &Workspace, arguments: &[&str]) -> Self {
        let mut command = Command::new(executable);
        command.args(["--headless", "--disable-gpu", "--remote-debugging-port=0"]);
        command.args(["--disable-background-networking", "--disable-component-update"]);
        // Rendering the address bar's menus would take longer than the test.
        command.arg("--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup");
        command.args(["--no-first-run", "--disable-sync"]);
        command.args(["--password-store=basic", "--use-mock-keychain", "--no-proxy-server"]);
        command.arg(
            "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        );
        command.arg(format!("--user-data-dir={}", workspace.path("profile").display()));
        command.args(geteuid().is_root().then_some("--no-sandbox")).args(arguments);
        let child = command.stderr(Stdio::null()).process_group(0).spawn().unwrap();
        let mut chrome = Chrome { child, endpoint: String::new() };
        wait_until("the debugging port", || {
            let written = std::fs::read_to_string(workspace.path("profile/DevToolsActivePort"));
            let port = written.unwrap_or_default().split_once('\n').map(|parts| parts.0.to_owned());
            port.map(|port| chrome.endpoint = format!("http://127.0.0.1:{port}")).is_some()
        });
        chrome
    }

    fn fetch_json(&self, path: &str) -> Value {
        create_http_client()
            .put(format!("{}/json/{path}", self.endpoint))
            .send()
            .unwrap()
            .json()
            .unwrap()
    }

    /// Returns the id and URL of each tab, sorted.
    pub fn list_tabs(&self) -> Vec<[String; 2]> {
        let list = self.fetch_json("list");
        let pages = list.as_array().unwrap().iter().filter(|target| target["type"] == "page");
        let mut tabs = Vec::from_iter(
            pages.map(|target| ["id", "url"].map(|key| target[key].as_str().unwrap().to_owned())),
        );
        tabs.sort();
        tabs
    }

    pub fn connect_browser(&self) -> CdpClient {
        CdpClient::connect(&self.fetch_json("version"))
    }

    /// Returns once the page has loaded.
    pub fn open_tab(&self, url: &str) -> CdpClient {
        let mut tab = CdpClient::connect(&self.fetch_json("new"));
        tab.call("Page.navigate", json!({ "url": url }));
        wait_until(url, || tab.evaluate("document.readyState") == "complete");
        tab
    }
}

impl Drop for Chrome {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        self.child.wait().ok();
    }
}

impl CdpClient {
    fn connect(target: &Value) -> Self {
        CdpClient(tungstenite::connect(target["webSocketDebuggerUrl"].as_str().unwrap()).unwrap().0)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let command = json!({ "id": 1, "method": method, "params": params });
        self.0.send(Message::text(command.to_string())).unwrap();
        loop {
            let mut reply: Value =
                serde_json::from_slice(&self.0.read().unwrap().into_data()).unwrap();
            if reply["id"] == 1 {
                assert!(reply["error"].is_null(), "{command}: {reply}");
                return reply["result"].take();
            }
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({
            "expression": expression, "awaitPromise": true, "returnByValue": true, "userGesture": true,
        });
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }
}
