use insta::assert_snapshot;

use super::{load_page, tabulate_results};
use crate::{
    scenario::language::{Statement, parse_expectations},
    semantics::conditions::{GoalHistory, evaluate_condition},
};

fn evaluate_expectations(page_name: &str, expectations: &[&str]) -> String {
    let page = load_page(page_name);
    tabulate_results(expectations, |expectation| {
        let sentences = parse_expectations(expectation);
        let Statement::Verify(condition) = &sentences[0].clauses[0].statement else {
            panic!("`{expectation}` is not a condition");
        };
        let result =
            evaluate_condition(&page, condition, &Default::default(), &GoalHistory::default());
        match result.holds {
            Some(holds) if holds != condition.negated => "passes".into(),
            Some(_) => format!("fails: {}", result.actual),
            None => format!("undecided: {}", result.actual),
        }
    })
}

#[test]
fn evaluates_visibility_counts_and_states() {
    let expectations = [
        "\"Hamlet\" is visible",
        "\"Walden\" is visible",
        "\"Walden\" is not visible",
        "There are 5 rows",
        "There are at least 6 rows",
        "The first row contains \"Emma\"",
        "The second row contains \"Emma\"",
        "The Next button is enabled",
        "The Next button is disabled",
        "The page title is \"Books\"",
    ];
    assert_snapshot!(evaluate_expectations("books", &expectations));
}

#[test]
fn compares_labelled_amounts() {
    let expectations = [
        "The total is $34.65",
        "The total is $30.00",
        "The subtotal is $30",
        "The tax is less than $3",
        "The total is more than $100",
        "The deposit is $5",
    ];
    assert_snapshot!(evaluate_expectations("invoice", &expectations));
}

#[test]
fn ignores_hidden_content() {
    let expectations = [
        "\"Tech Store\" is visible",
        "\"Delivery\" is visible",
        "I am signed in",
        "An error message is shown",
    ];
    assert_snapshot!(evaluate_expectations("sign_in", &expectations));
}
