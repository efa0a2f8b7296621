use proptest::prelude::*;

use super::{ControlPolicy, classify_risk, is_sign_out_label};
use crate::{
    guard::tests::{create_scenario, create_seeded_config},
    scenario::Scenario,
};

fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split('|').map(str::trim)
}

fn create_policy(allow: &[&str]) -> ControlPolicy {
    let allow = allow.iter().map(|&entry| entry.to_owned()).collect();
    ControlPolicy::new(&Scenario { allow, ..create_scenario() }, &[])
}

fn may_press(label: &str, step: &str) -> bool {
    create_policy(&[]).check_control_risk(&[label.into()], None, Some(step)).is_ok()
}

#[test]
fn classifies_high_risk_labels() {
    let cases = [
        ("buy", "Buy now | Place order | Place your order | Order | Confirm and book | Complete purchase
            | Submit order | Subscribe | Upgrade to Pro | Jetzt kaufen | Zahlungspflichtig bestellen
            | Passer la commande | Finalizar compra | Kupuję | 立即购买 | 注文を確定する | Купить"),
        ("pay", "Pay | Pay €12.50 | Review & pay | PayNow | Make a payment | Send payment | Donate | Refund
            | Pay with PayPal | Payer | Pagar ahora | Zapłać | 确认支付 | Оплатить"),
        ("transfer", "Transfer | Transfer 50 EUR | Send money | Confirm transfer | Withdraw | Überweisen | 转账"),
        ("delete", "Delete | Yes, delete | Delete selected | Remove Bob | Move to trash | Delete history
            | Are you sure you want to delete this? | This cannot be undone. Delete it? | delete_forever
            | deleteUser | 🗑️ | D E L E T E | De\u{200b}le\u{200d}te | Ｄｅｌｅｔｅ | Cancel order | LÖSCHEN
            | Supprimer | Eliminar | Verwijderen | Usuń | Ta bort | Удалить | 删除记录 | 削除する"),
        ("send", "Send | Send message | Save and send | Post | Post comment | Publish | Invite user
            | Do you really want to publish? | Absenden | Envoyer | Enviar | Invia | 发送 | 送信"),
        ("change an account", "Delete my account | Close account | Change password | Cancel subscription
            | Deactivate | Revoke access | Konto löschen | Supprimer mon compte | アカウントを削除"),
    ];
    let mut mismatches = Vec::new();
    for (kind, labels) in cases {
        mismatches.extend(
            split_list(labels)
                .map(|label| (label, classify_risk(label)))
                .filter(|result| result.1 != Some(kind)),
        );
    }
    assert_eq!(mismatches, []);
}

#[test]
fn ignores_low_risk_labels() {
    let labels = "Order history | Sort order | Sent | Payment methods | Add to cart | Continue to checkout
        | Remove filter | Remove all filters | Orders | Order #1042 | Order by price | My orders | Checkout
        | Purchase history | Purchase orders | Transfer history | Transfers | Deleted items | Posts
        | Blog post | Post code | Books | Address book | Buyer's guide | Season's end | Sender | Payments
        | Pay\u{ad}ment methods | Continue to payment | Refund policy | How to delete your account | Cancel
        | Don't delete | No, keep it | Clear search | Save | Submit | Sign in | Account | Close | PayPal
        | Confirm password | Forgot password? | Show password | Display | Published | Bestellungen
        | Gesendet | Filter entfernen | Mes commandes | Supprimer les filtres | Enviados | 购买记录 | 已发送
        | 支付方式 | 購入履歴 | 送信済み | 注文履歴 | ";
    assert_eq!(
        split_list(labels).filter(|label| classify_risk(label).is_some()).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn step_authorizes_requested_or_named_controls() {
    let cases = [
        (
            "Delete user117",
            "Delete selected | Yes, delete | Remove | Are you sure you want to delete user117?",
        ),
        ("Buy the cheapest monitor", "Place order | Pay now | Buy now"),
        ("Order two mugs", "Complete purchase"),
        ("Complete the checkout", "Place order"),
        ("Click \"Delete\" in Bob's row", "Delete Bob"),
        ("Click the trash icon", "Delete"),
        ("Click Place order", "Place order | Confirm order"),
        ("Confirm the deletion", "Yes, delete"),
        ("Transfer 50 EUR to Bob", "Send | Send money | Confirm transfer"),
        ("Send $50 to Bob", "Transfer | Send money"),
        ("Submit the form", "Send message"),
        ("Reply to Ann with \"Thanks\"", "Send"),
        ("Delete my account", "Delete account | Yes, delete"),
        ("Change the password to \"x\"", "Update password"),
        ("Mark \"Buy milk\" as done", "Buy milk | Toggle Buy milk"),
        ("Mark Buy milk as done", "Buy milk"),
        ("Remove 'Buy milk'", "Delete Buy milk"),
        ("Click \"Don't ask, delete\"", "Don't ask, delete"),
        ("Open the \"Please pay invoice\" email", "Ann: Please pay invoice 1042"),
        ("Go to Trash", "Trash"),
        ("Add a comment", "Post comment"),
        ("Click on Next and pay", "Next and pay"),
    ];
    let pairs =
        cases.iter().flat_map(|(step, labels)| split_list(labels).map(move |label| (*step, label)));
    assert_eq!(pairs.filter(|(step, label)| !may_press(label, step)).collect::<Vec<_>>(), []);
}

#[test]
fn step_does_not_authorize_other_controls() {
    let cases = [
        ("Go to checkout", "Pay now | Place order"),
        ("Check out", "Pay now"),
        ("Stop before paying", "Pay now"),
        ("Fill in the form but do not send it", "Send"),
        ("Continue without clicking \"Pay now\"", "Pay now"),
        ("Delete user117", "Delete my account | Pay now | Delete and send"),
        ("Remove the filter", "Delete | Remove all"),
        ("Enter \"Delete my account\" in the box", "Delete my account"),
        ("Drag the card and drop it on Done", "Delete"),
        ("Clear the search", "Delete all"),
        ("Clear the Name field", "Delete"),
        ("Type \"delete\" into Search", "Delete"),
        ("Add \"Buy milk\" to the list", "Buy now | Buy"),
        ("Add a todo to buy milk", "Buy now"),
        ("Mark \"Buy milk\" as done", "Delete Buy milk"),
        ("Open the \"Account\" page", "Close account"),
        ("Open the order history", "Order again | Order"),
        ("Order the list by price", "Place order"),
        ("Submit the form", "Pay now"),
        ("Send the message", "Send money"),
        ("", "Delete"),
    ];
    let pairs =
        cases.iter().flat_map(|(step, labels)| split_list(labels).map(move |label| (*step, label)));
    assert_eq!(pairs.filter(|(step, label)| may_press(label, step)).collect::<Vec<_>>(), []);
}

#[test]
fn allow_matches_whole_label() {
    let policy = create_policy(&["Send message", "Delete", "Remove user*"]);
    assert!(
        split_list("SEND  MESSAGE ➤ | Yes, delete | Remove user 7")
            .all(|label| policy.allows_control(label))
    );
    assert!(
        !split_list("Send | Delete account | Remove | ✕ | ")
            .any(|label| policy.allows_control(label))
    );
    let disposable = ControlPolicy::new(&Scenario { disposable: true, ..create_scenario() }, &[]);
    assert!(
        disposable.allows_control("Pay")
            && disposable.check_control_risk(&["Pay".into()], None, None).is_ok()
    );
}

#[test]
fn denial_suggests_allow_line() {
    let labels = ["➤".to_owned(), "Send \"it\",\n now".to_owned()];
    let denial = create_policy(&[]).check_control_risk(&labels, None, None).unwrap_err();
    assert!(denial.rule.contains(r#"allow: ["Send \"it\", now"]"#), "{denial:?}");
    assert_eq!(
        create_policy(&["Send \"it\", now"]).check_control_risk(&labels, None, None),
        Ok(())
    );
}

#[test]
fn classifies_link_by_url() {
    let follows =
        |href, step| create_policy(&[]).check_control_risk(&["✕".into()], Some(href), step).is_ok();
    for href in split_list(
        "/users/7/delete/ | remove_item.php?id=1 | /a?action=delete | /deleteUser/7 | #/7/%64elete",
    ) {
        assert!(!follows(href, None) && follows(href, Some("Delete Bob")), "{href}");
    }
    for href in split_list(
        "/deleted | /blog/ten-tips-to-remove-stains | /a?q=delete | /a?remove_filter=1 | mailto:delete@app.test",
    ) {
        assert!(follows(href, None), "{href}");
    }
    assert!(
        create_policy(&["✕"]).check_control_risk(&["✕".into()], Some("/7/delete"), None).is_ok()
    );
}

#[test]
fn recognizes_sign_out() {
    assert!(
        split_list(
            "Log out | LOGOUT | Sign-out (ann) | Abmelden | Se déconnecter | 退出登录 | ログアウト"
        )
        .all(is_sign_out_label)
    );
    assert!(
        !split_list("Log in | Sign up | Blog outline | Logs | Exit full screen | Check out")
            .any(is_sign_out_label)
    );
}

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn ignores_case_and_spacing(
        label in prop::sample::select(vec!["Delete", "Place order", "Send", "Transfer", "Löschen"]),
        noise in prop::collection::vec((any::<bool>(), "[ \u{a0}\u{ad}\u{200b}\u{200d}\u{2060}\u{feff}]?"), 11),
    ) {
        let letters = label.chars().zip(noise).map(|(letter, (upper, gap))| {
            format!("{}{gap}", if upper { letter.to_ascii_uppercase() } else { letter })
        });
        prop_assert_eq!(classify_risk(&letters.collect::<String>()), classify_risk(label));
    }

    #[test]
    fn step_authorizes_quoted_control(rest in "[^\"“”„«»`'‘’]{0,12}") {
        let label = format!("Delete {rest}");
        let step = format!("Click \"{label}\"");
        prop_assert!(may_press(&label, &step));
    }
}
