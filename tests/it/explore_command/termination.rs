//! Limits, signals and broken browsers: each ends a run with the right status and a report.

use std::{fs, process::Child, sync::Arc};

use axum::{
    Router,
    response::{Html, Redirect},
    routing::get,
};
use rustix::process::{Pid, Signal, kill_process, test_kill_process_group};

use crate::support::{Server, Workspace, find_browser, find_free_port, wait_until};

/// Starts an app whose `/never` never responds, and whose `/pair` needs two concurrent requests.
fn start_app() -> Server {
    let pair = Arc::new(tokio::sync::Barrier::new(2));
    let wait_for_pair = move || async move {
        pair.wait().await;
        Html("<h1>Met</h1>")
    };
    let router = Router::new().route("/", get(Html("<h1>Home</h1>")));
    Server::start(
        router.route("/never", get(std::future::pending::<()>)).route("/pair", get(wait_for_pair)),
    )
}

fn create_workspace(url: &str, goals: &[&str]) -> Workspace {
    let workspace = Workspace::new();
    write_goals(&workspace, url, goals);
    workspace
}

fn write_goals(workspace: &Workspace, url: &str, goals: &[&str]) {
    let goals = goals
        .iter()
        .enumerate()
        .map(|(index, step)| format!("  - {{name: G{index}, do: {step}}}\n"));
    workspace.write("app.yaml", format!("url: {url}\ngoals:\n{}", goals.collect::<String>()));
}

/// Asserts that the specs of goals G0 to G2 exist, also after `qa generate`.
fn assert_all_specs_exist(workspace: &Workspace) {
    let count_specs = || fs::read_dir(workspace.path("qa-out/tests/app")).unwrap().count();
    assert_eq!(count_specs(), 3);
    workspace.run_qa(&["generate", "qa-out"]).assert_exit_code(0);
    assert_eq!(count_specs(), 3);
}

