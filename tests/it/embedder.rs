//! The real MiniLM, which is downloaded if the user's cache lacks it.

use std::sync::LazyLock;

use qa::test_api::ml::Embedder;
use serde_json::Value;

static EMBEDDER: LazyLock<Embedder> = LazyLock::new(create_embedder);

fn create_embedder() -> Embedder {
    Embedder::new(false, |notice| eprintln!("{notice}"))
}

fn to_strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn role_supports_action(action: &str, role: &str) -> bool {
    match role {
        "textbox" | "searchbox" => action == "fill",
        "combobox" => action == "select",
        _ => action == "click",
    }
}

#[tokio::test]
async fn ranks_expected_control_first_in_most_cases() {
    let data: Value = serde_json::from_str(include_str!("../../fixtures/grounding.json")).unwrap();
    let text = |value: &Value, key: &str| value[key].as_str().unwrap().to_owned();
    for (kind, min_correct_count) in [("lex", 20), ("para", 17)] {
        let mut correct_count = 0;
        for case in data["cases"].as_array().unwrap().iter().filter(|case| case["kind"] == kind) {
            let page = data["pages"][text(case, "page")].as_array().unwrap();
            let (indexes, controls): (Vec<usize>, Vec<String>) = (page.iter().enumerate())
                .filter(|(_, control)| {
                    role_supports_action(&text(case, "action"), &text(control, "role"))
                })
                .map(|(index, control)| {
                    (index, format!("{} {}", text(control, "name"), text(control, "near")))
                })
                .unzip();
            let scores =
                EMBEDDER.compute_similarities(&text(case, "target"), &controls).await.unwrap();
            let best = indexes.iter().zip(scores).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            correct_count += usize::from(case["gold"] == *best.0);
        }
        eprintln!("{kind}: {correct_count} of 20");
        assert!(correct_count >= min_correct_count, "{kind}: {correct_count} of 20");
    }
}

#[tokio::test]
async fn score_is_independent_of_other_candidates() {
    let alone = create_embedder();
    assert!(alone.compute_similarities("sign in", &[]).await.unwrap().is_empty());
    let expected =
        alone.compute_similarities("sign in", &to_strings(&["Enter my account"])).await.unwrap()[0];

    let padded =
        to_strings(&[&"a long text ".repeat(9), "Enter my account", "SIGN  IN", "sign in"]);
    let scores = EMBEDDER.compute_similarities("sign in", &padded).await.unwrap();
    for (score, expected) in scores[1..].iter().zip([expected, 1., 1.]) {
        assert!((score - expected).abs() < 1e-4, "{scores:?}");
    }
}

#[tokio::test]
async fn scores_arbitrary_text() {
    let huge = "é€ ".repeat(100_000);
    let odd = to_strings(&[
        "",
        " \n",
        "\0\u{200b}",
        "\u{301}",
        "🛒",
        "登录 İß",
        "[SEP]",
        "ﬁ 한글",
        "xqzjk",
        &huge,
    ]);
    let scores = EMBEDDER.compute_similarities("", &odd).await.unwrap();
    assert_eq!(scores.len(), odd.len());
    assert!(scores.iter().all(|score| score.abs() < 1.001), "{scores:?}");
}
