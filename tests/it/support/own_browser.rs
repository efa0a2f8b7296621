use std::{
    fs::File,
    process::{Child, Stdio},
};

use parking_lot::Mutex;
use qa::test_api::browser::extension::{ExtensionChannel, accept_connection};
use serde_json::{Value, json};

use super::{Chrome, ProcessOutput, Workspace, chrome::CdpClient, panic_missing_tool, wait_until};

const PAIRING_FILE: &str = ".qa-home/own-browser.json";

/// Simulates a user's Chromium with the extension loaded, and operates its pop-up.
pub struct OwnBrowser {
    pub chrome: Chrome,
    popup: Mutex<CdpClient>,
    pub popup_url: String,
    pub port: u16,
    /// Its `QA_HOME` wrote the extension.
    pub workspace: Workspace,
}

impl OwnBrowser {
    pub fn unpaired() -> Self {
        Self::with_extension(|_| {})
    }

    /// `alter` may modify the directory `extension` before it is loaded.
    pub fn with_extension(alter: impl FnOnce(&Workspace)) -> Self {
        let workspace = Workspace::new();
        workspace.run_qa(&["extension", "--out", "extension"]).assert_exit_code(0);
        let port = workspace.read_json(PAIRING_FILE)["port"].as_u64().unwrap() as u16;
        alter(&workspace);
        let executable = qa::test_api::browser::find_headed_executable()
            .unwrap_or_else(|error| panic_missing_tool(&format!("Full Chromium ({error:#})")));
        // Simulates a user whose browser trusts their company's certificates.
        let flags =
            ["--enable-unsafe-extension-debugging", "--ignore-certificate-errors", "about:blank"];
        let chrome = Chrome::start(&executable, &workspace, &flags);
        let params = json!({ "path": workspace.path("extension") });
        let id = chrome.connect_browser().call("Extensions.loadUnpacked", params)["id"].take();
        let popup_url = format!("chrome-extension://{}/popup.html", id.as_str().unwrap());
        let popup = Mutex::new(chrome.open_tab(&popup_url));
        let own = OwnBrowser { chrome, popup, popup_url, port, workspace };
        own.wait_for_popup_text("Not paired");
        own
    }

    pub fn paired() -> Self {
        let own = Self::unpaired();
        let qa = QaProcess::start(&own.workspace, &["extension", "--pair"]);
        own.click_button("Allow");
        qa.wait_for_exit().assert_exit_code(0);
        own
    }

    /// Lets a qa in another workspace use this pairing.
    pub fn share_pairing(&self, other: &Workspace) {
        other.write(PAIRING_FILE, self.workspace.read(PAIRING_FILE));
    }

    /// Accepts the extension's connection as a paired qa, and returns the channel.
    pub async fn accept_channel(&self) -> ExtensionChannel {
        accept_connection(&self.workspace.path(".qa-home"), &|_| {}).await.unwrap()
    }

    pub fn evaluate_in_popup(&self, expression: &str) -> Value {
        self.popup.lock().evaluate(expression)
    }

    /// Waits until the pop-up contains `expected`, and returns its whole text.
    #[track_caller]
    pub fn wait_for_popup_text(&self, expected: &str) -> String {
        let mut text = String::new();
        wait_until(&format!("the pop-up to say {expected}"), || {
            text = self.evaluate_in_popup("document.body.innerText").as_str().unwrap().into();
            text.contains(expected)
        });
        text
    }

    /// Waits until the pop-up has this button, and clicks it.
    #[track_caller]
    pub fn click_button(&self, label: &str) {
        let script = format!(
            "[...document.querySelectorAll('button')]
              .filter((it) => it.textContent === '{label}' && it.checkVisibility())
              .map((it) => it.click()).length"
        );
        wait_until(&format!("the button {label}"), || self.evaluate_in_popup(&script) == 1);
    }

    #[track_caller]
    pub fn wait_for_badge(&self, text: &str) {
        let badge = || self.evaluate_in_popup("chrome.action.getBadgeText({})");
        wait_until(&format!("the badge {text:?}"), || badge() == text);
    }
}

/// A background `qa` process, which is killed if the test ends first.
pub struct QaProcess {
    pub child: Child,
    logs: [tempfile::NamedTempFile; 2],
}

impl QaProcess {
    pub fn start(workspace: &Workspace, args: &[&str]) -> Self {
        let logs = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let [stdout, stderr]: [File; 2] = logs.each_ref().map(|log| log.reopen().unwrap());
        let mut command = workspace.build_qa_command(args);
        let child = command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn().unwrap();
        QaProcess { child, logs }
    }

    fn read_output(&self) -> [String; 2] {
        self.logs.each_ref().map(|log| std::fs::read_to_string(log).unwrap())
    }

    /// Waits until the process has printed `expected`, and returns the text after it.
    #[track_caller]
    pub fn wait_for_output(&self, expected: &str) -> String {
        wait_until(&format!("qa to say {expected}"), || {
            self.read_output().concat().contains(expected)
        });
        self.read_output().concat().split_once(expected).unwrap().1.into()
    }

    /// Closes the process's stdin, and waits for it to exit.
    #[track_caller]
    pub fn wait_for_exit(mut self) -> ProcessOutput {
        drop(self.child.stdin.take());
        wait_until("qa to end", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.read_output();
        ProcessOutput { code: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for QaProcess {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
        if std::thread::panicking() {
            eprintln!("qa printed:\n{}", self.read_output().concat());
        }
    }
}