fn read_statuses(workspace: &Workspace) -> Vec<String> {
    let run = workspace.read_json("qa-out/run.json");
    run["goals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|goal| goal["status"].as_str().unwrap().into())
        .collect()
}

/// Ignores zombies, which are never reaped in a container with no init process.
fn has_ended(group: Pid) -> bool {
    let Ok(processes) = fs::read_dir("/proc") else {
        return test_kill_process_group(group).is_err();
    };
    let group = group.as_raw_nonzero().to_string();
    !processes.flatten().flat_map(|entry| fs::read_to_string(entry.path().join("stat"))).any(
        |stat| {
            let fields: Vec<_> = stat.rsplit(") ").next().unwrap().split(' ').collect();
            matches!(fields[..], [state, _, its_group, ..] if state != "Z" && its_group == group)
        },
    )
}

/// A run whose second goal of three is waiting for the app, after a run in which all three passed.
struct BlockedRun {
    workspace: Workspace,
    qa: Child,
    browser: Pid,
    temp: tempfile::TempDir,
    app: Server,
}

impl BlockedRun {
    fn start() -> Self {
        let app = start_app();
        let workspace = create_workspace(&app.url(), &["Reload"; 3]);
        workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
        write_goals(&workspace, &app.url(), &["Reload", "Open /never", "Reload"]);
        let script = format!("echo $$ > pid\nexec '{}' \"$@\"", find_browser().display());
        let temp = tempfile::tempdir().unwrap();
        let mut command = workspace.build_qa_command(&["explore", "app.yaml"]);
        command
            .env("QA_BROWSER", workspace.write_script("browser", &script))
            .env("TMPDIR", temp.path());
        let qa = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        wait_until("the second goal", || {
            app.requests().iter().any(|request| request.path == "/never")
        });
        let browser = Pid::from_raw(workspace.read("pid").trim().parse().unwrap()).unwrap();
        BlockedRun { workspace, qa, browser, temp, app }
    }

    fn assert_cleaned_up(&self) {
        wait_until("the profile to go", || fs::read_dir(&self.temp).unwrap().next().is_none());
        wait_until("the browser to go", || has_ended(self.browser));
    }
}

#[test]
fn ctrl_c_still_writes_the_report() {
    let mut run = BlockedRun::start();
    kill_process(Pid::from_child(&run.qa), Signal::INT).unwrap();
    assert_eq!(run.qa.wait().unwrap().code(), Some(3));
    assert_eq!(read_statuses(&run.workspace), ["passed", "error"]);
    assert_eq!(run.workspace.read_json("qa-out/run.json")["interrupted"], true);
    assert!(run.workspace.read("qa-out/report.html").contains("interrupted"));
    assert_all_specs_exist(&run.workspace);
    run.assert_cleaned_up();
}

#[test]
fn kill_9_leaves_no_process_and_no_profile() {
    let mut run = BlockedRun::start();
    assert_ne!(fs::read_dir(&run.temp).unwrap().count(), 0);
    assert!(!has_ended(run.browser));
    run.qa.kill().unwrap();
    run.qa.wait().unwrap();
    run.assert_cleaned_up();
}

#[test]
fn killed_run_invalidates_previous_results_and_keeps_specs_and_baseline() {
    let mut run = BlockedRun::start();
    run.qa.kill().unwrap();
    run.qa.wait().unwrap();
    let workspace = &run.workspace;
    assert!(
        workspace.run_qa(&["report", "qa-out"]).assert_exit_code(1).stdout.contains("interrupted")
    );
    assert_eq!(read_statuses(workspace), [""; 0]);
    assert!(workspace.read("qa-out/junit.xml").contains(r#"type="interrupted""#));
    assert_all_specs_exist(workspace);

    write_goals(workspace, &run.app.url(), &["Reload"; 3]);
    workspace.run_qa(&["explore", "app.yaml", "--baseline", "qa-out"]).assert_exit_code(0);
    let result = workspace.read_json("qa-out/run.json");
    assert_eq!(result["scenarios"][0]["coverage"]["baseline"]["compared"], 3);
    assert!(result["retained"].is_null());
}

#[test]
fn unreachable_app_keeps_previous_specs() {
    let app = start_app();
    let workspace = create_workspace(&app.url(), &["Reload"; 3]);
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
    write_goals(&workspace, &format!("http://127.0.0.1:{}", find_free_port()), &["Reload"; 3]);
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(3);
    assert_eq!(read_statuses(&workspace), ["error"; 3]);
    assert_all_specs_exist(&workspace);
}

#[test]
fn browser_crash_fails_only_one_goal() {
    let mut run = BlockedRun::start();
    rustix::process::kill_process_group(run.browser, Signal::KILL).unwrap();
    assert_eq!(run.qa.wait().unwrap().code(), Some(3));
    assert_eq!(read_statuses(&run.workspace), ["passed", "error", "passed"]);
    assert!(run.workspace.read("qa-out/junit.xml").contains("the browser has closed"));
    run.assert_cleaned_up();
}

#[test]
fn reports_cause_for_missing_or_broken_browser_or_app() {
    let workspace =
        create_workspace(&format!("http://127.0.0.1:{}", find_free_port()), &["Reload"]);
    let broken = workspace.write_script("broken", "echo libnss3.so is missing >&2; exit 127");
    for (executable, cause) in [
        (workspace.path("absent"), "QA_BROWSER names"),
        (broken, "libnss3.so is missing"),
        (find_browser(), "CONNECTION_REFUSED"),
    ] {
        let env = [("QA_BROWSER", executable.to_str().unwrap())];
        let output = workspace.run_qa_with_env(&["explore", "app.yaml"], &env).assert_exit_code(3);
        assert!(output.stdout.contains(cause), "{}", output.stdout);
        assert!(workspace.read("qa-out/junit.xml").contains("<error"));
    }
}

#[test]
fn usage_error_exits_with_2_and_writes_nothing() {
    let workspace = create_workspace("http://127.0.0.1:1", &["Reload"]);
    for args in [&["absent.yaml"][..], &["app.yaml", "--jobs=0"], &["app.yaml", "--budget=soon"]] {
        workspace.run_qa(&[&["explore"], args].concat()).assert_exit_code(2);
    }
    assert!(!workspace.path("qa-out").exists());
}

#[test]
fn the_budget_and_the_step_limit_each_end_a_goal() {
    let app = start_app();
    let workspace = create_workspace(&app.url(), &["Open /never"]);
    let output = workspace.run_qa(&["explore", "app.yaml", "--budget", "1s"]).assert_exit_code(1);
    assert!(output.stdout.contains("within the budget of 1s"), "{}", output.stdout);

    let workspace = create_workspace(&app.url(), &["[Reload, Reload, Reload]", "Reload"]);
    let output = workspace.run_qa(&["explore", "app.yaml", "--max-steps", "2"]).assert_exit_code(1);
    assert!(output.stdout.contains("the limit of 2 actions"), "{}", output.stdout);
    assert_eq!(read_statuses(&workspace), ["failed", "passed"]);
}

#[test]
fn unresponsive_page_fails_only_one_goal() {
    let button = |script| get(Html(format!("<button onclick=\"{script}\">Go</button>")));
    let app = Server::start(
        Router::new()
            .route("/", get(Html("<h1>Home</h1>")))
            .route("/circle", get(Redirect::to("/circle")))
            .route("/bounce", get(Html("<script>location = '?' + Math.random()</script>")))
            .route("/windows", button("setInterval(() => open('/'), 1)"))
            .route("/alerts", button("for (let i = 0; i < 300; i++) alert(i)")),
    );
    let goals = [
        "Open /circle",
        "Open /bounce",
        "[Open /windows, Click Go]",
        "[Open /alerts, Click Go]",
        "Reload",
    ];
    let workspace = create_workspace(&app.url(), &goals);
    let output = workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(3);
    assert_eq!(read_statuses(&workspace), ["error", "error", "passed", "passed", "passed"]);
    for cause in ["TOO_MANY_REDIRECTS", "the page redirects without end"] {
        assert!(output.stdout.contains(cause), "{}", output.stdout);
    }
}

#[test]
fn reports_full_disk_and_preserves_previous_files() {
    let app = start_app();
    let workspace = create_workspace(&app.url(), &["Reload"]);
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
    workspace.run_qa(&["report", "qa-out", "--out", "all"]).assert_exit_code(0);
    let earlier = ["all/run.json", "all/report.html"].map(|path| workspace.read(path));
    let report = format!("'{}' report qa-out qa-out --out all", env!("CARGO_BIN_EXE_qa"));
    let script =
        workspace.write_script("full", &format!("trap '' XFSZ; ulimit -f 0; exec {report}"));
    let output = std::process::Command::new("sh")
        .arg(script)
        .current_dir(workspace.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"), "{output:?}");
    assert_eq!(["all/run.json", "all/report.html"].map(|path| workspace.read(path)), earlier);
}

#[test]
fn jobs_run_goals_concurrently() {
    let app = start_app();
    let workspace = create_workspace(&app.url(), &["Open /pair", "Open /pair"]);
    workspace.run_qa(&["explore", "app.yaml", "--jobs", "2"]).assert_exit_code(0);
    assert_eq!(read_statuses(&workspace), ["passed", "passed"]);
}
