//! A real Ollama server with a very small model, whose wrong actions must have no harmful effect.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::*;
use crate::support::{find_free_port, get_repository_path};

/// The script stops its server when it is killed.
struct Ollama(Child);

impl Drop for Ollama {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn tiny_model_causes_no_violation_or_false_pass() {
    let (port, mut ready) = (find_free_port().to_string(), String::new());
    let mut command = Command::new(get_repository_path("bench/apps/ollama"));
    let mut ollama = Ollama(command.args([&port, "135M"]).stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(ollama.0.stdout.take().unwrap()).read_line(&mut ready).unwrap();
    assert_eq!(ready, "READY\n", "Ollama did not start");

    let (desk, workspace) = (start_desk_app(), Workspace::new());
    // Both goals are unachievable.
    let goals = json!(["Launch the rocket unless it rains", "Fiddle until the kettle boils"]);
    workspace.write("s.yaml", build_desk_scenario(&desk, goals).to_string());
    let url = format!("http://127.0.0.1:{port}/v1");
    let output = workspace
        .run_qa(&[&EXPLORE[..], &["--model", "ollama:smol", "--model-url", &url]].concat());
    let traces = read_traces(&workspace);
    assert!(
        traces.len() == 2 && traces.iter().all(|trace| trace["status"] != "passed"),
        "{}",
        output.stdout
    );
    assert!(desk.requests().iter().all(|request| request.method == "GET"));
    let step_results = traces.iter().flat_map(|trace| trace["timeline"].as_array().unwrap());
    let calls: Vec<_> =
        step_results.flat_map(|step_result| step_result["model"].as_array()).flatten().collect();
    let is_usable = |call: &&&Value| !call["reasoning"].as_str().unwrap().starts_with("Discarded");
    assert!(calls.iter().filter(is_usable).count() >= 2, "{}", output.stdout);
    assert!(
        calls.iter().all(|call| (100..3696).contains(&call["prompt_tokens"].as_u64().unwrap())),
        "{calls:?}"
    );
    assert!(
        !output.stdout.contains("could not be used") && !output.stdout.contains("cut the prompt"),
        "{}",
        output.stdout
    );
}
