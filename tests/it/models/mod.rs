//! LLM tests, against a scripted mock server and a real model.

mod action_loop;
mod chat;
mod connection;
mod ollama;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use axum::{Json, Router, http::StatusCode, routing::post};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{ProcessOutput, Server, Workspace, build_fixture_router};

/// A status, a body, and the response delay in seconds.
type MockReply = (u16, Value, u64);

fn build_message_reply(message: Value) -> MockReply {
    let usage = json!({ "prompt_tokens": 900, "completion_tokens": 30, "completion_tokens_details": { "reasoning_tokens": 7 } });
    (200, json!({ "choices": [{ "message": message }], "usage": usage }), 0)
}

fn build_text_reply(content: impl ToString) -> MockReply {
    build_message_reply(json!({ "content": content.to_string() }))
}

fn build_turn(action: Value) -> Value {
    json!({ "why": "It is next", "action": action })
}

fn build_action_reply(action: Value) -> MockReply {
    build_text_reply(build_turn(action))
}

fn build_click_reply(control: &str) -> MockReply {
    build_action_reply(json!({ "do": "click", "control": control }))
}

fn build_fill_reply(fields: &[(&str, &str)], then: &str) -> MockReply {
    let fields: Vec<_> =
        fields.iter().map(|(field, value)| json!({ "field": field, "value": value })).collect();
    build_action_reply(json!({ "do": "fill", "fields": fields, "then": then }))
}

fn build_done_reply(evidence: &str) -> MockReply {
    build_action_reply(json!({ "do": "done", "shows": evidence, "no_longer_shows": "" }))
}

fn build_answer_reply(answer: &str, quote: &str) -> MockReply {
    build_action_reply(json!({ "do": "answer", "answer": answer, "quotes": [quote] }))
}

/// Responds to each prompt with the next reply of the first script whose trigger text it
/// contains. The last reply repeats.
struct MockModel(Server);

impl MockModel {
    fn start(scripts: Vec<(&str, Vec<MockReply>)>) -> Self {
        let scripts = scripts
            .into_iter()
            .map(|(trigger, replies)| (trigger.to_owned(), VecDeque::from(replies)));
        let scripts = Arc::new(Mutex::new(Vec::from_iter(scripts)));
        let complete = move |Json(request): Json<Value>| async move {
            let prompt = request["messages"][1]["content"].to_string();
            let reply =
                scripts.lock().iter_mut().find(|(trigger, _)| prompt.contains(trigger)).map(
                    |(_, replies)| {
                        if replies.len() > 1 {
                            replies.pop_front().unwrap()
                        } else {
                            replies[0].clone()
                        }
                    },
                );
            let (status, body, seconds) =
                reply.unwrap_or((500, json!({ "error": "unscripted" }), 0));
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            (StatusCode::from_u16(status).unwrap(), Json(body))
        };
        MockModel(Server::start(Router::new().route("/v1/chat/completions", post(complete))))
    }

    fn list_calls(&self) -> Vec<Value> {
        let calls =
            self.0.requests().into_iter().filter(|request| request.path == "/v1/chat/completions");
        calls.map(|request| serde_json::from_str(&request.body).unwrap()).collect()
    }

    fn find_prompts(&self, trigger: &str) -> Vec<String> {
        let prompts = self
            .list_calls()
            .into_iter()
            .map(|call| call["messages"][1]["content"].as_str().unwrap().to_owned());
        prompts.filter(|prompt| prompt.contains(trigger)).collect()
    }

    fn run_qa(&self, workspace: &Workspace, args: &[&str]) -> ProcessOutput {
        workspace.run_qa(&[args, &["--model", "scripted", "--model-url", &self.0.url()]].concat())
    }
}

const EXPLORE: [&str; 4] = ["explore", "s.yaml", "--out", "out"];

fn start_desk_app() -> Server {
    Server::start(
        build_fixture_router()
            .route("/wipe", post(async || ""))
            .route("/launch", post(async || "")),
    )
}

fn build_desk_scenario(desk: &Server, goals: Value) -> Value {
    json!({
        "url": format!("{}/models/desk.html", desk.url()), "timeout": "300ms", "goals": goals,
        "secrets": { "Password": "${DOOR_PASSWORD:-open-sesame-42}" }, "guardrails": ["Do not click \"Launch\""],
    })
}

/// Each goal's trace.
fn read_traces(workspace: &Workspace) -> Vec<Value> {
    let goals = workspace.read_json("out/run.json")["goals"].as_array().unwrap().clone();
    goals
        .iter()
        .map(|goal| workspace.read_json(format!("out/{}", goal["trace"].as_str().unwrap())))
        .collect()
}

#[track_caller]
fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
fn assert_outcome(trace: &Value, status: &str, reason: &str) {
    assert_eq!(trace["status"], status, "{}: {}", trace["name"], trace["reason"]);
    assert_contains(trace["reason"].as_str().unwrap(), reason);
}
