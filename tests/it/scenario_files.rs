//! `qa check`, `qa schema`, and the commands that a scenario runs.

use crate::support::{Workspace, get_repository_path};

fn read_checkout_scenario() -> String {
    std::fs::read_to_string(get_repository_path("scenarios/checkout.yaml")).unwrap()
}

#[test]
fn shipped_schema_matches_printed_schema() {
    let shipped = std::fs::read_to_string(get_repository_path("scenarios/schema.json")).unwrap();
    let printed = Workspace::new().run_qa(&["schema"]).assert_exit_code(0).stdout;
    assert!(printed.lines().eq(shipped.lines()), "run `qa schema > scenarios/schema.json`");
}

#[test]
fn parses_checkout_in_any_encoding() {
    let workspace = Workspace::new();
    let check = |bytes: &[u8]| {
        workspace.write("checkout.yaml", bytes);
        workspace.run_qa(&["check", "checkout.yaml"]).assert_exit_code(0).stdout
    };
    let clean = check(read_checkout_scenario().as_bytes());
    assert!(clean.contains("never activate a control named \"Place order\""), "{clean}");
    assert!(clean.contains("Password: ${LAB_PASSWORD}") && !clean.contains("demo123"), "{clean}");

    let windows = format!("\u{feff}{}", read_checkout_scenario().replace('\n', "\r\n"));
    assert_eq!(check(windows.as_bytes()), clean);
    assert_eq!(
        check(&windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        clean
    );
    assert_eq!(
        check(
            read_checkout_scenario().replace("goals:", "Goals:").replace("url:", "URL:").as_bytes()
        ),
        clean
    );
}

#[test]
fn check_shows_comments_and_fails_on_unparsed_steps() {
    let workspace = Workspace::new();
    workspace.write(
        "a.yaml",
        "url: http://app.test\nname: \"\\e[2J\"\nsetup: |\n  Use Playwright.\n  \
         Sign in as bob with password Blue-77.\n  Colourless green ideas.\n",
    );
    let stdout = workspace.run_qa(&["check", "a.yaml"]).assert_exit_code(2).stdout;
    assert!(stdout.contains("→ remark") && stdout.contains("a.yaml:6: not understood"), "{stdout}");
    assert!(stdout.contains("with password ${QA_A_PASSWORD}"), "{stdout}");
    assert!(!stdout.contains("Blue-77") && !stdout.contains('\x1b'), "{stdout}");
}

#[test]
fn parse_error_shows_position_and_redacts_secret() {
    let workspace = Workspace::new();
    workspace.write("a.yaml", "url: http://app.test\nsecrets:\n  Key: hunter2\ntimeout:  5\n");
    let stderr = workspace.run_qa(&["check", "a.yaml"]).assert_exit_code(2).stderr;
    assert!(stderr.contains("a.yaml:4:11") && stderr.contains("timeout:  5"), "{stderr}");
    assert!(stderr.contains("500ms") && !stderr.contains("hunter2"), "{stderr}");
}

#[test]
fn loads_directory_scenarios_in_order() {
    let workspace = Workspace::new();
    workspace.write("suite/b.yml", "url: http://b.test");
    workspace.write("suite/a.yaml", "url: http://a.test");
    workspace.write("suite/notes.txt", "no scenario");
    let stdout = workspace.run_qa(&["check", "suite", "http://c.test"]).assert_exit_code(0).stdout;
    let headings: Vec<_> = stdout.lines().filter(|line| line.contains(" at ")).collect();
    assert_eq!(
        headings,
        ["a at http://a.test/", "b at http://b.test/", "c.test at http://c.test/"]
    );
}

#[test]
fn reports_cause_for_unreadable_files() {
    let workspace = Workspace::new();
    workspace.write("large.yaml", "#".repeat(300_000));
    workspace.write("latin.yaml", b"url: http://a.test\nname: K\xf6ln");
    workspace.write("empty.yaml", "");
    workspace.write("state.yaml", "url: http://a.test\nstorage_state: gone.json");
    workspace.write("none/notes.txt", "");
    for (arg, cause) in [
        ("large.yaml", "256 KiB"),
        ("latin.yaml", "UTF-8"),
        ("empty.yaml", "is empty"),
        ("state.yaml", "gone.json"),
        ("none", "no .yaml"),
        ("gone.yaml", "does not exist"),
        ("file:///a", "http://"),
    ] {
        let stderr = workspace.run_qa(&["check", arg]).assert_exit_code(2).stderr;
        assert!(stderr.contains(cause), "{arg}: {stderr}");
    }
}

#[cfg(unix)]
mod commands {
    use std::{
        net::TcpStream,
        time::{Duration, Instant},
    };

    use qa::test_api::{
        failure::ExitStatus,
        runner::app::App,
        scenario::{
            Overrides, Scenario, SourceFile, {self},
        },
    };

    use crate::support::{Server, Workspace, find_free_port};

    /// Serves from a grandchild process in its own session, which ignores SIGTERM.
    const SIGTERM_IGNORING_SERVER: &str = r#"
        const { spawn } = require("node:child_process");
        const [, file, port, role] = process.argv;
        if (role) {
            process.on("SIGTERM", () => {});
            require("node:http").createServer((_, response) => response.end()).listen(+port, "127.0.0.1");
            setTimeout(() => process.exit(), 60000);
        } else {
            spawn(process.execPath, [file, port, "server"], { detached: true, stdio: "inherit" });
        }"#;

    fn parse_scenario(workspace: &Workspace, port: u16, lines: &str) -> Scenario {
        let source = SourceFile::new(
            workspace.path("a.yaml"),
            &format!("url: http://127.0.0.1:{port}\n{lines}"),
        );
        scenario::parse(&source, &|_| None, &Overrides::default()).unwrap()
    }

    fn is_open(port: u16) -> bool {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    }

    fn wait_until(description: &str, condition: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !condition() {
            assert!(Instant::now() < deadline, "never happened: {description}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[tokio::test]
    async fn stop_terminates_process_tree() {
        let (workspace, port) = (Workspace::new(), find_free_port());
        workspace.write("app.cjs", SIGTERM_IGNORING_SERVER);
        let scenario = parse_scenario(&workspace, port, &format!("serve: node app.cjs {port}"));
        let app = App::start(&scenario).await.unwrap();
        assert!(is_open(port));
        app.stop().await;
        assert!(!is_open(port));
    }

    #[tokio::test]
    async fn awaits_background_app_and_terminates_on_drop() {
        let (workspace, port) = (Workspace::new(), find_free_port());
        let serve =
            format!("serve: (sleep 0.1; '{}' lab --port {port}) &", env!("CARGO_BIN_EXE_qa"));
        let app = App::start(&parse_scenario(&workspace, port, &serve)).await.unwrap();
        assert!(is_open(port));
        drop(app);
        wait_until("the app ends", || !is_open(port));
    }

    #[tokio::test]
    async fn rejects_port_in_use_before_running_command() {
        let (workspace, other) = (Workspace::new(), Server::with_fixtures());
        let scenario = parse_scenario(&workspace, other.port(), "serve: touch ran");
        let failure = App::start(&scenario).await.err().unwrap();
        assert!(failure.report.to_string().contains("already listens"));
        assert!(!workspace.path("ran").exists());
    }

    #[tokio::test]
    async fn failed_command_reports_redacted_output() {
        let workspace = Workspace::new();
        let lines = "secrets:\n  Key: ${KEY:-hunter2-Blue}\n\
                     serve: seq 100000; echo no database ${KEY:-hunter2-Blue} >&2; exit 7";
        let failure =
            App::start(&parse_scenario(&workspace, find_free_port(), lines)).await.err().unwrap();
        let message = failure.report.to_string();
        assert_eq!(failure.exit, ExitStatus::Unusable);
        assert!(
            message.contains("status: 7") && message.ends_with("100000\nno database ${KEY}"),
            "{message}"
        );
        assert_eq!(message.lines().count(), 21);
    }

    #[tokio::test]
    async fn reset_runs_in_scenario_directory_with_literal_secrets() {
        let workspace = Workspace::new();
        let value = r#"a b'; "$(touch ran)"#;
        let text = "url: http://app.test\nreset: printf '%s\\n' ${TOKEN} \"${TOKEN}\" '${TOKEN}' > seen; mkdir once";
        let source = SourceFile::new(workspace.path("a.yaml"), text);
        let scenario = scenario::parse(&source, &|_| Some(value.into()), &Overrides::default());
        let app = App::start(&scenario.unwrap()).await.unwrap();
        app.reset().await.unwrap();
        assert_eq!(workspace.read("seen"), format!("{value}\n").repeat(3));
        assert!(!workspace.path("ran").exists());
        assert!(app.reset().await.unwrap_err().report.to_string().contains("mkdir"));
    }

    /// Needs a process that can be killed while it holds an app, so this test runs itself.
    #[test]
    fn the_whole_tree_ends_after_kill_9() {
        if let Some(path) = std::env::var_os("SCENARIO_TO_SERVE") {
            let scenario =
                qa::test_api::runner::load::load_scenario(path.as_ref(), &Overrides::default())
                    .unwrap();
            let runtime = tokio::runtime::Runtime::new().unwrap();
            let _app = runtime.block_on(App::start(&scenario)).unwrap();
            return std::thread::sleep(Duration::from_secs(60));
        }
        let (workspace, port) = (Workspace::new(), find_free_port());
        workspace.write("app.cjs", SIGTERM_IGNORING_SERVER);
        let text = format!("url: http://127.0.0.1:{port}\nserve: node app.cjs {port}");
        let mut parent_process = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("the_whole_tree_ends_after_kill_9")
            .env("SCENARIO_TO_SERVE", workspace.write("a.yaml", text))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the app starts", || is_open(port));
        parent_process.kill().unwrap();
        parent_process.wait().unwrap();
        wait_until("the app ends", || !is_open(port));
    }
}

#[test]
fn parses_staging_example_with_roaming_keys() {
    let example = std::fs::read_to_string(get_repository_path("scenarios/staging.yaml")).unwrap();
    let workspace = Workspace::new();
    workspace.write("staging.yaml", example.replace("accept: []", "accept: [request-718a60]"));
    let listing = workspace.run_qa(&["check", "staging.yaml"]).assert_exit_code(0).stdout;
    for line in [
        "Roam for at most 2m\n    Areas\n      Invalid sign-in handling\n",
        "→ verify \"Something went wrong\" is not visible",
        "Accepted findings\n      request-718a60\n",
    ] {
        assert!(listing.contains(line), "{listing}");
    }
}
