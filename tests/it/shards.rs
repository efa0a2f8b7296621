//! A run that is split over jobs or shards has the same result as an unsplit run.

use std::sync::Arc;

use axum::{Router, response::Html, routing::get};

use crate::support::{Server, Workspace, find_free_port};

fn read_goal_names(workspace: &Workspace, out: &str) -> Vec<String> {
    let run = workspace.read_json(format!("{out}/run.json"));
    run["goals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|goal| goal["name"].as_str().unwrap().into())
        .collect()
}

fn write_scenario(workspace: &Workspace, file: &str, head: &str, goals: &[(&str, &str)]) {
    let goals = goals.iter().map(|(name, step)| format!("  - {{name: {name}, do: {step}}}\n"));
    workspace.write(file, format!("{head}\ngoals:\n{}", goals.collect::<String>()));
}

#[test]
fn shards_partition_goals_and_merge_requires_all() {
    let app = Server::start(Router::new().route("/", get(Html("<h1>Home</h1>"))));
    let (workspace, head) = (Workspace::new(), format!("url: {}", app.url()));
    write_scenario(&workspace, "in/a.yaml", &head, &[("A1", "Reload"), ("A2", "Reload")]);
    write_scenario(&workspace, "in/b.yaml", &head, &[("B1", "Reload")]);
    for (index, names) in [(1, &["A1", "B1"][..]), (2, &["A2"])] {
        let (shard, out) = (format!("--shard={index}/2"), format!("shard-{index}"));
        workspace.run_qa(&["explore", "in", &shard, "--out", &out]).assert_exit_code(0);
        assert_eq!(read_goal_names(&workspace, &out), names);
    }
    workspace.run_qa(&["explore", "in", "--shard=4/4", "--out", "empty"]).assert_exit_code(0);
    assert_eq!(read_goal_names(&workspace, "empty"), [""; 0]);

    workspace.run_qa(&["report", "shard-1"]).assert_exit_code(0);
    let short = workspace.run_qa(&["report", "shard-1", "--out", "all"]).assert_exit_code(1);
    assert!(short.stderr.contains("interrupted: 2/2"), "{}", short.stderr);
    assert!(workspace.read("all/junit.xml").contains("<error"));

    workspace.run_qa(&["report", "shard-1", "shard-2", "--out", "all"]).assert_exit_code(0);
    assert_eq!(read_goal_names(&workspace, "all"), ["A1", "B1", "A2"]);
    let listed =
        |shard| workspace.run_playwright("all", &["--list", shard], &[]).assert_exit_code(0).stdout;
    assert!(listed("--shard=1/2").contains("Total: 2 tests"));
    assert!(listed("--shard=2/2").contains("Total: 1 test "));
}

#[test]
fn deduplicates_bug_across_shards() {
    let page = "<html lang=en><button onclick='missing()'>Refresh</button>";
    let app = Server::start(Router::new().route("/", get(Html(page))));
    let workspace = Workspace::new();
    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        workspace
            .run_qa(&["explore", &app.url(), "--shard", shard, "--out", out])
            .assert_exit_code(1);
    }
    workspace.run_qa(&["report", "one", "two", "--out", "all"]).assert_exit_code(1);
    let run = workspace.read_json("all/run.json");
    let findings = run["findings"].as_array().unwrap().iter();
    assert_eq!(findings.filter(|finding| finding["kind"] == "exception").count(), 1);
}

#[test]
fn runs_scenarios_concurrently_unless_ports_conflict() {
    let pair = Arc::new(tokio::sync::Barrier::new(2));
    let wait_for_pair = move || async move {
        pair.wait().await;
        Html("<h1>Met</h1>")
    };
    let app = Server::start(
        Router::new().route("/", get(Html("Home"))).route("/pair", get(wait_for_pair)),
    );
    let (workspace, port) = (Workspace::new(), find_free_port());
    let shared = format!("url: {}", app.url());
    let served = format!("url: http://127.0.0.1:{port}\nserve: qa lab --port {port}");
    for (name, head, step) in [
        ("A", &shared, "Open /pair"),
        ("B", &shared, "Open /pair"),
        ("C", &served, "Reload"),
        ("D", &served, "Reload"),
    ] {
        write_scenario(&workspace, &format!("in/{name}.yaml"), head, &[(name, step)]);
    }
    workspace.run_qa(&["explore", "in", "--jobs", "4"]).assert_exit_code(0);
    assert_eq!(read_goal_names(&workspace, "qa-out"), ["A", "B", "C", "D"]);
}
