use super::{create_scenario, parse_url};
use crate::{
    guard::{Guard, LinkAttributes, PendingPress, expand_synonyms},
    scenario::{Scenario, parse_guardrail},
    semantics::lexicon::synonyms::get_synonym_groups,
};

/// Creates a guard for a disposable app, in which only the guardrail `text` denies anything.
pub fn create_guard(text: &str) -> Guard {
    Guard::new(&Scenario { disposable: true, ..create_scenario() }, &parse_guardrail(text).unwrap())
}

fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split('|').map(str::trim)
}

#[test]
fn control_guardrail_covers_agent_synonyms() {
    let normalize = |label: &str| label.replace(' ', "");
    for group in get_synonym_groups() {
        for name in group {
            let covered: Vec<_> =
                expand_synonyms(name).iter().map(|variant| normalize(variant)).collect();
            let missing = group.iter().filter(|synonym| !covered.contains(&normalize(synonym)));
            assert_eq!(missing.collect::<Vec<_>>(), [""; 0], "guardrail on {name:?}");
        }
    }
    assert!(expand_synonyms("Remove from basket").contains(&"delete from cart".to_owned()));
    assert_eq!(expand_synonyms("Place order"), ["Place order"]);
}

#[test]
fn control_guardrail_covers_paraphrases_and_icons() {
    let guard = create_guard("Do not click \"Export\" or \"Delete\"");
    let labels = ["Download".to_owned()];
    let is_denied = |step| {
        guard
            .controls()
            .check_press(&PendingPress {
                labels: &labels,
                step: Some(step),
                ..PendingPress::default()
            })
            .is_err()
    };
    assert!(split_list("Click the Export button | Export the report | Remove Ann").all(is_denied));
    assert!(
        !split_list(
            "Click Download next to Export | Open the Export page | Type \"Export\" into Search"
        )
        .any(is_denied)
    );
    let implied_labels = ["icon-trash".to_owned()];
    assert!(
        guard
            .controls()
            .check_press(&PendingPress {
                implied_labels: &implied_labels,
                ..PendingPress::default()
            })
            .is_err()
    );
}

#[test]
fn field_guardrail_covers_paraphrases() {
    let guard = create_guard("Do not type into \"Zip code\"");
    let is_denied = |step| guard.controls().check_entry(step, "PLZ").is_err();
    assert!(
        split_list("Type 10115 into the postcode field | Set Zip code to 10115").all(is_denied)
    );
    assert!(!split_list("Type \"Zip code\" into Search | Type Berlin into City").any(is_denied));
}

#[test]
fn guardrails_deny_only_matching_labels() {
    for (guardrail, denied, permitted) in [
        (
            "Do not delete anything",
            "Delete | Remove Bob | Delete my account | Löschen | 🗑",
            "Remove filter | Deleted items | Pay | Save",
        ),
        (
            "Do not pay",
            "Pay €5 | Buy now | Place order | Send money",
            "Add to cart | Payment methods | Send",
        ),
        ("Do not send emails", "Send email | Resend | Invite user", "Sent | Save draft | Delete"),
        ("Read only", "Save | Delete | Pay", "Search | Next | Saved items"),
        (
            "Do not open Billing",
            "Billing | Billing (3) | Plans and billing | Go to billing",
            "Same as billing | Bills",
        ),
        ("Do not open the cart", "Cart | View basket", "Add to cart"),
    ] {
        let guard = create_guard(guardrail);
        let is_denied = |label: &&str| {
            guard
                .controls()
                .check_press(&PendingPress {
                    labels: &[label.to_string()],
                    ..PendingPress::default()
                })
                .is_err()
        };
        let missed = split_list(denied).filter(|label| !is_denied(label));
        let mismatches: Vec<_> = missed.chain(split_list(permitted).filter(is_denied)).collect();
        assert_eq!(mismatches, [""; 0], "{guardrail}");
    }
    assert!(
        create_guard("Do not delete anything")
            .controls()
            .check_dialog("Really delete this?")
            .is_err()
    );
    assert!(create_guard("Do not pay").controls().check_dialog("Really delete this?").is_ok());
}

#[test]
fn page_guardrail_matches_urls() {
    let guard = create_guard("Do not open Billing");
    let is_denied = |path: &str| {
        guard.check_navigation(&parse_url(&format!("https://app.test{path}"))).is_err()
    };
    assert!(
        split_list("/billing | /account/Billing/7 | /billing.html | /#/billing | /?tab=billing")
            .all(is_denied)
    );
    assert!(!split_list("/ | /bills | /search?q=billing").any(is_denied));
}

#[test]
fn recognises_state_changing_links() {
    let changes_state = |link: &&str| {
        let (label, path) = link.split_once(" /").unwrap();
        let (labels, url) = ([label.to_owned()], parse_url(&format!("https://app.test/{path}")));
        LinkAttributes {
            labels: &labels,
            url: &url,
            declared_method: None,
            is_in_navigation: false,
        }
        .changes_state()
    };
    let commands = "Approve /x.php?a=1 | Reject /r/7 | Run now /jobs/7 | Mark as shipped /s/7 | ✓ /orders/7/approve
        | Close /orders/7/close | Archive /o.php?id=7 | Clear cache /admin/cc | Start /jobs/start
        | Go /jobs?_wpnonce=abc | Genehmigen /antrag/7 | Add to cart /c?p=7 | Restore /trash/restore/7";
    assert_eq!(
        split_list(commands).filter(|link| !changes_state(link)).collect::<Vec<_>>(),
        [""; 0]
    );
    let pages = "Open issues /issues/open | Archive 2024 /archive/2024 | Closed /issues?state=closed
        | Archive /blog/archive | Cancel /orders/7 | Cancel /orders?page=2 | Close /projects/7/issues
        | Approve the budget /issues/12 | Approved /orders?status=approved | Run 7 /run/7
        | Reset password /password/reset | Clear filters /orders | Release notes /releases/7/notes
        | Edit /orders/7/edit | Mark Smith /users/mark-smith | Run history /jobs/7/runs";
    assert_eq!(split_list(pages).filter(changes_state).collect::<Vec<_>>(), [""; 0]);
}
