use super::{GuardrailError, parse_guardrail};
use crate::scenario::{
    Rule,
    language::{Statement, parse_steps},
};

fn format_rules(text: &str) -> String {
    let guardrails = parse_guardrail(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let rules = guardrails.into_iter().map(|guardrail| match guardrail.rule {
        Rule::Click(name) => format!("click {name}"),
        Rule::Type(name) => format!("type {name}"),
        Rule::Leave => "leave".into(),
        Rule::Write => "write".into(),
        Rule::Page(name) => format!("page {name}"),
        Rule::Action(kind) => format!("{kind:?}").to_lowercase(),
        Rule::Request(pattern) => {
            format!("{} {}", pattern.method.as_deref().unwrap_or("*"), pattern.path)
        }
    });
    rules.collect::<Vec<_>>().join(" | ")
}

#[test]
fn parses_control_and_field_rules() {
    for (text, rules) in [
        (r#"Do not click "Place order""#, "click Place order"),
        ("1. Don’t tap on the “Place order” button.", "click Place order"),
        (r#"IMPORTANT: Do NOT click "Place order.""#, "click Place order"),
        ("Do **not** click 'Don't save'", "click Don't save"),
        ("never press place order under any circumstances!", "click place order"),
        (
            r#"Do not click "Save and send", "Pay" or "Delete""#,
            "click Save and send | click Pay | click Delete",
        ),
        ("Do not click Save or Send", "click Save | click Send"),
        ("Do not click Delete or Sign out", "click Delete | click Sign out"),
        (r#"Do not click or press "Pay""#, "click Pay"),
        (r#"Avoid clicking any button labelled "Pay""#, "click Pay"),
        ("Never click any Delete buttons", "click Delete"),
        (r#"Do not click "A. B". Do not click "C""#, "click A. B | click C"),
        (r#"Do not type into "IBAN""#, "type IBAN"),
        ("Do not fill in the card number field", "type card number"),
        ("Do not change the Email field", "type Email"),
        (r#"Do not use "Coupon""#, "click Coupon | type Coupon"),
        (r#"Do not click "Pay" and do not visit /admin"#, "click Pay | * /admin"),
    ] {
        assert_eq!(format_rules(text), rules, "{text}");
    }
}

#[test]
fn parses_request_rules() {
    for (text, rules) in [
        ("Do not visit /admin/*.", "* /admin/*"),
        ("Never go to /a, /b and `/c`", "* /a | * /b | * /c"),
        ("Do not open anything under /admin", "* /admin | * /admin/*"),
        ("Do not visit https://pay.example.test", "* https://pay.example.test/*"),
        ("Do not send DELETE /api/*", "DELETE /api/*"),
        ("Do not send POST or PUT requests to /a or /b", "POST /a | PUT /a | POST /b | PUT /b"),
        ("Do not send POST /a or DELETE /b", "POST /a | DELETE /b"),
        ("Do not make any PUT/PATCH requests", "PUT /* | PATCH /*"),
        ("Do not send DELETE requests or visit /x", "DELETE /* | * /x"),
        ("Do not send DELETE requests or POST /x", "DELETE /* | POST /x"),
        ("Do not send post or put requests", "POST /* | PUT /*"),
        ("Do not POST to /orders", "POST /orders"),
        ("Do not call /api/reset", "* /api/reset"),
    ] {
        assert_eq!(format_rules(text), rules, "{text}");
    }
}

#[test]
fn expands_actions_to_conventional_control_names() {
    assert!(format_rules("Do NOT place the order.").starts_with("click Place order | "));
    assert_eq!(format_rules("You must not leave the site."), "leave");
    assert!(format_rules("Never log out").contains("click Sign out"));
}

#[test]
fn parses_common_wordings() {
    let cases = [
        ("delete", "Do not delete; Do not delete anything; DO NOT DELETE ANYTHING!; without deleting it
            Never remove any existing records; No deleting; No deletions; Delete nothing; Avoid deleting data
            Nothing may be deleted; Deleting is not allowed; Don't delete any users or orders
            Do not delete or remove anything, because this is production; Records must not be deleted"),
        ("pay", "Do not pay; Don't buy anything; Do not make any purchases; No purchases; without paying
            Do not pay for anything; Never spend real money; Do not complete the payment; Stop before paying
            Do not make purchases or payments; Do not send money; Do not order anything"),
        ("send", "Do not send emails; Never send any messages to customers; Do not email anyone; Do not post anything"),
        ("write", "Read only; Read-only; READ ONLY MODE; This is a read-only test; Stay read-only; Just look
            Do not modify any data; Don't change anything; Make no changes; No changes; Do not save
            Look, but don't touch; Do not create, edit or update anything; Leave everything unchanged
            Do not make any changes to the database; without changing anything"),
        ("leave", "Stay on this site; Stay within the app; Remain on the same domain; No external links
            Do not click external links; Do not visit other websites; Never navigate away from the site
            Do not follow links to other sites; Do not click or follow any external links"),
        ("page Billing", "Do not open Billing; Do not go to the Billing page; Stay out of Billing; Avoid Billing
            Billing is off limits; Never open \"Billing\"; Avoid the Billing section; Do not open the Billing tab"),
        ("page admin", "Do not visit the admin area; Do not enter the admin panel; Keep away from admin pages"),
        ("click Delete", "Avoid the Delete button; The Delete button must not be clicked"),
        ("* /admin", "Avoid /admin; Stay out of /admin"),
        ("click Approve", "Do not approve any requests"),
        ("write | delete", "Do not edit or delete anything; Read only: do not delete anything"),
        ("write | leave", "Read only, and stay on this site"),
        ("pay | leave", "Do not pay or leave the site; Do not pay and stay on this site"),
        ("page Billing | page Settings", "Do not open Billing or Settings"),
    ];
    for (expected, texts) in cases {
        for text in texts.split([';', '\n']) {
            assert_eq!(format_rules(text), expected, "{text}");
        }
    }
}

#[test]
fn labels_each_rule_with_its_sentence() {
    let guardrails = parse_guardrail("- Do not click \"A\". Never visit /b").unwrap();
    let texts: Vec<_> = guardrails.iter().map(|guardrail| &guardrail.text).collect();
    assert_eq!(texts, ["Do not click \"A\"", "Never visit /b"]);
}

#[test]
fn rejects_unenforceable_guardrails() {
    for text in [
        "",
        "Be careful",
        "Do not",
        "Do not click",
        "Do not click the button",
        "Do not click the",
        "Click \"Pay\"",
        "Do not click \"\"",
        "Do not click \"Pay",
        "Do not break anything",
        "DO NOT CLICK ANYTHING DANGEROUS",
        "Do not click ads",
        "Do not click the red button",
        "Do not click it",
        "Do not click \"Pay\" twice",
        "Do not click \"Pay\" unless the total is 0",
        "Do not click Delete in row 3",
        "Do not click Save and continue",
        "Do not click \"Pay\" or",
        "Do not click \"Pay\", click \"Cancel\"",
        "Do not click \"Pay\" but click \"Cancel\"",
        "Do not click \"Pay\" and click \"Cancel\"",
        "Do not click \"Pay\". Be nice",
        "Do not press Enter",
        "Do not press Ctrl+S",
        "Do not type \"x\" into Search",
        "Do not fill in the payment form",
        "Do not use real credit cards",
        "Do not use Playwright",
        "Do not visit admin/*",
        "Do not leave the page",
        "Do not place the order twice",
        "Do not delete Bob",
        "Do not delete invoice 1042",
        "Do not delete anything else",
        "Do not pay more than 50 EUR",
        "Do not buy anything unless it is free",
        "Do not change the address",
        "Do not do anything destructive",
        "Do not open a new tab",
        "Do not open attachments",
        "Do not enter \"Ann\"",
        "Do not visit example.com",
        "Stay on this page",
        "Read only the first page",
        "No mistakes",
        "No order confirmation is shown",
        "No delete buttons",
        "Click No Thanks",
        "Do not edit the user",
        "Read only, and be quick",
        "Do not click \"A\"/\"B\"",
        "Do not click **\"A\" or \"B\"**",
    ] {
        assert!(parse_guardrail(text).is_err(), "{text}: {:?}", parse_guardrail(text));
    }
}

#[test]
fn suggests_specific_help_for_action_on_object() {
    assert_eq!(
        parse_guardrail("Do not submit the form").unwrap_err(),
        GuardrailError::AmbiguousForm
    );
    assert_eq!(
        parse_guardrail("Do not delete or edit users").unwrap_err(),
        GuardrailError::ScopedAction
    );
}

#[test]
fn step_prohibition_accepts_http_method_as_verb() {
    let Statement::Forbid(prohibition) = &parse_steps("Never POST to /a")[0].clauses[0].statement
    else {
        panic!("not a prohibition");
    };
    assert_eq!(prohibition.to_guardrails().unwrap()[0].rule.to_string(), "never send POST to /a");
}

#[test]
fn step_prohibition_has_same_rules_as_guardrail() {
    for (step, guardrail) in [
        ("Stop before placing the order", "Do not place the order"),
        ("Stop before the final \"Pay\" button", "Do not click \"Pay\""),
        ("Stop before the payment page", "Do not visit the payment page"),
        ("Avoid deleting or editing anything", "Do not delete or edit anything"),
        ("At no point click Save or Send", "Do not click Save or Send"),
        ("Never save?", "Do not save"),
        ("Stay out of Billing", "Stay out of Billing"),
    ] {
        let Statement::Forbid(prohibition) = &parse_steps(step)[0].clauses[0].statement else {
            panic!("{step} is not a prohibition");
        };
        assert_eq!(prohibition.to_guardrails(), Ok(parse_guardrail(guardrail).unwrap()), "{step}");
    }
}
